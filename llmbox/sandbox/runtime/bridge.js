// How a capability's guest side talks to its host side, and how output leaves the isolate.
"use strict";

const { stage, flush, receive } = require("runtime/frames");

const { stringify } = JSON;
const PRINT_SIZE = 1 << 18;
const CREDIT_BATCH = 2;
const MAX_PROMISED = 64;
const MAX_CARRIED = 64 << 20; // by those calls together, unless one has it all

const inbox = { __proto__: null }; // for each open call, the results that have not been taken
const promised = new Map(); // the open calls that a promise is waiting for
const queued = []; // and those that have yet to be sent
const lastWords = [];
const noted = new Map(); // the kind of each note so far
let lastId = 0;

function print(stream, text) {
  for (let start = 0, end; start < text.length; start = end) {
    end = start + PRINT_SIZE;
    if (text.codePointAt(end - 1) > 0xffff) end--;
    flush(stage(`{"type":"print","stream":"${stream}"}`, text.slice(start, end)));
  }
}

// notes.py says what the kinds mean.
function note(kind, text) {
  if (!noted.has(text)) flush(stage(`{"type":"note","kind":"${kind}"}`, text));
  noted.set(text, kind);
}

// Headers are joined by hand, because a script's `toJSON` would get to rewrite an object.
function open(id, method, args, body) {
  const header = `{"type":"call","id":${id},"method":"${method}","args":${stringify(args)}}`;
  const staged = stage(header, body);
  inbox[id] = [];
  return staged;
}

function deliver(frame) {
  if (frame?.id in inbox) inbox[frame.id].push(frame);
  else frame?.drop?.();
}

function take(id, staged) {
  for (; inbox[id].length === 0; staged = 0) deliver(receive(staged));
  if (staged) flush(staged);
  const result = inbox[id].shift();
  if (!result.more) delete inbox[id];
  result.notes?.forEach(([text, kind]) => note(kind, text));
  if (!result.error) return result;
  const { message, ...properties } = result.error;
  throw Object.assign(new Error(message), properties);
}

function cancel(id) {
  if (!(id in inbox)) return;
  for (const frame of inbox[id]) frame.drop?.();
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

// Calls the host without waiting. Returns a promise of { value, body }, and a way to give it up.
exports.request = (method, args, body) => {
  const id = ++lastId;
  const { promise, resolve, reject } = Promise.withResolvers();
  const size = typeof body === "string" ? 3 * body.length : (body?.length ?? 0);
  const entry = { id, size, resolve, reject, send: () => flush(open(id, method, args, body)) };
  queued.push(entry);
  sendQueued();
  const giveUp = (reason) => {
    entry.send = null;
    cancel(id);
    promised.delete(id);
    reject(reason);
    sendQueued();
  };
  return { result: promise, cancel: giveUp };
};

function fits({ size, send }) {
  if (!size || !send) return true;
  const carried = promised.values().reduce((sum, entry) => sum + entry.size, 0);
  return carried === 0 || carried + size <= MAX_CARRIED;
}

function sendQueued() {
  while (promised.size < MAX_PROMISED && queued.length > 0 && fits(queued[0])) {
    const entry = queued.shift();
    if (!entry.send) continue;
    try {
      entry.send();
      promised.set(entry.id, entry);
    } catch (error) {
      entry.reject(error);
    }
  }
}

exports.pending = () => promised.size > 0;

// Settles one promise, sleeping until there is one or the time is up. Says whether there was.
exports.settle = (milliseconds) => {
  const answered = () => promised.values().find(({ id }) => inbox[id].length > 0);
  if (!answered()) deliver(receive(0, milliseconds));
  const entry = answered();
  if (!entry) return false;
  promised.delete(entry.id);
  try {
    entry.resolve(take(entry.id, 0));
  } catch (error) {
    entry.reject(error);
  }
  sendQueued();
  return true;
};

// Ends the script, as a failure if `error` is given. The parent answers by killing the worker.
exports.end = (error) => {
  if (error === undefined) for (const act of lastWords.splice(0)) act();
  flush(stage(`{"type":"end","failed":${error !== undefined}}`, error));
  for (;;) receive(0);
};

// Gives the [text, kind] of each note that `act` adds.
exports.notesOf = (act) => {
  const before = noted.size;
  act();
  return [...noted].slice(before);
};

exports.beforeSuccess = (act) => lastWords.push(act);
exports.print = print;
exports.warn = (text) => note("doubt", text);
exports.slip = (text) => note("slip", text);
exports.remark = (text) => note("remark", text);
