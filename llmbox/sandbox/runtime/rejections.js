// Finds rejections that nothing handles. V8 tells its embedder, but mini-racer does not listen.
//
// Every promise that a script can make is passed to `track`: by the wrappers below, or, for async
// functions and `new Promise`, by worker/rewrite.py. Both `await` and `then` read a promise's
// `constructor` first, so a getter there sees each promise that someone takes an interest in.
"use strict";

const NativePromise = Promise;
const { apply } = Reflect;
const { then } = Promise.prototype;

const ignored = new WeakSet();
let rejected = [];

function track(promise) {
  if (!(promise instanceof NativePromise)) return promise; // the script has a Promise of its own
  apply(then, promise, [undefined, (reason) => rejected.push({ promise, reason })]);
  ignored.add(promise);
  return promise;
}

function trackResults(owner, name, promiseOf = (result) => result) {
  const original = owner[name];
  owner[name] = function (...args) {
    const result = apply(original, this, args);
    track(promiseOf(result));
    return result;
  };
}

trackResults(Promise.prototype, "then"); // `catch` and `finally` call it
for (const name of ["all", "allSettled", "any", "race", "reject", "try"]) trackResults(Promise, name);
trackResults(Promise, "withResolvers", (result) => result.promise);
trackResults(Array, "fromAsync");

Object.defineProperty(Promise.prototype, "constructor", {
  get() {
    ignored.delete(this);
    return NativePromise;
  },
});

exports.track = track;

// To be asked once the microtasks have run. Returns { reason }, or undefined.
exports.firstUnhandled = () => {
  const first = rejected.find(({ promise }) => ignored.has(promise));
  rejected = [];
  return first;
};
