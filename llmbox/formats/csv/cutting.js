// The inner loop of cutting.py. It cuts plain rows into cells, and stops at the first row that is not
// plain, which delimited.py then reads. When in doubt it stops, which is only slower.
"use strict";

const { wasm } = globalThis;

const ROOM = 2 << 20;
const [INPUT, OUTPUT, MARKS, CELLS] = [64, 128 + ROOM, 256 + 6 * ROOM, 1024 + 10 * ROOM];
const [SIZE, FROM, UNTIL, IS_NEW, MADE, ROWS, LINES] = [0, 1, 2, 3, 4, 5, 6]; // the words before INPUT
const [TAB, LF, CR, SEPARATOR, SPACE, QUOTE, HASH, ZERO, BACKSLASH] = [9, 10, 13, 31, 32, 34, 35, 48, 92];
const [BACKTICK, MARK_OF_BYTE_ORDER, LOWER_CASE] = [96, 0xef, 32];

// Lists the places of quotes, delimiters and control characters, and gives the end of that list.
function listMarks() {
  const { number, variables, set, when, repeat, add, subtract, both, less, lowestBit, load, spread, equal, and, or } = wasm;
  const [at, end, to, delimiter, highBits, found] = variables(6);
  const isMark = (offset) => {
    const is = (byte) => equal(load(at, offset), spread(byte));
    return or(or(is(number(QUOTE)), is(delimiter)), equal(and(load(at, offset), spread(highBits)), spread(number(0))));
  };
  const takeLowest = [
    wasm.storeNumber(to, add(at, lowestBit(found))),
    set(to, add(to, number(4))),
    set(found, both(found, subtract(found, number(1)))),
  ];
  return [repeat(less(at, end), set(found, wasm.where(isMark)), when(found, repeat(found, takeLowest)), set(at, add(at, number(32)))), to];
}

const { I32 } = wasm;
const fast = wasm.instantiate(CELLS + 8 * ROOM + 1024, { listMarks: { takes: Array(5).fill(I32), keeps: 1, code: listMarks } });
const { buffer } = fast.memory;
const [bytes, words, marks] = [new Uint8Array(buffer), new Int32Array(buffer, 0, 16), new Int32Array(buffer, MARKS)];
const cells = new Int32Array(buffer, CELLS); // the start and end of each that is wanted. The end is negative if it has ""
const view = new DataView(buffer);

const triple = (text, at) => ((text[at] & 31) << 10) | ((text[at + 1] & 31) << 5) | (text[at + 2] & 31); // in any letter case
const isLetter = (byte) => (byte | LOWER_CASE) >= 97 && (byte | LOWER_CASE) <= 122;

// Finds cells that start or end with one of some words, in any letter case.
class Words {
  constructor(given) {
    this.all = given.map((word) => Uint8Array.from(word, (byte) => byte | LOWER_CASE));
    this.starts = new Uint8Array(1 << 15);
    this.ends = new Uint8Array(1 << 15);
    for (const word of this.all) this.starts[triple(word, 0)] = this.ends[triple(word, word.length - 3)] = 1;
  }

  areIn(start, end) {
    while (start < end && bytes[start] < ZERO) start++;
    while (end > start && (bytes[end - 1] < ZERO || bytes[end - 1] === 58)) end--;
    const may = this.starts[triple(bytes, start)] | this.ends[triple(bytes, end - 3)];
    return may !== 0 && this.#search(start, end);
  }

  #search(start, end) {
    for (const word of this.all) {
      if (word.length > end - start) continue;
      if (isAt(word, start) && !isLetter(bytes[start + word.length])) return true;
      if (isAt(word, end - word.length) && !isLetter(bytes[end - word.length - 1])) return true;
    }
    return false;
  }
}

function isAt(word, start) {
  for (let at = 0; at < word.length; at++) if ((bytes[start + at] | LOWER_CASE) !== word[at]) return false;
  return true;
}

// Of a cell's length, and of its first, middle and last bytes.
const digest = (text, start, end) => (text[start] * 509 + text[end - 1] * 4093 + text[(start + end) >> 1] * 31 + (end - start) * 12_007) & 0xffff;

// Gives the end of the copy.
function copy(cell, to) {
  const start = cells[cell], end = cells[cell + 1];
  if (end < 0) return copyUndoubling(start, -end, to);
  for (let at = start, place = to; at < end; at += 8, place += 8) {
    view.setInt32(place, view.getInt32(at, true), true);
    view.setInt32(place + 4, view.getInt32(at + 4, true), true);
  }
  return to + end - start;
}

function copyUndoubling(start, end, to) {
  for (let at = start; at < end; at++) if ((bytes[to++] = bytes[at]) === QUOTE) at++;
  return to;
}

function firstMarkFrom(at, count) {
  let [low, high] = [0, count];
  while (low < high) {
    if (marks[(low + high) >> 1] < at) low = ((low + high) >> 1) + 1;
    else high = (low + high) >> 1;
  }
  return low;
}

