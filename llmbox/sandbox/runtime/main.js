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
const lastActs = [];
let finished = false;

for (const name of ["WebAssembly", "SharedArrayBuffer", "Atomics"]) delete globalThis[name];
for (const name of ["runtime/console", "runtime/timers", ...guests]) {
  const { globals, lazyGlobals = {} } = require(name);
  Object.assign(globalThis, globals);
  for (const [key, make] of Object.entries(lazyGlobals)) defineLazily(key, make);
}

Object.assign(JSON, require("runtime/json").exactOnes);

// Otherwise `fs.lines(path).length` would be undefined, with no word of why.
Object.defineProperty(Iterator.prototype, "length", {
  get() {
    throw new TypeError("An iterator has no length. Count in a loop, or use .toArray().length");
  },
  set(value) {
    Object.defineProperty(this, "length", { value, writable: true, enumerable: true });
  },
  configurable: true,
});

function defineLazily(name, make) {
  const set = (value) => Object.defineProperty(globalThis, name, { value, writable: true })[name];
  Object.defineProperty(globalThis, name, { get: () => set(make()), set, configurable: true });
}

const importModule = (name) => globalThis.require(name);
importModule.later = (name) => Promise.try(importModule, name);

function logWhole(value) {
  const unabridged = { depth: null, maxArrayLength: null, maxStringLength: null };
  log(typeof value === "string" ? value : require("runtime/inspect").inspect(value, unabridged));
}

const fail = (thrown) => bridge.end(report(thrown));

exports.buffer = buffer;
exports.beforeEnd = (act) => lastActs.push(act);

exports.start = async (script, { is_data: isData, values, room }) => {
  require("runtime/console").setRoom(room);
  if (Object.keys(values).length > 0) require("runtime/restored").guard(values);
  try {
    const value = await script(track, importModule);
    if (value !== undefined && !(value instanceof timers.Timeout)) (isData ? logWhole : log)(value);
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
    if (!timers.pending() && !bridge.pending()) {
      for (const act of lastActs) act();
      bridge.end(finished ? undefined : STUCK);
    }
    const delay = timers.millisecondsToNext();
    // Even when a timer is due, a response gets its turn: a busy timer must not starve it.
    const settled = (delay > 0 || bridge.pending()) && bridge.settle(delay);
    if (!settled && delay === 0) timers.runNext();
  } catch (thrown) {
    fail(thrown);
  }
};
