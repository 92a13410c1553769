// How one source writes: the formats of its lines, and whether its entries span several.
"use strict";

const { Columns, withHeader } = require("shapes/columns");
const { ofWhole } = require("shapes/fields");
const { Known, Text, UNTIMED, most } = require("shapes/formats");
const { Keyed } = require("shapes/keyed");
const { KNOWN } = require("shapes/known");
const { stated } = require("shapes/levels");
const { continues, isContinuation } = require("shapes/traces");
const { learn } = require("times/learn");

const SAMPLE_LINES = 300;
const MOST_FORMATS = 12;
const MOST_ATTEMPTS = 50; // at learning a format from one odd line
const LONGEST_ENTRY = 50; // of unindented lines, in a log whose entries plainly span lines
const STARTS_WITH_TIME = /^\W{0,2}(?:[A-Z]{4,8}\W{1,3})?(?:\d{1,4}[-/.]\w{2,3}[-/.]\d{2,4}[T :]|[A-Z][a-z]{2} +\d\d? |[IWEF]\d{4} )\d\d:\d\d:\d\d/;
const [PLAIN, OTHERS] = [KNOWN.filter((row) => row.isPlain), KNOWN.filter((row) => !row.isPlain)];

const formatOf = (row, lines, assume) => new (row.columns ? Columns : Known)(row, lines, assume);

function learned(lines, assume) {
  let sample = lines.slice(0, SAMPLE_LINES);
  let reader = learn(sample, assume);
  if (reader === null && lines.length > SAMPLE_LINES) reader = learn((sample = lines.slice(-3 * SAMPLE_LINES)), assume);
  const starts = sample.filter((line) => !isContinuation(line));
  return reader && new Text(reader, sample, PLAIN.find((row) => most(starts, (line) => row.pattern.test(line), 0.5)));
}

class Dialect {
  formats = [];
  isTimed = false; // most of its entries have a time
  isLevelled = false; // or else state a level
  spansLines = false;
  #assume;
  #attempts = 0;

  // `isInner` if the lines came in an envelope. With `isStrict`, only a stack trace joins lines.
  constructor(lines, assume, { isInner = false, isStrict = false } = {}) {
    this.#assume = assume;
    this.isStrict = isStrict;
    this.table = isInner ? null : withHeader(lines, assume);
    if (this.table) this.formats.push(this.table);
    else this.#learn(lines, isInner);
    this.#observe(lines.slice(0, 3 * SAMPLE_LINES));
  }

  #learn(lines, isInner) {
    const some = lines.slice(0, SAMPLE_LINES).filter((line) => !isContinuation(line));
    const found = [];
    let left = lines;
    const take = (test, make) => {
      const count = some.filter(test).length;
      if (count === 0 || !left.slice(0, SAMPLE_LINES).some(test)) return;
      const format = make(left.filter(test).slice(0, SAMPLE_LINES));
      left = left.filter((line) => !test(line) && !format.joins?.(line, { lines: 1, head: "", more: "" }));
      found.push({ format, count });
    };
    const keyed = (name) => (own) => new Keyed(name, own.map(ofWhole), this.#assume);
    take((line) => line[0] === "{" && ofWhole(line) !== null, keyed("JSON"));
    for (const row of OTHERS) take((line) => row.pattern.test(line), (own) => formatOf(row, own, this.#assume));
    take((line) => line[0] !== "{" && ofWhole(line) !== null && /\b(?:level|lvl|msg|time|ts|date|at|t)=/.test(line), keyed("logfmt"));
    const mayBeOwn = (line) => !isInner || /^.{0,40}\d:\d\d/.test(line);
    const text = left.some((line) => !isContinuation(line) && mayBeOwn(line)) && learned(left, this.#assume);
    // Among the lines of another format, a time in mid-line is only one that a message mentions.
    const isWeak = (isInner || found.length > 0) && text && text.reader.start > 12;
    this.formats = found.toSorted((a, b) => b.count - a.count).map(({ format }) => format);
    if (text && !isWeak) this.formats.push(text);
  }

  #observe(lines) {
    let [entries, timed, levelled, odd, followed, run, longest, open] = [0, 0, 0, 0, 0, 0, 0, null];
    for (const line of lines) {
      if (this.table?.isNoEntry(line) || open?.format.joins?.(line, open)) continue;
      const record = this.#inOwnFormat(line);
      if (record === null && isContinuation(line)) continue;
      entries++;
      if (record?.format.reader || !Number.isNaN(record?.time ?? NaN)) [timed, run] = [timed + 1, 0];
      else if (record !== null || stated(line.slice(0, 12)) !== null) levelled++;
      else if (timed > 0) [odd, followed, longest] = [odd + 1, followed + (run === 0), Math.max(longest, ++run)];
      open = record ?? open;
    }
    this.spansLines = followed >= Math.max(2, timed / 10) && timed * 4 >= odd && longest <= LONGEST_ENTRY;
    this.isTimed = timed > 0 && (timed * 2 >= entries || this.spansLines);
    this.isLevelled = levelled * 2 > entries;
    for (const { reader } of this.formats) reader?.restart();
  }

  #inOwnFormat(text) {
    const { formats } = this;
    for (let at = 0; at < formats.length; at++) {
      const record = formats[at].start(text);
      if (record !== null) return record;
    }
    return null;
  }

  // A line that another program wrote, or one of a kind that the sample lacked.
  #inNewFormat(text) {
    if (text.charCodeAt(0) <= 32 || this.formats.length >= MOST_FORMATS) return null;
    let format = null;
    const fields = text[0] === "{" || text.includes("level=") ? ofWhole(text) : null;
    const row = fields === null && OTHERS.find(({ pattern }) => pattern.test(text));
    if (fields !== null) format = new Keyed(text[0] === "{" ? "JSON" : "logfmt", [fields], this.#assume);
    else if (row) format = formatOf(row, [text], this.#assume);
    else if (STARTS_WITH_TIME.test(text) && this.#attempts++ < MOST_ATTEMPTS) format = learned([text], this.#assume);
    const record = format?.start(text) ?? null;
    if (record !== null) this.formats.splice(row || fields ? Math.max(1, this.formats.length - 1) : MOST_FORMATS, 0, format);
    return record;
  }

  // A new record, or null if the line belongs to `open`, which is this source's latest.
  start(text, open) {
    if (open !== null && open.format.joins !== undefined && open.format.joins(text, open)) return null;
    const record = this.#inOwnFormat(text) ?? this.#inNewFormat(text);
    if (record !== null) return record;
    return open !== null && continues(text, open, this) ? null : UNTIMED.start(text);
  }
}

exports.Dialect = Dialect;
