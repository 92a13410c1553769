// setTimeout and its relatives. They only keep the list; main.js runs what is due.
"use strict";

const { now } = Date;
const LONGEST_DELAY = 2 ** 31 - 1;

const queue = []; // soonest last; a cancelled timer stays until it is reached
const active = new Map();
const holding = new Set(); // the ids of timers that keep the script alive
let lastId = 0;

class Timeout {
  #id;
  constructor(id) {
    this.#id = id;
  }
  ref() {
    if (active.has(this.#id)) holding.add(this.#id);
    return this;
  }
  unref() {
    holding.delete(this.#id);
    return this;
  }
  [Symbol.toPrimitive]() {
    return this.#id;
  }
}

function enqueue(timer) {
  timer.due = now() + timer.delay;
  let [low, high] = [0, queue.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (queue[middle].due > timer.due) low = middle + 1;
    else high = middle;
  }
  queue.splice(low, 0, timer);
}

function start(callback, delay, args, repeats) {
  if (typeof callback !== "function") throw new TypeError("A timer needs a function to call");
  const id = ++lastId;
  const timer = { id, callback, args, repeats, delay: delay <= LONGEST_DELAY ? +delay : 0 };
  if (timer.delay < 0) timer.delay = 0;
  active.set(id, timer);
  enqueue(timer);
  return new Timeout(id).ref();
}

function clear(timer) {
  active.delete(Number(timer));
  holding.delete(Number(timer));
}

exports.globals = {
  setTimeout: (callback, delay, ...args) => start(callback, delay, args, false),
  setInterval: (callback, delay, ...args) => start(callback, delay, args, true),
  setImmediate: (callback, ...args) => start(callback, 0, args, false),
  clearTimeout: clear,
  clearInterval: clear,
  clearImmediate: clear,
  queueMicrotask: (callback) => void Promise.resolve().then(() => void callback()),
};

exports.Timeout = Timeout;
exports.pending = () => holding.size > 0;

exports.millisecondsToNext = () => {
  while (queue.length > 0 && !active.has(queue.at(-1).id)) queue.pop();
  return queue.length > 0 ? Math.max(0, Math.ceil(queue.at(-1).due - now())) : LONGEST_DELAY;
};

exports.runNext = () => {
  const timer = queue.pop();
  if (timer.repeats) enqueue(timer);
  else clear(timer.id);
  Reflect.apply(timer.callback, undefined, timer.args);
};
