// The memory that the isolate shares with worker/channel.py, and UTF-8 in and out of it.
//
// No view of this memory may reach a script, which can replace any method of any prototype. So the
// methods used on it are taken now, before a script exists.
"use strict";

const WINDOW_START = 16; // the words before it hold the order for the next transfer
const WINDOW_SIZE = 1 << 20;
const SCRATCH_START = WINDOW_START + WINDOW_SIZE;
const SCRATCH_SIZE = 3 << 16;
const PART_SIZE = 1 << 16; // a longer string would get fresh pages of its own from the system

const Bytes = Uint8Array;
const { min } = Math;
const unbound = (method) => Function.prototype.call.bind(method);
const typedArray = Object.getPrototypeOf(Bytes.prototype);
const getter = (name) => unbound(Object.getOwnPropertyDescriptor(typedArray, name).get);
const [bufferOf, offsetOf, sizeOf] = ["buffer", "byteOffset", "byteLength"].map(getter);
const copyInto = unbound(typedArray.set);
const part = (bytes, start, size) => new Bytes(bufferOf(bytes), offsetOf(bytes) + start, size);

// Bare V8 has no TextDecoder, but WebAssembly's string instructions reach the same native code.
function assemble() {
  const [I32, STRING] = [0x7f, 0x67];
  const sized = (bytes) => [bytes.length, ...bytes];
  const section = (id, ...items) => [id, ...sized([items.length, ...items.flat()])];
  const type = (parameters, result) => [0x60, ...sized(parameters), 1, result];
  const named = (name, kind, index) => [...sized([...name].map((c) => c.charCodeAt())), kind, index];
  const body = (opcode) => sized([0, 0x20, 0, 0x20, 1, 0xfb, opcode, 1, 0, 0x0b]); // op(arg0, arg1)
  const pages = Math.ceil((SCRATCH_START + SCRATCH_SIZE) / 65536);
  return new Bytes([
    0x00, 0x61, 0x73, 0x6d, 1, 0, 0, 0,
    ...section(1, type([I32, I32], STRING), type([STRING, I32], I32)),
    ...section(3, [0], [1]),
    ...section(5, [1, pages, pages]),
    ...section(7, named("read", 0, 0), named("write", 0, 1), named("memory", 2, 0)),
    ...section(10, body(0x8b), body(0x8d)), // string.new_lossy_utf8, string.encode_lossy_utf8
  ]);
}

const { read, write, memory } = new WebAssembly.Instance(new WebAssembly.Module(assemble())).exports;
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

function decodeInParts(bytes) {
  const size = sizeOf(bytes);
  const isShared = bufferOf(bytes) === buffer;
  const parts = [];
  for (let start = 0, end; start < size; start = end) {
    end = min(start + PART_SIZE, size);
    for (let back = 0; back < 3 && end < size && bytes[end] >> 6 === 0b10; back++) end--;
    if (!isShared) copyInto(scratch, part(bytes, start, end - start));
    parts.push(read(isShared ? offsetOf(bytes) + start : SCRATCH_START, end - start));
  }
  return parts;
}

// With +, because V8 then copies nothing until the whole is needed.
const join = (parts) => parts.reduce((text, each) => text + each, "");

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
  decode: (bytes) => join(decodeInParts(bytes)),
  decodeInParts,
  join,
  concatenate,
});
