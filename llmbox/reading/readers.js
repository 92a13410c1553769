// The readers of one space, such as fs. Each takes its source first.
"use strict";

const streams = require("reading/streams");

const from = (source) => ({ source: Array.isArray(source) ? source : [source] });

function tail(space, source, count = 10, options = undefined) {
  if (!Number.isInteger(count) || count < 0) throw new RangeError("tail needs a count of lines");
  const isFiltered = typeof options === "object" && options?.match; // then the lines may be anywhere
  let last = [];
  for (const line of streams.lines(`${space}.lines`, { ...from(source), last: isFiltered ? null : count }, options)) {
    if (last.push(line) > 2 * count + 1000) last = last.slice(last.length - count);
  }
  return last.slice(Math.max(0, last.length - count));
}

function data(space, path, options) {
  const known = require("reading/options").known(`${space}.data`, options, ["format", "encoding"]);
  return require("runtime/json").exactly(streams.text(`${space}.data`, { path, ...known }, known.encoding));
}

exports.readersOf = (space) => ({
  read: (path, options) => streams.text(`${space}.read`, { path }, options),
  bytes: (path) => streams.bytes(`${space}.bytes`, { path }),
  lines(source, options) {
    if (space === "fs" && options?.cursor !== undefined) return require("entries/cursors").lines(from(source), options);
    return streams.lines(`${space}.lines`, from(source), options);
  },
  rows: (source, options) => streams.rows(`${space}.rows`, from(source), options),
  grep: (pattern, source, options) => streams.grep(`${space}.grep`, from(source ?? "."), pattern, options),
  tail: (source, count, options) => tail(space, source, count, options),
  logs: (source, options) => require("entries/logs").logs(space, from(source ?? "."), options),
  patterns: (source, options) => require("patterns/patterns").patterns(space, from(source ?? "."), options),
  compare: (source, options) => require("comparing/compare").compare(space, from(source ?? "."), options),
  sql: (query, params) => require("reading/tables").sql(space, query, params),
  data: (path, options) => data(space, path, options),
});
