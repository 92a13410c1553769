// fs.patterns: many entries as a page of templates.
"use strict";

const { Entry } = require("entries/entry");
const { OPTIONS, Reading } = require("entries/reading");
const { Sides, each } = require("entries/sides");
const { Miner } = require("patterns/miner");
const { known } = require("reading/options");
const { warn } = require("runtime/bridge");
const { isError } = require("shapes/levels");

const INSPECT = Symbol.for("nodejs.util.inspect.custom");
const WIDTH = 140;
const [MOST_SHOWN, MOST_RARE_ERRORS] = [100, 50];

const clipped = (text, width = WIDTH) => (text.length > width ? `${require("runtime/words").head(text, width)}…` : text);

// A pattern within a sentence, where pairs with no value say nothing.
const quoted = (pattern, width) => `"${clipped(pattern.replace(/ [\w.]+=<\*>(?= |$)/g, ""), width)}"`;

// Its time, in a form that `since` takes, and its place, in one that can be cited.
const whenAndWhere = ({ time, path, line }) => `${time ? `${time.toISOString().slice(0, 19)}Z ` : ""}${path}:${line}`;

class Pattern {
  #change;

  // `shift` is from comparing/shifts.js, if there is a baseline.
  constructor({ pattern, count, before, first, last }, shift) {
    Object.assign(this, { pattern, count, level: first.level, first: new Entry(first, pattern), last: new Entry(last, pattern) });
    if (shift) Object.assign(this, { before, change: shift.change });
    this.#change = shift ? ` (${before === 0 ? "new" : shift.rates})` : "";
  }

  [INSPECT]() {
    return `${this.count}×${this.#change} ${this.level ?? "-"}: ${clipped(this.pattern)} | first ${whenAndWhere(this.first)}`;
  }
}

// Printed, a long list keeps its errors, however rare.
function inspectList() {
  if (this.length <= MOST_SHOWN) return [...this];
  const late = this.slice(MOST_SHOWN - MOST_RARE_ERRORS).filter((pattern) => isError(pattern.level));
  const errors = new Set(late.length > MOST_RARE_ERRORS ? [...late.slice(0, 25), ...late.slice(-24)] : late);
  const shown = this.filter((pattern, at) => errors.has(pattern) || at < MOST_SHOWN - 1 - errors.size);
  const left = `... ${this.length - shown.length} more, of which ${late.length - errors.size} are errors`;
  return [...shown, { [INSPECT]: () => left }];
}

exports.patterns = (space, args, given) => {
  const sides = new Sides(space, args, known(`${space}.patterns`, given, [...OPTIONS, "baseline"]));
  const miner = new Miner();
  sides.read((record, isNow, isBefore) => miner.add(record, isNow, isBefore));
  const groups = miner.finish();
  if (sides.hasBaseline && groups.length > 0 && sides.baseline.count === 0) warn("no entry is in the baseline, so every pattern seems new.");
  const patterns = sides.hasBaseline
    ? require("comparing/shifts").shifts(groups, sides).map((shift) => new Pattern(shift.group, shift))
    : groups.toSorted((a, b) => b.count - a.count).map((group) => new Pattern(group));
  return Object.defineProperty(patterns, INSPECT, { value: inspectList });
};

// Gives a function from each record of a reading to its pattern.
exports.templates = ({ space, args, options }) => {
  const [reading, miner] = [new Reading(space, args, { ...options, cursor: undefined }), new Miner()];
  reading.isQuiet = true;
  each(reading, undefined, (record) => miner.add(record, true, false));
  miner.finish(true);
  return (record) => miner.patternOf(record);
};

Object.assign(exports, { INSPECT, clipped, quoted, whenAndWhere });
