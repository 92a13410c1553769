// Finds an entry's own time among the fields of a line of JSON or logfmt, without parsing the rest.
"use strict";

const { SUFFIX } = require("times/suffix");
const { timeOfValue } = require("times/values");

const { raw } = String;

// The first of these that holds a time is the entry's. A weak one counts only if none does.
const TIME = "[Tt]ime(?:_?[Ss]tamp)?|TIME(?:STAMP)?|ts|TS";
const STRONG = `(?:[@_]?(?:${TIME})|@t|asctime|__REALTIME_TIMESTAMP)`;
const WEAK = [
  raw`[tT]|[Dd]ate(?:_?[Tt]ime)?|instant|epoch|(?:event|log)_?[Tt]ime(?:stamp)?`,
  raw`(?:time|timestamp|ts)_?(?:[mun]s|[Mm]illis|[Uu]nix(?:_?[Nn]ano)?|local|iso8601|utc)`,
].join("|");
const IS_STRONG = new RegExp(`^${STRONG}$`);
const KEY = `(?:${STRONG}|${WEAK})`;

const STRING = raw`"[^"\\]*(?:\\.[^"\\]*)*"`;
const FLAT_OBJECT = raw`\{[^{}]*(?:\{[^{}]*\}\s*)?\}`;
// Each passes over strings whole, and stops at the next thing that matters.
const JSON_STEP = new RegExp(
  raw`[^"{}]*(?:(?!"${KEY}"\s*:)${STRING}[^"{}]*){0,200}` +
    raw`(?:"(${KEY})"\s*:\s*(${STRING}|[\d.eE+]+|${FLAT_OBJECT}|)|[{}]|${STRING})`,
  "y",
);
// Its last string may lack a closing quote, or a line that was cut short would take quadratic time.
const LOGFMT_STEP = new RegExp(
  raw`(?<![^\s,])(${KEY})=(${STRING}|\d[\d/-]+ \d\d?:[\d:.,]*\d${SUFFIX}|[^\s"]*)|${STRING}?`,
  "g",
);
const ONLY_CLOCK = /^\d\d?:\d\d/;
const DATE_AND_CLOCK = /\d[-/.]\d+[-/.]\d+.{1,3}\d:\d\d/;

function decode(source) {
  if (source[0] === '"' && !source.includes("\\")) return source.slice(1, -1);
  if (source[0] !== '"' && source[0] !== "{") return source;
  try {
    return JSON.parse(source);
  } catch {
    return "";
  }
}

// One is used again for every line. Its methods say whether the line has a time of its own.
class TimeField {
  time = NaN; // still NaN if that time is ambiguous or impossible
  value = "";
  start = 0;
  end = 0;
  #found = false;
  #date = "";
  #clock = "";

  // Only keys at the top level of the object at `from` count.
  inJson(line, from, assume) {
    this.#begin();
    JSON_STEP.lastIndex = from + 1;
    for (let depth = 1, step; depth > 0 && (step = JSON_STEP.exec(line)); ) {
      const end = JSON_STEP.lastIndex;
      if (step[1] !== undefined) {
        if (depth === 1 && this.#offer(step[1], step[2], end, assume)) break;
      } else if (line[end - 1] === "{") depth++;
      else if (line[end - 1] === "}") depth--;
    }
    return this.#finish(assume);
  }

  inLogfmt(line, assume) {
    this.#begin();
    LOGFMT_STEP.lastIndex = 0;
    for (let step; (step = LOGFMT_STEP.exec(line)); ) {
      if (step[1] && this.#offer(step[1], step[2], LOGFMT_STEP.lastIndex, assume)) break;
    }
    return this.#finish(assume);
  }

  #begin() {
    this.#found = false;
    this.#date = this.#clock = "";
  }

  // Says whether the search is over.
  #offer(key, source, end, assume) {
    const value = decode(source);
    const time = timeOfValue(value, assume);
    const text = typeof value === "string" ? value : "";
    if (Number.isNaN(time) && !DATE_AND_CLOCK.test(text)) {
      if (ONLY_CLOCK.test(text)) this.#clock ||= text;
      return false;
    }
    const isDate = text.length === 10 && (text[4] === "-" || text[4] === "/");
    const isStrong = !isDate && IS_STRONG.test(key);
    if (!isStrong && this.#found && (isDate || !this.#date)) return false;
    const quote = source[0] === '"' ? 1 : 0;
    this.#found = true;
    this.#date = isDate ? text : "";
    this.time = time;
    this.value = value;
    this.start = end - source.length + quote;
    this.end = end - quote;
    return isStrong;
  }

  // Joins date=2026-03-02 time=09:00:04.
  #finish(assume) {
    if (this.#date && this.#clock) {
      this.value = `${this.#date} ${this.#clock}`;
      this.time = timeOfValue(this.value, assume);
    }
    return this.#found;
  }
}

exports.KEYS = { STRONG, ANY: KEY };
exports.TimeField = TimeField;
