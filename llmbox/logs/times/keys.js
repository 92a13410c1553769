// Finds which of the fields of some records holds their time, whatever it is called.
"use strict";

const { KEYS } = require("times/fields");
const { learn } = require("times/learn");
const { timeOfValue } = require("times/values");

// The earlier is the better. A number is taken for a time only under one of the first three.
const NAMES = [new RegExp(`^${KEYS.STRONG}$`), new RegExp(`^${KEYS.ANY}$`), /time|date|stamp|(?:_at|At|_ts|Ts)$|^(?:start|created|when)/i, /^/];
const LATER = /end|finish|expir|updat|receiv|ingest|observ|birth|due/i;
const OF_THE_ENTRY = /^(?:logged|log[_-]?(?:time|date)|event[_-]?(?:time|date)|occurred|emitted|recorded)/i; // beside a user's created_at
const ONLY_CLOCK = /^\d\d?:\d\d/;
const ONLY_DATE = /^\d+([-/.])\d+\1\d+$/;
const LONGEST = 64;

// Reads times that are given alone, in order. `reader` is null if each must speak for itself.
class ValueClock {
  #assume;

  constructor(values, assume) {
    this.#assume = assume;
    this.reader = learn(values.filter((value) => typeof value !== "object").map(String), assume);
  }

  read(value) {
    const time = typeof value === "string" && this.reader !== null ? this.reader.read(value) : NaN;
    return Number.isNaN(time) && value !== undefined ? timeOfValue(value, this.#assume) : time;
  }
}

function* paths(fields, outer = []) {
  for (const [key, value] of Object.entries(fields)) {
    yield [...outer, key];
    if (outer.length < 2 && value?.constructor === Object) yield* paths(value, [...outer, key]);
  }
}

const valueAt = (fields, path) => (path.length === 1 ? fields[path[0]] : path.reduce((inner, key) => inner?.[key], fields));

function mayBeTime(value, rank) {
  const text = typeof value === "object" ? "" : `${value}`;
  if (text.length > LONGEST || (rank > 2 && !/^\W?(?:\w{3},? )?[\w/. -]{6,20}[T :]\d\d?:\d\d/.test(text))) return false;
  return !Number.isNaN(timeOfValue(value ?? null)) || /\d\d?:\d\d:\d\d|\d[-/.]\d+[-/.]\d+/.test(text);
}

class KeyClock {
  #assume;
  #clockPath; // if the time of day is in a field of its own

  constructor(sample, assume) {
    this.#assume = assume;
    const some = sample.filter((_, at) => at < 10 || at % 20 === 0);
    const all = [...new Map(some.flatMap((fields) => [...paths(fields)]).map((path) => [path.join("\n"), path])).values()];
    const ranked = all.slice(0, 500).flatMap((path) => {
      const rank = NAMES.findIndex((name) => name.test(path.at(-1)));
      const values = some.map((fields) => valueAt(fields, path)).filter((value) => mayBeTime(value, rank));
      const [isClock, isDate] = [ONLY_CLOCK, ONLY_DATE].map((form) => typeof values[0] === "string" && form.test(values[0]));
      const cost = rank - (rank > 1 && OF_THE_ENTRY.test(path.at(-1)) ? 0.5 : 0) + 2.5 * path.length + (rank > 1 && LATER.test(path.at(-1)) ? 0.5 : 0) + (isClock ? 20 : isDate ? 10 : 0);
      return values.length >= some.length * (rank < 2 ? 0.1 : 0.6) && values.length > 0 ? [{ path, cost, isClock, isDate }] : [];
    });
    const [best] = ranked.toSorted((a, b) => a.cost - b.cost);
    const [date, clock] = [ranked.find(({ isDate }) => isDate), ranked.find(({ isClock }) => isClock)];
    const isInTwo = date && clock && best.cost > 4;
    this.path = isInTwo ? date.path : (best?.path ?? null);
    this.#clockPath = isInTwo ? clock.path : null;
    this.values = new ValueClock(this.path ? sample.map((fields) => this.#value(fields)).filter(Boolean) : [], assume);
  }

  // Whether a pattern can find the time in a line without parsing it.
  get key() {
    return this.path?.length === 1 && !this.#clockPath ? this.path[0] : null;
  }

  #value(fields) {
    const value = valueAt(fields, this.path);
    return this.#clockPath && value ? `${value} ${valueAt(fields, this.#clockPath) ?? ""}` : value;
  }

  read(fields) {
    let time = this.path === null ? NaN : this.values.read(this.#value(fields));
    if (!Number.isNaN(time)) return time;
    for (const key in fields) if (Number.isNaN(time) && NAMES[1].test(key)) time = timeOfValue(fields[key], this.#assume);
    return time;
  }
}

Object.assign(exports, { KeyClock, ValueClock });