let markCount = 0;

// Fills `cells`.
function cut({ delimiter, width, wanted, labels, longestLabel, headings }) {
  const [size, until] = [INPUT + words[SIZE], INPUT + words[UNTIL]];
  let at = INPUT + words[FROM], cell = 0, next = firstMarkFrom(at, markCount);
  let rows = 0, lines = 0, wasNamed = true;
  words[ROWS] = words[LINES] = 0;
  while (at < until) {
    const first = bytes[at];
    if (first === HASH || first === BACKTICK || first === MARK_OF_BYTE_ORDER) return;
    let filled = 0, isNamed = true, inside = 0, spanned = 0;
    for (let column = 0; column < width; column++) {
      let start = at, end, place = marks[next++], breaks = 0, isDoubled = false;
      if (place === at && bytes[place] === QUOTE) {
        for (;;) {
          if ((place = marks[next++]) >= size) return;
          const byte = bytes[place];
          if (byte === QUOTE && bytes[place - 1] === BACKSLASH) return;
          if (byte === QUOTE && bytes[place + 1] !== QUOTE) break;
          if (byte === QUOTE) {
            isDoubled = true;
            next++;
          } else if (byte === LF) breaks++;
          else if (byte === delimiter) inside++;
          else if (byte !== TAB && !(byte === CR && bytes[place + 1] === LF)) return;
        }
        start = at + 1;
        end = place;
        if ((place = marks[next++]) !== end + 1) return;
      } else {
        if (delimiter !== TAB) while (bytes[place] === TAB && place < size) place = marks[next++];
        end = place;
        while (start < end && bytes[start] <= SPACE) start++;
        while (start < end && bytes[end - 1] <= SPACE) end--;
      }
      if (bytes[place] === CR && bytes[place + 1] === LF) place = marks[next++];
      if (place >= size || bytes[place] !== (column === width - 1 ? LF : delimiter)) return;
      if (start < end) {
        if (column === 0 && (headings[digest(bytes, start, end)] || bytes[start] <= SPACE || bytes[end - 1] <= SPACE)) return;
        if (filled++ < 2 && end - start <= longestLabel && labels.areIn(start, end)) return;
      } else if (column === 0) isNamed = false;
      if (wanted[column]) {
        cells[cell++] = start;
        cells[cell++] = isDoubled ? -end : end;
      }
      spanned += breaks;
      at = place + 1;
    }
    if (filled === 0 || (wasNamed && !isNamed)) return; // a blank row, or a total with no label
    if (spanned > 0 && inside >= width - 1) return; // two stray quotes, perhaps
    if (bytes[at] === HASH) return; // whether that is a comment is judged by this row
    wasNamed = isNamed;
    words[FROM] = at - INPUT;
    words[ROWS] = ++rows;
    words[LINES] = lines += spanned + 1;
  }
}

// This and the next give the end of what they wrote.
function writeRows(rows, width) {
  let to = OUTPUT;
  for (let cell = 0; cell < 2 * rows * width; cell += 2) {
    to = copy(cell, to);
    bytes[to++] = SEPARATOR;
  }
  return to;
}

// For each column: a size, and a page as parquet/pages.py describes it.
function writePages(rows, width) {
  let to = OUTPUT;
  for (let column = 0; column < width; column++) {
    const bits = to + 4;
    bytes.fill(0, bits, (to = bits + ((rows + 7) >> 3)));
    for (let row = 0, cell = 2 * column; row < rows; row++, cell += 2 * width) {
      if (cells[cell] === cells[cell + 1]) continue;
      bytes[bits + (row >> 3)] |= 1 << (row & 7);
      const end = copy(cell, to + 4);
      view.setInt32(to, end - to - 4, true);
      to = end;
    }
    view.setInt32(bits - 4, to - bits, true);
  }
  return to;
}

exports.buffer = buffer;

exports.cutter = (given) => {
  const wanted = Uint8Array.from({ length: given.width }, () => given.columns === null);
  for (const column of given.columns ?? []) wanted[column] = 1;
  const headings = new Uint8Array(1 << 16);
  for (const name of given.headings) headings[digest(Uint8Array.from(name), 0, name.length)] = 1;
  const settings = { ...given, wanted, labels: new Words(given.labels), headings };
  return () => {
    if (words[IS_NEW]) {
      bytes.fill(LF, INPUT + words[SIZE], INPUT + words[SIZE] + 64); // so that the list never runs out
      markCount = (fast.listMarks(INPUT, INPUT + words[SIZE] + 8, MARKS, given.delimiter, 0xe0) - MARKS) / 4;
    }
    cut(settings);
    words[MADE] = (given.columns === null ? writeRows(words[ROWS], given.width) : writePages(words[ROWS], given.columns.length)) - OUTPUT;
    return false;
  };
};
