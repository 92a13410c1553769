// Just enough of an assembler for a few small WebAssembly functions. Each instruction is given its
// operands, so that the functions read as expressions.
"use strict";

const [I32, V128, STRING] = [0x7f, 0x7b, 0x67];
const op = (...code) => (...operands) => [operands, code];
const vector = (code) => op(0xfd, code);

const instructions = {
  number: (small) => [0x41, small], // up to 63
  variables: (count) => Array.from({ length: count }, (_, index) => [0x20, index]),
  set: ([, index], value) => [value, 0x21, index],
  when: (test, ...steps) => [test, 0x04, 0x40, steps, 0x0b],
  repeat: (test, ...steps) => [0x03, 0x40, steps, test, 0x0d, 0, 0x0b], // it tests afterwards
  giveBack: op(0x0f),
  add: op(0x6a), subtract: op(0x6b), both: op(0x71), shift: op(0x74), less: op(0x48),
  leadingZeros: op(0x67), lowestBit: op(0x68), countBits: op(0x69), storeNumber: op(0x36, 0, 0),
  // On vectors of sixteen bytes.
  load: (place, offset = 0) => [place, 0xfd, 0x00, 0, offset],
  store: op(0xfd, 0x0b, 0, 0),
  spread: vector(0x0f), equal: vector(0x23), and: vector(0x4e), andNot: vector(0x4f), or: vector(0x50),
  // A bit for each of 32 bytes. `test` is given the offset of sixteen.
  where: (test) => [test(0), 0xfd, 0x64, test(16), 0xfd, 0x64, 0x41, 16, 0x74, 0x72],
  // string.new_lossy_utf8, string.encode_lossy_utf8 and string.encode_wtf16
  decode: op(0xfb, 0x8b, 1, 0), encode: op(0xfb, 0x8d, 1, 0), spell: op(0xfb, 0x87, 1, 0),
};

// A function's variables are what it `takes`, then the numbers that it `keeps`, then three vectors.
function instantiate(size, functions) {
  const flat = (code) => code.flat(Infinity);
  const count = (number) => [(number & 127) | 128, number >> 7];
  const sized = (bytes) => [count(bytes.length), bytes];
  const section = (id, items) => [id, sized(flat([items.length, items]))];
  const named = (name, kind, index) => [sized([...name].map((c) => c.charCodeAt())), kind, index];
  const [all, pages] = [Object.values(functions), count(Math.ceil(size / 65536))];
  const module = flat([
    [0x00, 0x61, 0x73, 0x6d, 1, 0, 0, 0],
    section(1, all.map(({ takes, gives = I32 }) => [0x60, takes.length, takes, 1, gives])),
    section(3, [...all.keys()]),
    section(5, [[1, pages, pages]]),
    section(7, [named("memory", 2, 0), ...Object.keys(functions).map((name, index) => named(name, 0, index))]),
    section(10, all.map(({ keeps = 0, code }) => sized(flat([2, keeps, I32, 3, V128, code(), 0x0b])))),
  ]);
  return new WebAssembly.Instance(new WebAssembly.Module(new Uint8Array(module))).exports;
}

Object.assign(exports, instructions, { I32, STRING, instantiate });
