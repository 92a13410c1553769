"""What models write first. Node is the specification."""

import gzip
from pathlib import Path

import pytest
from commands import exits
from driving import failure, outcomes, tree, value
from node import in_node, needs_node

import llmbox

SNIPPETS = {
    "files": """
        const fs = require("fs"), path = require("node:path");
        console.log(fs.readFileSync("app.log", "utf8"), fs.readFileSync("app.log").length);
        console.log(`${fs.readFileSync("app.log")}`, fs.readFileSync("app.log", { encoding: "hex" }));
        console.log(fs.readdirSync("."), fs.existsSync("no"), fs.statSync("sub").isDirectory());
        console.log(fs.readdirSync(".", { recursive: true }).sort(), fs.statSync("app.log").size);
        console.log(fs.readdirSync("sub", { withFileTypes: true }).map((e) => [e.name, e.isFile()]));
        fs.writeFileSync(path.join(process.cwd(), "sub", "out.txt"), Buffer.from("é"));
        console.log(fs.readFileSync(path.resolve("sub/out.txt"), "latin1"));
        try { fs.readFileSync("no") } catch (error) { console.log(error.code) }""",
    "callbacks and promises": """
        const fs = require("fs");
        console.log(await fs.promises.readFile("app.log", "utf-8"));
        await require("fs/promises").access("no").catch((error) => console.log(error.code));
        fs.readFile("no", (error) => {
          console.log(error.code);
          fs.stat("app.log", (error, found) => console.log(error, found.isFile()));
        });""",
    "imports": """import fs, { readFileSync as read } from "node:fs";
        import * as path from "path";
        import { readdir } from "fs/promises";
        const { gunzipSync } = await import("zlib");
        console.log(gunzipSync(read("old.gz")).toString(), fs.existsSync(path.join("sub")));
        console.log(await readdir("."));""",
    "readline": """
        const fs = require("fs"), readline = require("readline"), zlib = require("zlib");
        const open = (input) => readline.createInterface({ input, crlfDelay: Infinity });
        for await (const line of open(fs.createReadStream("app.log"))) console.log([line]);
        const lines = open(fs.createReadStream("old.gz").pipe(zlib.createGunzip()));
        lines.on("line", (line) => console.log(line)).on("close", () => console.log("closed"));
        await require("events").once(lines, "close");
        console.log("after");""",
    "streams": """
        const fs = require("fs");
        for await (const chunk of fs.createReadStream("app.log")) console.log(chunk);
        let text = "";
        await new Promise((done) =>
          fs.createReadStream("app.log", "utf8").on("data", (c) => (text += c)).on("end", done));
        fs.createReadStream("no").on("data", () => {}).on("error", (e) => console.log(text, e.code));""",
    "path": """
        const path = require("path");
        for (const p of ["/a/b.tar.gz", "a/./b/../c/", ".bashrc", "..", "", "/", "../a.", "/x"]) {
          console.log(path.normalize(p), path.dirname(p), path.basename(p), [path.extname(p)]);
          console.log(path.parse(p), path.format(path.parse(p)), path.join(p, "../z"));
        }
        console.log(path.relative("/a/b", "/a/c/d"), path.resolve("/a", "/b", "c/"), path.sep);
        console.log(path.basename("a/b.log", ".log"), path.posix.isAbsolute("a"));""",
    "zlib": """
        const zlib = require("zlib");
        const twice = Buffer.concat([zlib.gzipSync("é".repeat(1e6)), zlib.gzipSync("!")]);
        console.log(zlib.gunzipSync(twice).length, `${zlib.inflateSync(zlib.deflateSync("a"))}`);
        console.log(`${zlib.inflateRawSync(zlib.deflateRawSync("b"))}`);
        for (const bad of [twice.slice(0, 50), Buffer.from("plain text")]) {
          try { zlib.gunzipSync(bad) } catch (error) { console.log(error.code, error.message) }
        }
        zlib.unzip(twice, (error, bytes) => console.log(error, bytes.length));""",
    "crypto": """
        const { createHash, createHmac, randomUUID, randomBytes, randomInt } = require("crypto");
        for (const name of ["md5", "sha1", "SHA256", "sha512", "sha3-256"]) {
          console.log(createHash(name).update("é").update(Buffer.from([0])).digest("hex"));
        }
        console.log(createHmac("sha256", "key").update("text").digest("base64url"));
        console.log(/^[\\da-f-]{14}4[\\da-f-]{21}$/.test(randomUUID()), randomUUID() === randomUUID());
        console.log(randomBytes(5).length, randomInt(3, 4));
        const digest = await require("crypto").subtle.digest("SHA-256", new TextEncoder().encode("a"));
        console.log(new Uint8Array(digest).join());""",
    "Buffer": """
        for (const name of ["utf8", "hex", "base64", "base64url", "latin1", "utf16le", "ascii"]) {
          const text = Buffer.from("é😀?>~").toString(name);
          console.log([text], Buffer.from(text, name));
        }
        const bytes = Buffer.from("aGVs\\nbG8gd29ybGQ", "base64");
        console.log(bytes.slice(1, 3).toString(), bytes.indexOf("wor"), bytes.includes(32));
        console.log(bytes.readUInt32BE(1), bytes.readInt16LE(), JSON.stringify(bytes.subarray(9)));
        console.log(Buffer.byteLength("é"), Buffer.alloc(3, "ab"), Buffer.alloc(60), Buffer.from([]));
        console.log(Buffer.isBuffer(bytes), bytes.equals(Buffer.from("hello world")));""",
    "web": """
        const bytes = new TextEncoder().encode("\\uFEFFé😀"), decoder = new TextDecoder();
        console.log(bytes, [decoder.decode(bytes), decoder.decode(bytes.buffer.slice(4))]);
        console.log([...bytes].map((byte) => decoder.decode(Uint8Array.of(byte), { stream: true })));
        console.log(new TextDecoder("latin1").decode(Uint8Array.of(233)), atob(btoa("é!")), btoa(1));
        const strict = new TextDecoder("utf-8", { fatal: true });
        try { strict.decode(Uint8Array.of(255)) } catch (error) { console.log(error.code) }
        try { btoa("€") } catch (error) { console.log(error.name) }
        const original = { at: new Date(0), all: new Map([[1, new Set([[2]])]]), bytes };
        original.self = original;
        const copy = structuredClone(original);
        console.log(copy, copy.self === copy, copy.all === original.all);
        const start = performance.now();
        await new Promise((done) => setTimeout(done, 20));
        console.log(performance.now() - start > 10);""",
    "URL": """
        const url = new URL("../a b/é?x=1+2&y=%zz%41&x=%ff#h", "HTTPS://u:p@Bücher.example:443/p/q/r");
        console.log(url.href, url.origin, url.hostname, url.port, url.pathname, [...url.searchParams]);
        url.searchParams.set("x", "a&b ~*"); url.searchParams.append("z", 1); url.searchParams.sort();
        url.port = "8080"; url.port = "bad"; url.hash = ""; url.pathname += "/.."; console.log(`${url}`);
        url.search = "?new=1"; console.log(url.searchParams, JSON.stringify(url), URL.canParse("/a"));
        const query = new URLSearchParams({ a: 1, b: [1, 2] }); query.delete("a", "2");
        console.log(`${query}`, query.size, query.get("c"), `${new URLSearchParams("?a&=b&&c==")}`);
        try { new URL("http://a b") } catch (error) { console.log(error.name, error.code) }""",
    "process": """
        process.stdout.write(`${process.env.GRANTED} ${process.env.UNSET}`);
        process.nextTick(() => { console.log(typeof process.hrtime.bigint()); process.exit(0) });
        setTimeout(() => console.log("never"), 5000);""",
}


