// The memory that the isolate shares with worker/channel.py, and UTF-8 in and out of it.
//
// No view of this memory may reach a script, which can replace any method of any prototype. So the
// methods used on it are taken now, before a script exists.
"use strict";

const wasm = require("runtime/wasm");

const WINDOW_START = 16; // the words before it hold the order for the next transfer
const WINDOW_SIZE = 1 << 20;
const SCRATCH_START = WINDOW_START + WINDOW_SIZE;
const SCRATCH_SIZE = 6 << 16;
const [CODES_START, MOST_CODES] = [SCRATCH_START + SCRATCH_SIZE, 4096];
const [SLOTS_START, SLOTS_SIZE] = [2 << 20, 7 * (896 << 10)]; // worker/shared_buffer.py is laid here
const PART_SIZE = 1 << 16; // a longer string would get fresh pages of its own from the system

const [Bytes, Numbers] = [Uint8Array, Int32Array];
const { min } = Math;
const unbound = (method) => Function.prototype.call.bind(method);
const typedArray = Object.getPrototypeOf(Bytes.prototype);
const getter = (name) => unbound(Object.getOwnPropertyDescriptor(typedArray, name).get);
const [bufferOf, offsetOf, sizeOf] = ["buffer", "byteOffset", "byteLength"].map(getter);
const copyInto = unbound(typedArray.set);
const part = (bytes, start, size) => new Bytes(bufferOf(bytes), offsetOf(bytes) + start, size);

// Writes the place of each \n among the `size` bytes at `start`, and gives the end of that list.
function listFeeds() {
  const { number, variables, set, when, repeat, add, subtract, both, less, lowestBit } = wasm;
  const [start, size, to, done, found, place] = variables(6);
  const isFeed = (offset) => wasm.equal(wasm.load(add(start, done), offset), wasm.spread(number(10)));
  const takeLowest = [
    set(place, add(done, lowestBit(found))),
    when(less(place, size), wasm.storeNumber(to, place), set(to, add(to, number(4)))),
    set(found, both(found, subtract(found, number(1)))),
  ];
  const step = [set(found, wasm.where(isFeed)), when(found, repeat(found, takeLowest))];
  return [repeat(less(done, size), step, set(done, add(done, number(32)))), to];
}

// Bare V8 has no TextDecoder, but WebAssembly's string instructions reach the same native code.
const { I32, STRING } = wasm;
const { read, write, spell, feeds, memory } = wasm.instantiate(SLOTS_START + SLOTS_SIZE, {
  read: { takes: [I32, I32], gives: STRING, code: () => wasm.decode(wasm.variables(2)) },
  write: { takes: [STRING, I32], code: () => wasm.encode(wasm.variables(2)) },
  spell: { takes: [STRING, I32], code: () => wasm.spell(wasm.variables(2)) },
  feeds: { takes: [I32, I32, I32], keeps: 3, code: listFeeds },
});
const { buffer } = memory;
const scratch = new Bytes(buffer, SCRATCH_START, SCRATCH_SIZE);

function encode(text) {
  const pieces = [];
  for (let start = 0, end; start < text.length; start = end) {
    end = min(start + SCRATCH_SIZE / 3, text.length);
    if (text.codePointAt(end - 1) > 0xffff) end--; // keep a surrogate pair together
    pieces.push(new Bytes(part(scratch, 0, write(text.slice(start, end), SCRATCH_START))));
  }
  return pieces.length === 1 ? pieces[0] : concatenate(pieces);
}

// Gives a function that gives the next short string of the text, or undefined. Of shared bytes,
// `withEnds` gives [text, the places of its \n], though no places unless it is ASCII.
function partsOf(bytes, withEnds = false) {
  const size = sizeOf(bytes);
  const isShared = bufferOf(bytes) === buffer;
  let end = 0;
  return () => {
    if (end === size) return undefined;
    const start = end;
    end = min(start + PART_SIZE, size);
    for (let back = 0; back < 3 && end < size && bytes[end] >> 6 === 0b10; back++) end--;
    if (!isShared) copyInto(scratch, part(bytes, start, end - start));
    const text = read(isShared ? offsetOf(bytes) + start : SCRATCH_START, end - start);
    if (!withEnds) return text;
    if (text.length < end - start) return [text];
    const count = (feeds(offsetOf(bytes) + start, end - start, SCRATCH_START) - SCRATCH_START) / 4;
    return [text, new Numbers(new Numbers(buffer, SCRATCH_START, count))];
  };
}

// Copies a short text to `codes`, which is several times as quick to read as charCodeAt. Gives its length.
const toCodes = (text) => (text.length < MOST_CODES ? spell(text, CODES_START) : 0);

// With +, because V8 then copies nothing until the whole is needed.
function decode(bytes) {
  let whole = "";
  for (let next = partsOf(bytes), text; (text = next()) !== undefined; ) whole += text;
  return whole;
}

function concatenate(pieces) {
  const whole = new Bytes(pieces.reduce((size, piece) => size + sizeOf(piece), 0));
  let filled = 0;
  for (const piece of pieces) {
    copyInto(whole, piece, filled);
    filled += sizeOf(piece);
  }
  return whole;
}

Object.assign(exports, {
  buffer,
  order: new Int32Array(buffer, 0, 4),
  window: new Bytes(buffer, WINDOW_START, WINDOW_SIZE),
  prefix: new Uint32Array(buffer, WINDOW_START, 3),
  copyInto,
  part,
  sizeOf,
  encode,
  decode,
  partsOf,
  codes: new Uint16Array(buffer, CODES_START, MOST_CODES),
  toCodes,
  slots: new Bytes(buffer, SLOTS_START, SLOTS_SIZE),
  concatenate,
});
