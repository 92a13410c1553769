// The inner loop of sieve.py. It looks at 32 bytes at a time, which only WebAssembly can.
"use strict";

const { wasm } = globalThis;

const [INPUT, OUTPUT] = [64, 128 + (2 << 20)];
const [LONGEST_START, LONGEST_GAP, LONGEST_SHAPE, MOST_SHAPES] = [2000, 10, 80, 4];
const [LF, CR, LOWER_CASE] = [10, 13, 0x20];

const { I32, instantiate, number, variables, set, when, repeat, giveBack } = wasm;
const { add, subtract, both, shift, less, leadingZeros, lowestBit, countBits } = wasm;
const { load, store, spread, equal, and, andNot, or, where } = wasm;

const feeds = spread(number(LF));
const lineFeeds = (place) => where((offset) => equal(load(place, offset), feeds));

// The first place from `at` with the byte `first`, and `second` a `gap` later; or `end` or more.
function find() {
  const [at, end, first, second, gap, fold, found, firsts, seconds, folds] = variables(10);
  const has = (place, offset, wanted) => equal(or(load(place, offset), folds), wanted);
  return [
    [set(firsts, spread(first)), set(seconds, spread(second)), set(folds, spread(fold))],
    repeat(
      less(at, end),
      set(found, where((offset) => and(has(at, offset, firsts), has(add(at, gap), offset, seconds)))),
      when(found, giveBack(add(at, lowestBit(found)))),
      set(at, add(at, number(32))),
    ),
    end,
  ];
}

// The place after the last \n before `at`. There must be one.
function lineStart() {
  const [at, found] = variables(2);
  return [
    repeat(
      number(1),
      set(found, lineFeeds(subtract(at, number(32)))),
      when(found, giveBack(subtract(at, leadingZeros(found)))),
      set(at, subtract(at, number(32))),
    ),
    at,
  ];
}

// Copies the line at `start`, and a little more, and gives its length.
function copyLine() {
  const [start, to, done, found] = variables(4);
  const from = add(start, done);
  return [
    repeat(
      number(1),
      store(add(to, done), load(from)),
      store(add(add(to, done), number(16)), load(from, 16)),
      set(found, lineFeeds(from)),
      when(found, giveBack(add(add(done, lowestBit(found)), number(1)))),
      set(done, add(done, number(32))),
    ),
    done,
  ];
}

// How many lines end from `at` to `end`: at \n, or at \r with no \n after it.
function count() {
  const [at, end, total, found] = variables(4);
  const lone = (offset) => andNot(equal(load(at, offset), spread(number(CR))), equal(load(at, offset + 1), feeds));
  const upToEnd = subtract(shift(number(1), subtract(end, at)), number(1));
  return [
    repeat(
      less(at, end),
      set(found, where((offset) => or(equal(load(at, offset), feeds), lone(offset)))),
      when(less(subtract(end, at), number(32)), giveBack(add(total, countBits(both(found, upToEnd))))),
      set(total, add(total, countBits(found))),
      set(at, add(at, number(32))),
    ),
    total,
  ];
}

const fast = instantiate(2 * OUTPUT, {
  find: { takes: Array(6).fill(I32), keeps: 1, code: find },
  lineStart: { takes: [I32], keeps: 1, code: lineStart },
  copyLine: { takes: [I32, I32], keeps: 2, code: copyLine },
  decode: { takes: [I32, I32], gives: wasm.STRING, code: () => wasm.decode(variables(2)) },
  count: { takes: [I32, I32], keeps: 2, code: count },
});
const { buffer } = fast.memory;
const [bytes, size] = [new Uint8Array(buffer), new Int32Array(buffer, 0, 1)];

// It is looked for by the two of its bytes that are rarest in the piece at hand.
class Needle {
  constructor(given, fold) {
    const seen = new Int32Array(256);
    for (const byte of bytes.subarray(INPUT, INPUT + Math.min(size[0], 1 << 16))) seen[byte | fold]++;
    this.bytes = Uint8Array.from(given, (byte) => byte | fold);
    const byRarity = [...given.keys()].toSorted((a, b) => seen[this.bytes[a]] - seen[this.bytes[b]]);
    const pair = byRarity.slice(0, 2);
    [this.first, this.second, this.fold, this.next] = [Math.min(...pair), Math.max(...pair), fold, 0];
  }

  // Where it next starts, or `end`.
  search(from, end) {
    const { bytes: wanted, first, second, fold } = this;
    for (let at = from; ; at++) {
      at = fast.find(at + first, end, wanted[first], wanted[second], second - first, fold);
      if (at >= end) return end;
      at -= first;
      let same = 0;
      while (same < wanted.length && (bytes[at + same] | fold) === wanted[same]) same++;
      if (same === wanted.length) return at;
    }
  }
}

function nextMatch(needles, from, end) {
  let nearest = end;
  for (let index = 0; index < needles.length; index++) {
    const needle = needles[index];
    if (needle.next < from) needle.next = needle.search(from, end);
    if (needle.next < nearest) nearest = needle.next;
  }
  return nearest;
}

