"use strict";

const { call, print, end } = require("runtime/bridge");
const { EMITTER, granted, isGranted, lacking, partial } = require("node/support");

function output(stream) {
  const text = (data) => (typeof data === "string" ? data : require("node/buffer").toBuffer(data));
  const own = { isTTY: false, write: (data) => (print(stream, text(data).toString()), true) };
  const lacks = `${EMITTER} end destroy cork uncork pipe clearLine cursorTo moveCursor setEncoding setDefaultEncoding`;
  return lacking(own, `process.${stream}`, lacks, "Use its write, or console.log.");
}

function exit(code) {
  const isTaken = code && require("job/guest").takesStatus(code);
  end(code && !isTaken ? `The script exited with status ${code}.` : undefined);
}

const nanoseconds = () => Temporal.Now.instant().epochNanoseconds;

function hrtime([seconds, rest] = [0, 0]) {
  const elapsed = nanoseconds() - BigInt(seconds) * 1_000_000_000n - BigInt(rest);
  return [Number(elapsed / 1_000_000_000n), Number(elapsed % 1_000_000_000n)];
}

// Each one that is read is asked for, so that --save knows which were used.
function variables() {
  const own = {};
  const get = (_, name) =>
    name in own || typeof name !== "string" ? own[name] : (granted("env").get(name) ?? undefined);
  const all = () => Object.assign(own, call("env.all", {}).value, { ...own });
  return new Proxy(own, { get, has: (_, name) => get(_, name) !== undefined, ownKeys: () => Object.keys(all()) });
}

let input;
const members = {
  env: isGranted("env") ? variables() : {},
  argv: ["llmbox", "script.js"],
  exitCode: undefined,
  stdout: output("stdout"),
  stderr: output("stderr"),
  get stdin() {
    return (input ??= granted("stdin") && require("node/streams").readable("stdin", { path: "stdin", source: ["stdin"] }));
  },
  cwd: () => require("node/path").resolve(),
  exit: (code = members.exitCode) => exit(code),
  nextTick: (callback, ...args) => queueMicrotask(() => callback(...args)),
  hrtime: Object.assign(hrtime, { bigint: nanoseconds }),
};

require("runtime/main").beforeEnd(() => members.exitCode && exit(members.exitCode));

exports.process = partial("process", members);
