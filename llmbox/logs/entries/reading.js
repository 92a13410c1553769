// One call's reading of some logs into records.
"use strict";

const { Doubts, sayGuesses } = require("entries/doubts");
const { withFloors } = require("entries/lookahead");
const { Selection, invalid } = require("entries/selection");
const { renamed, survey } = require("entries/survey");
const { literals } = require("reading/literals");
const { texts } = require("reading/lines");
const { stream, warn } = require("runtime/bridge");
const { Dialect } = require("shapes/dialects");
const { isClean } = require("shapes/layers");

const GAP = 13; // starts a line that counts those that the reader left out: see logs/jobs.py

// A substring keeps its whole text alive, which is a waste where most lines are passed over.
const copied = (text, start, end) => ` ${text.substring(start, end)}`.slice(1);

class Rotated extends Error {}

// Gives the lines of one file to its parser, except those that `passes` shows are not wanted.
class Feeder {
  #held = null; // the text that has the last line, if that was passed over
  #from = 0;
  #to = 0;

  constructor(parser, passes, line) {
    Object.assign(this, { parser, passes, line });
  }

  add(whole, ends, first) {
    const { parser, passes } = this;
    const clean = isClean(whole);
    let { line } = this;
    for (let index = first, at = first ? ends[first - 1] + 1 : 0; index < ends.length; at = ends[index++] + 1) {
      const end = ends[index];
      line++;
      if (passes !== null && passes(whole, at, end)) {
        this.#held = whole;
        this.#from = at;
        this.#to = end;
        continue;
      }
      // This line may belong to the entry that was passed over, or need its time.
      if (this.#held !== null) parser.add(copied(this.#held, this.#from, this.#to), line - 1);
      this.#held = null;
      if (at < end && whole.charCodeAt(at) === GAP) line += Number(whole.substring(at + 1, end)) - 1;
      else parser.add(passes === null ? whole.substring(at, end) : copied(whole, at, end), line, clean);
    }
    this.line = line;
  }
}

class Reading {
  doubts = new Doubts();
  #files = null;
  #templates = null;

  // `space` is fs or stdin, and `args` names the source. `selections` are all that entries are tested by.
  constructor(space, args, options, selections = [new Selection(options, options)]) {
    if (!["dmy", "mdy", undefined].includes(options.dates)) throw invalid('dates must be "dmy" or "mdy"');
    const { extract } = options;
    if (extract !== undefined && !(extract instanceof RegExp && /\(\?<[^=!]/.test(extract.source))) {
      throw invalid("extract must be a RegExp with named groups, as in /took (?<ms>\\d+) ms/");
    }
    this.extract = extract && new RegExp(extract, extract.flags.replace(/[gy]/g, ""));
    Object.assign(this, { space, args, options, selections, earliest: selections[0].earliest });
  }

  get files() {
    if (this.#files === null) {
      this.#files = survey(this.space, this.args, this.options, this.earliest);
      for (const file of this.#files) file.reading = this;
      if (!this.isQuiet) sayGuesses(this.#files, this.options, this.selections);
    }
    return this.#files;
  }

  // The pattern that fs.patterns would give a record. Finding that takes a reading of its own.
  patternOf(record) {
    this.#templates ??= require("patterns/patterns").templates(this);
    return this.#templates(record);
  }

  // Yields arrays of the records that `selection` keeps, in the file's order. With `atOnce`, its
  // text is taken whole, which frees its place among the open calls. With `room`, an array may have
  // a `floor`: see lookahead.js.
  *records(file, selection = this.selections[0], how = {}) {
    try {
      yield* this.#records(file, selection, how);
    } catch (error) {
      if (!(error instanceof Rotated || error.code === "ENOENT")) throw error;
      const path = renamed(this.space, this.args, file, this.options.encoding);
      if (path) yield* this.#records(Object.assign(file, { path }), selection, how);
      else warn(`${file.short} was rotated away while the logs were being read, so its entries are missing. Name its rotations too.`);
    }
  }

  *#records(file, selection, { atOnce, room }) {
    const parser = file.parser((record) => this.doubts.note("split", { file, line: record.line }));
    if (file.feed?.start > 0) file.passStart();
    const [format] = file.shape instanceof Dialect && file.shape.isTimed ? file.shape.formats : [];
    const feeder = new Feeder(parser, format && !format.joins ? selection.passer(format) : null, file.feed?.start ?? 0);
    const sieve = selection.match !== null && format?.sure ? { ...literals(selection.match), starts: format.sure } : {};
    if (!sieve.needles?.[0] && format && !format.joins) sieve.unwanted = selection.tooLow(format); // on the other core
    let all = file.feed?.texts() ?? texts(stream(`${this.space}.logLines`, { path: file.path, encoding: this.options.encoding, ...sieve }));
    if (atOnce) all = [...all];
    else if (room && selection.isAll && format?.reader && format.before !== undefined) all = withFloors(all, format, room);
    const kept = (records) => {
      for (let at = 0; at < records.length; at++) records[at].file = file;
      return selection.isAll ? records : records.filter((record) => selection.keeps(record, this.doubts));
    };
    for (const [whole, ends, from, floor = -Infinity] of all) {
      if (feeder.line === 0 && !file.feed && !whole.startsWith(file.firstLine)) throw new Rotated();
      feeder.add(whole, ends, from);
      yield Object.assign(kept(parser.take()), { floor: Math.min(floor, parser.waitingKey ?? -Infinity) });
    }
    if (feeder.line === 0 && !file.feed && file.firstLine !== "") throw new Rotated();
    yield kept(parser.finish());
  }
}

exports.Reading = Reading;
exports.OPTIONS = ["since", "until", "level", "match", "extract", "year", "zone", "dates", "encoding"];