function sift(needles, keepCount) {
  const last = INPUT + size[0];
  let at = Math.min(fast.find(INPUT, last, LF, LF, 0, 0) + 1, last);
  const end = at < last ? fast.lineStart(last) : last;
  for (const needle of needles) needle.next = 0;
  bytes.copyWithin(OUTPUT, INPUT, at);
  let to = OUTPUT + at - INPUT;
  while (at < end) {
    const match = nextMatch(needles, at, end);
    const start = fast.lineStart(match);
    if (keepCount) for (let left = fast.count(at, start); left > 0; left--) bytes[to++] = LF;
    const length = match < end ? fast.copyLine(start, to) : 0;
    at = start + length;
    to += length;
  }
  bytes.copyWithin(to, end, last);
  size[0] = to + last - end - OUTPUT;
}

// Keeps whole entries of a log. `starts` tests for a line that surely starts one. A line of \r and a
// count stands for those that are left out.
function siftEntries(needles, starts) {
  const last = INPUT + size[0];
  const after = (at) => Math.min(fast.find(at, last, LF, LF, 0, 0) + 1, last);
  const isStart = (at) => starts.test(fast.decode(at, Math.min(after(at) - 1 - at, LONGEST_START)));
  const end = after(INPUT) < last ? fast.lineStart(last) : INPUT; // of the whole lines
  const nextStart = (from) => {
    let at = after(from);
    while (at < end && !isStart(at)) at = after(at);
    return at < end ? at : last;
  };
  let to = OUTPUT, at = INPUT;
  for (const needle of needles) needle.next = 0;
  // The first and the last entry are kept, since they may go on in the pieces beside this one.
  for (let match = INPUT; ; match = Math.min(nextMatch(needles, at, end), end - 1)) {
    let start = match > at ? fast.lineStart(match) : at;
    while (start > at && !isStart(start)) start = fast.lineStart(start - 1);
    if (start > at) to = gap(to, fast.count(at, start));
    at = nextStart(match);
    bytes.copyWithin(to, start, at);
    to += at - start;
    if (at === last) break;
  }
  size[0] = to - OUTPUT;
}

const SHAPE_OF = Uint8Array.from({ length: 256 }, (_, byte) => (byte >= 48 && byte <= 57 ? 48 : byte));

// Tests the start of a line. Most differ only in their digits from one that fitted a moment ago,
// and seeing that takes a fifth as long as the pattern does.
class Unwanted {
  #shapes = [];

  constructor(source) {
    this.pattern = new RegExp(`^(?:${source})`);
  }

  test(at, length) {
    for (let index = 0; index < this.#shapes.length; index++) {
      const shape = this.#shapes[index];
      let left = shape.length;
      while (left > 0 && SHAPE_OF[bytes[at + left - 1]] === shape[left - 1]) left--;
      if (left === 0) return true;
    }
    const [found] = this.pattern.exec(fast.decode(at, Math.min(length, LONGEST_START))) ?? [];
    if (found?.length < LONGEST_SHAPE && /^[\t -~]*$/.test(found)) {
      // With the next byte, which the pattern may have looked at.
      this.#shapes.unshift(bytes.slice(at, at + found.length + 1).map((byte) => SHAPE_OF[byte]));
      this.#shapes.splice(MOST_SHAPES);
    }
    return found !== undefined;
  }
}

// Leaves out lines as siftEntries does. The last of each run of them is kept, since the next line
// may belong to it.
function siftUnwanted(unwanted) {
  const last = INPUT + size[0];
  const first = Math.min(fast.find(INPUT, last, LF, LF, 0, 0) + 1, last);
  const end = first < last ? fast.lineStart(last) : last;
  bytes.copyWithin(OUTPUT, INPUT, first);
  let to = OUTPUT + first - INPUT, run = 0, runStart = first;
  for (let at = first, previous = first, next; at < end; previous = at, at = next) {
    next = fast.find(at, end, LF, LF, 0, 0) + 1;
    run++;
    if (next < end && unwanted.test(at, next - at - 1)) continue;
    const from = previous - runStart > LONGEST_GAP ? previous : runStart;
    if (from > runStart) to = gap(to, run - 2);
    bytes.copyWithin(to, from, next);
    to += next - from;
    run = 0;
    runStart = next;
  }
  bytes.copyWithin(to, end, last);
  size[0] = to + last - end - OUTPUT;
}

function gap(to, lines) {
  const text = `\r${lines}\n`;
  for (let at = 0; at < text.length; at++) bytes[to + at] = text.charCodeAt(at);
  return to + text.length;
}

exports.buffer = buffer;
exports.sieve = (wanted, anyCase, keepCount, starts, unwanted) => {
  const test = unwanted && new Unwanted(unwanted);
  const start = starts && new RegExp(`^(?:${starts})`);
  let needles;
  return () => {
    needles ??= wanted.map((each) => new Needle(each, anyCase ? LOWER_CASE : 0));
    if (test) siftUnwanted(test);
    else if (start) siftEntries(needles, start);
    else sift(needles, keepCount);
    return false;
  };
};
