// Moves frames (see ../wire.py) through the shared window, with as few transfers as possible: each
// one costs a call into Python, and leaks a little until the script next yields.
"use strict";

const { transfer } = require("host");
const { failure } = require("runtime/errors");
const { order, window, prefix, copyInto, part, sizeOf } = require("runtime/memory");
const { encode, decode, partsOf, slots } = require("runtime/memory");

const Bytes = Uint8Array;
const { min } = Math;
const { parse, stringify } = JSON;
const PREFIX_SIZE = 12;
const WINDOW_SIZE = sizeOf(window);
const SLOT_SIZE = sizeOf(slots) / 7;
const MAX_HEADER_MB = 1;
const MAX_URL_MB = 0.1; // its parts, escaped, must fit in the window
const MAX_BODY_MB = 256;
const NEXT_FRAME = -1;
const PARSE_URL = -2;
const FOREVER = -1;
const NOTHING = new Bytes(0);

function exchange(outgoing, incoming, patience = FOREVER) {
  order[0] = outgoing;
  order[1] = incoming;
  order[2] = patience;
  transfer();
  return order[3] !== 0;
}

function append(bytes, staged) {
  const size = sizeOf(bytes);
  for (let done = 0, count; done < size; done += count, staged += count) {
    if (staged === WINDOW_SIZE) {
      exchange(staged, 0);
      staged = 0;
    }
    count = min(size - done, WINDOW_SIZE - staged);
    copyInto(window, part(bytes, done, count), staged);
  }
  return staged;
}

function atMost(megabytes, what, content) {
  const bytes = typeof content === "string" ? encode(content) : content;
  if (sizeOf(bytes) <= megabytes * 2 ** 20) return bytes;
  throw failure("E2BIG", `One call can carry at most ${megabytes} MB of ${what}`, RangeError);
}

// Puts a frame in the window, and returns how many of its bytes are still there, unsent.
exports.stage = (header, body = NOTHING) => {
  const head = atMost(MAX_HEADER_MB, "arguments", header);
  const data = atMost(MAX_BODY_MB, "data", body);
  prefix[0] = sizeOf(head);
  prefix[1] = sizeOf(data);
  prefix[2] = 0;
  return append(data, append(head, PREFIX_SIZE));
};

exports.flush = (staged) => void exchange(staged, 0);

// Sends what is staged, then waits for a frame. Returns its header with `body` added, or null.
// A body of lines is instead `nextPart` of memory.js, and is decoded only as it is used, while it is
// in the processor's cache. If it is not used up, call `drop`.
exports.receive = (staged, patience) => {
  if (!exchange(staged, NEXT_FRAME, patience)) return null;
  const headSize = prefix[0];
  const bodySize = prefix[1];
  const slot = prefix[2];
  const size = PREFIX_SIZE + headSize + (slot ? 0 : bodySize);
  const whole = size <= WINDOW_SIZE ? window : receiveRest(size);
  const frame = parse(decode(part(whole, PREFIX_SIZE, headSize)));
  const body = slot ? part(slots, slot * SLOT_SIZE, bodySize) : part(whole, PREFIX_SIZE + headSize, bodySize);
  let isHeld = slot > 0;
  const drop = () => {
    if (isHeld) slots[slot] = 0;
    isHeld = false;
  };
  if (slot && frame.kind === "lines") return { __proto__: null, ...frame, nextPart: partsOf(body, true), drop };
  frame.body = frame.text ? decode(body) : new Bytes(body);
  drop();
  return frame;
};

// Answered by the worker itself (worker/urls.py), in the window, with no frame around it.
exports.parseUrl = (url, base, name, value) => {
  const question = atMost(MAX_URL_MB, "URL", stringify([url, base, name, value]));
  exchange(append(question, 0), PARSE_URL);
  return parse(decode(part(window, 0, order[0])));
};

function receiveRest(size) {
  const whole = new Bytes(size);
  copyInto(whole, window);
  for (let done = WINDOW_SIZE, count; done < size; done += count) {
    count = min(size - done, WINDOW_SIZE);
    exchange(0, count);
    copyInto(whole, part(window, 0, count), done);
  }
  return whole;
}
