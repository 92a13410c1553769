// The shape of a log: a dialect, or a layer of envelopes that has a shape for each kind of source in it.
/* oxlint-disable no-control-regex */
"use strict";

const { Dialect } = require("shapes/dialects");
const { ENVELOPES } = require("shapes/envelopes");
const { isContinuation } = require("shapes/traces");
const { ValueClock } = require("times/keys");

const ODD = /[\0\x1b\xa0\u202f]/;
// Colours and other orders to a terminal, the NULs that copytruncate leaves, and no-break spaces.
const UNSEEN = /\x1b(?:\[[\d;?]*[A-Za-z]|\(B)|^\0+|[\xa0\u202f]/g;
const MOST_DEEP = 3;
const MOST_KINDS = 200;
const SAMPLE_LINES = 300;

const isClean = (text) => !(text.includes("\x1b") || text.includes("\0") || text.includes("\xa0") || text.includes("\u202f"));
const cleaned = (text) => (ODD.test(text) ? text.replace(UNSEEN, (found) => (found[0] > "\x7f" ? " " : "")) : text);

class Layer {
  #shapes = new Map();
  #assume;
  #habits;

  constructor(envelope, pieces, bare, assume, depth) {
    this.envelope = envelope;
    this.#assume = assume;
    this.#habits = { isInner: true, isStrict: envelope.isStrict };
    this.clock = new ValueClock(pieces.map(({ time }) => time).filter(Boolean).slice(0, SAMPLE_LINES), assume);
    this.bare = new Dialect(bare, assume, { isInner: true }); // for lines that have no envelope
    for (const [kind, own] of [...Map.groupBy(pieces, (piece) => piece.kind)].slice(0, MOST_KINDS)) {
      this.#shapes.set(kind, shapeOf(own.map(({ text }) => text), assume, depth + 1, this.#habits));
    }
  }

  // A source that the sample lacked is learned from its first line.
  inside({ kind, text }) {
    const key = this.#shapes.has(kind) || this.#shapes.size < MOST_KINDS ? kind : "";
    if (!this.#shapes.has(key)) this.#shapes.set(key, shapeOf([text], this.#assume, MOST_DEEP - 1, this.#habits));
    return this.#shapes.get(key);
  }

  get shapes() {
    return [...this.#shapes.values()];
  }
}

function shapeOf(given, assume, depth = 0, habits = undefined) {
  const lines = given.map(cleaned).filter((line) => line.trim() !== "");
  const some = lines.slice(0, 3 * SAMPLE_LINES);
  const starts = some.filter((line) => !isContinuation(line)).length;
  for (const envelope of depth < MOST_DEEP && !habits?.isStrict ? ENVELOPES : []) {
    if (!some.slice(0, 30).some(envelope.open)) continue;
    const pieces = some.map((line) => envelope.open(line));
    const found = pieces.filter(Boolean);
    if (found.length < starts * 0.6 || envelope.fits?.(found) === false) continue;
    return new Layer(envelope, found, some.filter((_, at) => !pieces[at]), assume, depth);
  }
  return new Dialect(lines, assume, habits);
}

// All of the formats in it.
const formatsOf = (shape) => (shape instanceof Layer ? shape.shapes.flatMap(formatsOf) : shape.formats);

// The readers of the times that its entries are given.
function readersOf(shape) {
  if (!(shape instanceof Layer)) return shape.formats.map(({ reader }) => reader).filter(Boolean);
  return shape.clock.reader ? [shape.clock.reader] : shape.shapes.flatMap(readersOf);
}

function nameOf(shape) {
  if (!(shape instanceof Layer)) return shape.isTimed || shape.isLevelled ? shape.formats.map(({ name }) => name).join(" and ") : "";
  const inner = [...new Set(shape.shapes.map(nameOf))].filter(Boolean).slice(0, 4).join(", ");
  return inner ? `${shape.envelope.name}, around ${inner}` : shape.envelope.name;
}

Object.assign(exports, { Layer, isClean, cleaned, shapeOf, formatsOf, readersOf, nameOf });
