// Sets up the globals, then runs the script and its event loop, one step at a time.
"use strict";

const { guests } = require("host").setup;
const { buffer } = require("runtime/memory");
const bridge = require("runtime/bridge");
const timers = require("runtime/timers");
const { report } = require("runtime/errors");
const { track, firstUnhandled } = require("runtime/rejections");
const { console } = require("runtime/console").globals;

const STUCK = "The script is waiting for a promise that nothing will ever settle.";
const { log } = console;
let finished = false;

for (const name of ["WebAssembly", "SharedArrayBuffer", "Atomics"]) delete globalThis[name];
for (const name of ["runtime/console", "runtime/timers", ...guests]) {
  Object.assign(globalThis, require(name).globals);
}

function importModule(name) {
  const error = new Error(`Cannot import '${name}': scripts have no modules, only the globals.`);
  throw Object.assign(error, { code: "MODULE_NOT_FOUND" });
}
importModule.later = (name) => Promise.try(importModule, name);

const fail = (thrown) => bridge.end(report(thrown));

exports.buffer = buffer;

exports.start = async (script) => {
  try {
    const value = await script(track, importModule);
    if (value !== undefined && !(value instanceof timers.Timeout)) log(value);
    finished = true;
  } catch (thrown) {
    fail(thrown);
  }
};

// Microtasks run only when JavaScript returns to the engine, so the worker calls this repeatedly.
exports.step = () => {
  try {
    const unhandled = firstUnhandled();
    if (unhandled) fail(unhandled.reason);
    if (!timers.pending()) bridge.end(finished ? undefined : STUCK);
    const delay = timers.millisecondsToNext();
    if (delay > 0) bridge.wait(delay);
    else timers.runNext();
  } catch (thrown) {
    fail(thrown);
  }
};
