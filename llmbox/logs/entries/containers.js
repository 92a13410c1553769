// Docker's and CRI's logs, which wrap each line of a program's own log.
"use strict";

const { ofJson } = require("entries/fields");
const { Record, most, withMessage } = require("entries/formats");
const { continues } = require("entries/traces");

const CRI = /^\d{4}-\S+ (stdout|stderr) ([FP])(?: |$)/;

function unwrap(line) {
  if (line[0] !== "{") {
    const found = CRI.exec(line);
    return found && { stream: found[1], text: line.slice(found[0].length), isPartial: found[2] === "P" };
  }
  const { log, stream, attrs } = ofJson(line) ?? {};
  if (typeof log !== "string" || stream === undefined) return null;
  // Docker cuts lines at 16 KB.
  return { stream, attrs, text: log.replace(/\r?\n$/, ""), isPartial: !log.endsWith("\n") };
}

class Container {
  #last = null;

  constructor(clock, inner) {
    this.clock = clock;
    this.inner = inner;
  }

  start(line, previous) {
    const [piece, last] = [unwrap(line), this.#last];
    const time = this.clock.read(line);
    this.#last = piece;
    if (!piece) return Number.isNaN(time) ? null : withMessage(new Record(time, line), line);
    const goesOn = previous !== null && last?.stream === piece.stream;
    if (goesOn && last.isPartial && last.text.length < 1 << 22) {
      Object.assign(piece, { text: last.text + piece.text, isFirst: last.isFirst });
      if (piece.isFirst && !piece.isPartial) this.#describe(previous, piece, this.inner.start(piece.text, null));
      return null;
    }
    const own = this.inner.start(piece.text, goesOn ? previous : null);
    // With a time for every line, only a trace or an indented line need be folded.
    if (!own && goesOn && (this.inner.clock === null || continues(piece.text, previous))) return null;
    piece.isFirst = true;
    return this.#describe(new Record(time, line), piece, own);
  }

  #describe(record, { text, stream, attrs }, own) {
    const { level, message, status, fields } = own ?? withMessage(new Record(NaN, text), text);
    const named = own && this.inner.fields?.(own);
    return Object.assign(record, { level, message, status, inner: { stream, ...attrs, ...named }, fields });
  }

  fields(record) {
    return record.inner;
  }
}

// `learn` makes the format of some lines.
exports.containerFor = (clock, lines, learn) => {
  const pieces = lines.map(unwrap);
  if (clock === null || !most(pieces, Boolean)) return null;
  return new Container(clock, learn(pieces.filter(Boolean).map(({ text }) => text)));
};
