// Turns the lines of one log into records. Every line is in exactly one, except a table's header.
"use strict";

const { UNTIMED } = require("shapes/formats");
const { Layer, cleaned } = require("shapes/layers");

const [MAX_LINES, MAX_SIZE] = [10_000, 4 << 20];
const MOST_WAITING = 2000; // behind the entry of a source that has fallen silent
const SAME_MOMENT = 2000; // milliseconds within which the lines of one entry are written

// One line, or the parts of one, as its envelopes come off.
class Piece {
  time = NaN;
  source = "";
  level = undefined;
  lines = 1;
  layers = [];

  constructor(raw, line) {
    this.raw = raw;
    this.line = line;
  }

  fields() {
    return Object.assign({}, ...this.layers.map((each) => each.fields()));
  }
}

class Parser {
  #shape;
  #onSplit;
  #records = []; // in the order of their first lines
  #open = null; // the latest of them
  #bySource = new Map();
  #partial = new Map();
  #latest = NaN;
  #key;

  // `first` is the time that entries are placed at until one has a time.
  constructor(shape, first = -Infinity, onSplit = () => {}) {
    this.#shape = shape;
    this.#key = first;
    this.#onSplit = onSplit;
    this.isLayered = shape instanceof Layer;
  }

  // `isClean` if it is known to have no colours or the like.
  add(raw, line, isClean = false) {
    const text = isClean ? raw : cleaned(raw);
    if (this.isLayered) return this.#unwrap(this.#shape, text, new Piece(raw, line));
    const dialect = this.#shape;
    if (dialect.table !== null && dialect.table.isNoEntry(text)) return undefined;
    const record = dialect.start(text, this.#open) ?? this.#join(this.#open, text, raw, 1);
    return record === null ? undefined : this.#begin(record, raw, line, dialect.isTimed);
  }

  #unwrap(shape, text, piece) {
    if (!(shape instanceof Layer)) return this.#place(shape, text, piece);
    const found = shape.envelope.open(text);
    if (!found) {
      if (/^\s|^$/.test(text) && this.#open !== null && piece.layers.length === 0) return this.#place(null, text, piece);
      return this.#place(shape.bare, text, piece);
    }
    piece.layers.push(found);
    piece.source += `${found.source}\n`;
    piece.level ??= found.level;
    if (Number.isNaN(piece.time)) piece.time = shape.clock.read(found.time);
    const begun = this.#partial.get(piece.source);
    if (begun) {
      this.#partial.delete(piece.source);
      Object.assign(piece, { raw: `${begun.piece.raw}\n${piece.raw}`, line: begun.piece.line, lines: begun.piece.lines + 1, time: begun.piece.time });
      found.text = begun.found.text + found.text;
    }
    if (found.isPartial && piece.raw.length < MAX_SIZE) return void this.#partial.set(piece.source, { shape, found, piece });
    return this.#unwrap(shape.inside(found), cleaned(found.text), piece);
  }

  // With no dialect, the line belongs to the latest entry of any source.
  #place(dialect, text, piece) {
    let open = dialect === null ? this.#open : (this.#bySource.get(piece.source) ?? null);
    if (dialect?.isStrict && piece.time - open?.time > SAME_MOMENT) open = null;
    const record = dialect?.start(text, open) ?? this.#join(open, text, piece.raw, piece.lines);
    if (record === null) return;
    if (!Number.isNaN(piece.time)) record.time = piece.time;
    record.envelope = piece;
    record.lines = piece.lines;
    this.#bySource.set(piece.source, record);
    this.#begin(record, piece.raw, piece.line, true);
  }

  // Gives a new record instead, if the entry is too long.
  #join(open, text, raw, lines) {
    if (open.lines >= MAX_LINES || open.text.length >= MAX_SIZE) {
      this.#onSplit(open);
      return UNTIMED.start(text);
    }
    open.text += `\n${raw}`;
    open.more += `\n${text}`;
    open.lines += lines;
    if (open.format.spansLines) open.message = open.level = null;
    return null;
  }

  // In a log with times, a line that lacks one was written at the time of the entry above.
  #begin(record, raw, line, isTimed) {
    if (!Number.isNaN(record.time)) {
      this.#latest = record.time;
      if (isTimed || record.time > this.#key) this.#key = record.time;
    } else if (isTimed) record.time = this.#latest;
    record.text = raw;
    record.line = line;
    record.key = this.#key;
    const records = this.#records;
    const isLate = records.length > 0 && records[records.length - 1].line > line; // it came in parts
    if (isLate) records.splice(records.findLastIndex((each) => each.line < line) + 1, 0, record);
    else records.push(record);
    this.#open = record;
  }

  // The records that no later line can belong to.
  take() {
    const records = this.#records;
    let count = Math.max(0, records.length - 1);
    if (this.isLayered) {
      const isOpen = (record, at) => records.length - at < MOST_WAITING && this.#bySource.get(record.envelope.source) === record;
      count = Math.max(0, records.findIndex(isOpen));
      for (const record of records.slice(0, count)) {
        if (this.#bySource.get(record.envelope.source) === record) this.#bySource.delete(record.envelope.source);
      }
    }
    this.#records = records.splice(count);
    return records;
  }

  // Of the first record that `take` has held back.
  get waitingKey() {
    return this.#records[0]?.key;
  }

  // All that are left, at the end of the file.
  finish() {
    for (const { shape, found, piece } of this.#partial.values().toArray()) this.#unwrap(shape.inside(found), cleaned(found.text), piece);
    return this.#records.splice(0);
  }
}

exports.Parser = Parser;
