// The options of fs.logs and fs.patterns, as a test of each record.
"use strict";

const { failure } = require("runtime/errors");
const { LEVELS, named } = require("entries/levels");
const { hasTrace } = require("entries/traces");
const { tester } = require("reading/lines");
const { timeOfValue } = require("times/values");

const invalid = (message) => failure("ERR_INVALID_ARG_VALUE", message, RangeError);

function moment(name, value, assume, otherwise) {
  if (value === undefined || value === null) return otherwise;
  const time = value instanceof Date ? value.getTime() : (value.epochMilliseconds ?? timeOfValue(value, assume));
  if (Number.isNaN(time)) throw invalid(`${name} must be a Date, or a date and time such as "2026-03-02T14:05:00Z"`);
  return time;
}

// `since` is in it, and `until` is not.
exports.period = ({ since, until }, assume) => {
  const period = { since: moment("since", since, assume, -Infinity), until: moment("until", until, assume, Infinity) };
  if (period.since > period.until) throw invalid("since is later than until");
  return { ...period, isAll: period.since === -Infinity && period.until === Infinity };
};

exports.selector = ({ level, match }, { since, until, isAll }, doubts) => {
  if ((level ?? null) !== null && !named(level)) throw invalid(`level must be one of ${LEVELS.join(", ")}`);
  const wanted = (level ?? null) === null ? null : new Set(LEVELS.slice(LEVELS.indexOf(named(level))));
  const matches = (match ?? "") === "" ? null : tester(match);
  return (record) => {
    if (!isAll && !(record.time >= since && record.time < until)) {
      if (Number.isNaN(record.time) && record.text.trim()) doubts.note("untimed", record);
      return false;
    }
    if (matches !== null && !matches(record.text)) return false;
    if (wanted === null || wanted.has(record.level)) return true;
    if (record.level === null) doubts.note("unranked", record);
    else if (record.lines > 1 && record.level !== "warn" && hasTrace(record.text)) doubts.note("traced", record);
    return false;
  };
};
