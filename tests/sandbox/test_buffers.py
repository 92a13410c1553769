"""What the parent holds for a script."""

import hashlib
import json
import threading
import time

import pytest
from commands import exits
from driving import cli, failure, printed, value
from web import Page

import llmbox
from llmbox.sandbox import room, transcript

LOCAL = {"allow_hosts": ["127.0.0.1"]}


@pytest.mark.slow
def test_endless_output_stops_the_script_and_says_what_was_left_out():
    script = "const line = 'é'.repeat(1e6); console.log('first'); for (;;) console.log(line)"
    done = cli("run", "-e", script, "--json", "--max-memory", "300")
    found = json.loads(done.stdout)
    assert (done.returncode, found["answer"]) == (1, None)
    assert "printed over 256 MB" in found["error"]
    assert found["rounds"][0]["output"].startswith("first\néé")
    assert "bytes left out" in found["rounds"][0]["output"]


def test_a_larger_memory_limit_keeps_more_output(monkeypatch):
    monkeypatch.setattr(transcript, "LEAST_MB", 1)
    script = "for (let i = 0; i < 40; i++) console.log('x'.repeat(1e6))"
    assert "printed over 32 MB" in failure(script, max_memory=64)
    assert len(llmbox.run(script, max_memory=128).stdout) == 40_000_040


def test_long_output_on_both_streams_is_whole_and_in_order():
    script = "console.error('a'); console.log('€'.repeat(3e5)); console.error('b'); '😀'"
    euros, result = "€" * 300_000, llmbox.run(script)
    both, stdout = f"a\n{euros}\nb\n😀\n", f"{euros}\n😀\n"
    assert (result.output, result.stdout, result.stderr) == (both, stdout, "a\nb\n")
    found = json.loads(exits(0, "run", "-e", script, "--json").stdout)
    assert (found["rounds"][0]["output"], found["answer"]) == (both, stdout)


def test_a_huge_error_is_cut_and_keeps_its_start_and_its_line():
    message = failure("throw new Error('head' + 'x'.repeat(2e6) + 'tail')")
    assert "xtail\n    at script.js:1" in message[-200:]
    assert (message[:12], "characters left out" in message) == ("Error: headx", True)
    assert len(message) < 1_000_100


def test_responses_wait_for_room_and_all_arrive(serve, monkeypatch):
    monkeypatch.setattr(room, "ROOM_MB", 1)
    take, held = room.Room.take, []

    async def watched(self, *arguments):
        await take(self, *arguments)
        held.append(sum(self._taken.values()))

    monkeypatch.setattr(room.Room, "take", watched)
    api = serve({"/": lambda _: Page(iter([bytes(2 << 20)]))})
    one = f"async () => (await (await fetch('{api.url}')).bytes()).length"
    assert value(f"Promise.all(Array.from({{ length: 20 }}, {one}))", **LOCAL) == [2 << 20] * 20
    assert 2 << 20 <= max(held) <= 3 << 20


def test_large_request_bodies_take_turns(serve):
    alone = threading.Lock()

    def count(request):
        if not alone.acquire(blocking=False):
            return "together"
        time.sleep(0.3)
        alone.release()
        return str(len(request.body))

    api = serve({"/": count})
    post = f"fetch('{api.url}', {{ method: 'POST', body: new Uint8Array(4e7) }})"
    script = f"Promise.all([1, 2].map(async () => (await {post}).text()))"
    assert value(script, **LOCAL) == ["40000000"] * 2


def test_long_data_is_hashed_unpacked_and_decoded_across_its_pieces():
    script = """
        const zlib = require("zlib"), crypto = require("crypto");
        const text = "a" + "€".repeat(3e5), noise = crypto.randomBytes(1e6);
        const packed = zlib.gzipSync(noise), twice = (each) => Buffer.concat([each, each]);
        console.log(crypto.createHash("sha256").update(text).digest("hex"));
        console.log(new TextDecoder("utf-8", { fatal: true }).decode(Buffer.from(text)) === text);
        console.log(zlib.gunzipSync(twice(packed)).equals(twice(noise)));
    """
    digest = hashlib.sha256(("a" + "€" * 300_000).encode()).hexdigest()
    assert printed(script).split() == [digest, "true", "true"]
