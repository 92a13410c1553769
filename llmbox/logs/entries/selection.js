// The options that choose entries, as a test of each record and as ways to pass over lines.
"use strict";

const { failure } = require("runtime/errors");
const { LEVELS, named, spellings } = require("shapes/levels");
const { hasTrace } = require("shapes/traces");
const { tester } = require("reading/lines");
const { search } = require("times/search");
const { Stamp } = require("times/stamp");
const { timeOfValue } = require("times/values");

const MARGIN = 60_000; // the lines of one entry may have times of their own, but none so far apart
const FURTHEST_ZONE = 14 * 3_600_000;

const invalid = (message) => failure("ERR_INVALID_ARG_VALUE", message, RangeError);

function moment(name, value, assume, otherwise) {
  if (value === undefined || value === null) return otherwise;
  const time = value instanceof Date ? value.getTime() : (value.epochMilliseconds ?? timeOfValue(value, assume));
  if (Number.isNaN(time)) throw invalid(`${name} must be a Date, or a date and time such as "2026-03-02T14:05:00Z"`);
  return time;
}

// A time with no zone is read in the same one as the logs' own.
function isWallTime(value) {
  const stamp = new Stamp();
  return typeof value === "string" && search(stamp, value, 0) && !stamp.suffix.hasZone;
}

// `since` is in it, and `until` is not.
class Selection {
  constructor({ since, until, level, match }, assume) {
    this.since = moment("since", since, assume, -Infinity);
    this.until = moment("until", until, assume, Infinity);
    if (this.since > this.until) throw invalid("since is later than until");
    if ((level ?? null) !== null && !named(level)) throw invalid(`level must be one of ${LEVELS.join(", ")}`);
    this.hasWindow = this.since > -Infinity || this.until < Infinity;
    this.hasInstants = [since, until].some((each) => (each ?? null) !== null && !isWallTime(each));
    // The soonest that a wanted entry can really have been written, in whichever zone.
    this.earliest = this.since - (this.since > -Infinity && isWallTime(since) && !assume.zone ? FURTHEST_ZONE : 0);
    this.lower = (level ?? null) === null ? null : LEVELS.slice(0, LEVELS.indexOf(named(level)));
    this.match = (match ?? "") === "" ? null : match;
    this.matches = this.match === null ? null : tester(match);
  }

  get isAll() {
    return !this.hasWindow && this.lower === null && this.match === null;
  }

  // Tells `doubts` of those that it leaves out, and perhaps should not.
  keeps(record, doubts) {
    if (this.matches !== null && !this.matches(record.text)) return false;
    if (record.format.spansLines) record.describe();
    if (this.hasWindow && !(record.time >= this.since && record.time < this.until)) {
      if (Number.isNaN(record.time) && record.text.trim() && this.#hasLevel(record)) doubts?.note("untimed", record);
      return false;
    }
    if (this.#hasLevel(record)) return true;
    if (record.lines > 1 && record.level !== "warn" && hasTrace(record.more)) doubts?.note("traced", record);
    return false;
  }

  #hasLevel(record) {
    return this.lower === null || (record.describe().level !== null && !this.lower.includes(record.level));
  }

  // The source of a pattern for a line that surely starts an entry of too low a level, or null.
  tooLow({ withLevel }) {
    return this.lower?.length > 0 && withLevel ? withLevel(spellings(this.lower).join("|")) : null;
  }

  // A test of the line at a place in a text: whether it surely starts an entry that is not wanted.
  passer(format) {
    const { before, reader } = format;
    const low = this.tooLow(format) && new RegExp(this.tooLow(format), "y");
    const upToTime = before ? new RegExp(before, "y") : null;
    const isTimed = this.hasWindow && before !== undefined && reader !== null;
    const [from, to] = [this.since - MARGIN, this.until + MARGIN];
    const isLow = (text, at, end) => ((low.lastIndex = at), low.test(text) && low.lastIndex <= end);
    const isOutside = (text, at, end) => {
      if (upToTime !== null && !((upToTime.lastIndex = at), upToTime.test(text) && upToTime.lastIndex < end)) return false;
      const time = reader.peek(text, upToTime === null ? at : upToTime.lastIndex);
      return time < from || time > to;
    };
    if (low !== null && isTimed) return (text, at, end) => isOutside(text, at, end) || isLow(text, at, end);
    return low !== null ? isLow : isTimed ? isOutside : null;
  }
}

Object.assign(exports, { Selection, invalid });
