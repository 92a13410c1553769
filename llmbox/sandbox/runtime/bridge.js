// How a capability's guest side talks to its host side, and how output leaves the isolate.
"use strict";

const { stage, flush, receive } = require("runtime/frames");

const { stringify } = JSON;
const PRINT_SIZE = 1 << 18;
const CREDIT_BATCH = 2;

const inbox = { __proto__: null }; // for each open call, the results that have not been taken
const warned = new Set();
let lastId = 0;

function print(stream, text) {
  for (let start = 0, end; start < text.length; start = end) {
    end = start + PRINT_SIZE;
    if (text.codePointAt(end - 1) > 0xffff) end--;
    flush(stage(`{"type":"print","stream":"${stream}"}`, text.slice(start, end)));
  }
}

function warn(message) {
  if (!warned.has(message)) print("stderr", `Warning: ${message}\n`);
  warned.add(message);
}

// Headers are joined by hand, because a script's `toJSON` would get to rewrite an object.
function open(id, method, args, body) {
  const header = `{"type":"call","id":${id},"method":"${method}","args":${stringify(args)}}`;
  const staged = stage(header, body);
  inbox[id] = [];
  return staged;
}

function deliver(frame) {
  if (frame) inbox[frame.id]?.push(frame);
}

function take(id, staged) {
  for (; inbox[id].length === 0; staged = 0) deliver(receive(staged));
  if (staged) flush(staged);
  const result = inbox[id].shift();
  if (!result.more) delete inbox[id];
  result.warnings?.forEach(warn);
  if (!result.error) return result;
  const { message, ...properties } = result.error;
  throw Object.assign(new Error(message), properties);
}

function cancel(id) {
  if (!(id in inbox)) return;
  delete inbox[id];
  flush(stage(`{"type":"cancel","id":${id}}`));
}

// Calls the host and waits. Returns { value, body }.
exports.call = (method, args, body) => {
  const id = ++lastId;
  return take(id, open(id, method, args, body));
};

// Yields each { value, body } of a streaming method, while the host works on the next few.
exports.stream = function* stream(method, args, body) {
  const id = ++lastId;
  try {
    let result = take(id, open(id, method, args, body));
    for (let taken = 1; result.more; taken++) {
      yield result;
      const credit = `{"type":"credit","id":${id},"count":${CREDIT_BATCH}}`;
      result = take(id, taken % CREDIT_BATCH ? 0 : stage(credit));
    }
  } finally {
    cancel(id);
  }
};

// Sleeps until the host sends something, or the time is up.
exports.wait = (milliseconds) => deliver(receive(0, milliseconds));

// Ends the script, as a failure if `error` is given. The parent answers by killing the worker.
exports.end = (error) => {
  flush(stage(`{"type":"end","failed":${error !== undefined}}`, error));
  for (;;) receive(0);
};

exports.print = print;