@pytest.mark.slow
@needs_node
@pytest.mark.parametrize("name", SNIPPETS)
def test_it_prints_what_node_prints(name, monkeypatch):
    monkeypatch.setenv("GRANTED", "yes")
    tree({"app.log": "é one\r\ntwo\n\nlast", "old.gz": gzip.compress(b"a\nb\n"), "sub/out.txt": ""})
    ours = llmbox.run(f"{SNIPPETS[name]}\nvoid 0", mounts=[".:rw"], env=["GRANTED"]).output
    assert ours == in_node(SNIPPETS[name])


def test_standard_input_in_nodes_forms():
    script = """
        const lines = require("readline").createInterface({ input: process.stdin });
        for await (const line of lines) console.log([line]);
        require("fs").readFileSync(0, "utf8")"""
    assert exits(0, "run", "-e", script, input="a\nb").stdout == "[ 'a' ]\n[ 'b' ]\na\nb\n"


def test_the_global_and_the_module_each_have_both_sets_of_functions():
    tree({"logs/a.txt": "text"})
    calls = ["fs.readFileSync('a.txt', 'utf8')", "[...require('fs').lines('a.txt')][0]"]
    calls += [f"fs.read(require('path').resolve('{path}'))" for path in ("a.txt", "logs/a.txt")]
    assert outcomes(*calls, mounts=["logs"]) == ["text"] * 4


def test_the_look_alikes_grant_nothing(monkeypatch):
    monkeypatch.setenv("SECRET", "hunter2")
    tree({".env": "secret"})
    assert value("process.env") == {}
    assert "--mount" in failure("require('fs').readFileSync('.env')")
    calls = ["require('fs').readFileSync('.env')", "require('fs').writeFileSync('new', '')"]
    assert outcomes(*calls, mounts=["."]) == ["EACCES", "EACCES"]
    assert not Path("new").exists()


@pytest.mark.parametrize(
    ("script", "advice"),
    [
        ("require('https')", "`http`"),
        ("import Papa from 'papaparse'", "fs.rows"),
        ("require('child_process')", "plain JavaScript"),
        ("require('./data.json')", "fs.read"),
        ("require('fs').createWriteStream('a')", "fs.write"),
        ("import { openSync } from 'fs'; openSync('a')", "fs.lines"),
        ("require('crypto').createCipheriv()", "createHash"),
        ("Deno.readTextFileSync('a')", "not Deno"),
    ],
)
def test_anything_else_says_what_to_use(script, advice):
    assert advice in failure(script, mounts=["."])


@pytest.mark.parametrize("script", ["process.exit(3)", "process.exitCode = 3"])
def test_a_non_zero_exit_fails_the_script(script):
    assert "status 3" in failure(script)


def test_what_an_object_lacks_says_what_to_use():
    tree({"a": "x"})
    calls = ["fs.createReadStream('a').pause()", "process.stdout.on('error', () => {})"]
    calls += ["Buffer.from('abcd').swap16()", "fs.statSync('a').isFIFO()"]
    calls += ["require('readline').createInterface(fs.createReadStream('a')).removeAllListeners()"]
    said = [
        f"Promise.try(() => {each}).catch(e => /not available here. Use/.test(e.message))"
        for each in calls
    ]
    assert value(
        f"Promise.all([{', '.join(said)}, process.stdout.columns ?? 80])", mounts=["."]
    ) == [True] * 5 + [80]
