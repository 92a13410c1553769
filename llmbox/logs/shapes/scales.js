// Levels that are written as numbers. 40 is a warning to pino and an error to Python.
"use strict";

const { LEVELS, ofPriority } = require("shapes/levels");

// `starts` are the lowest numbers of debug, info, warn, error and fatal.
const rising = (starts) => (number) => LEVELS[starts.findLastIndex((start) => number >= start) + 1];

// `keys` are those that show the scale. `usual` are its numbers for info, then for debug.
const SCALES = [
  { name: "OpenTelemetry's", level: rising([5, 9, 13, 17, 21]), most: 24, usual: [9], keys: /^severity_?number$/i },
  { name: "syslog's", level: ofPriority, most: 7, usual: [6, 5, 7, 3, 4], keys: /^(?:PRIORITY|short_message|facility|syslog.*)$/ },
  { name: "Python's", level: rising([10, 20, 30, 40, 50]), most: 50, usual: [20, 10], keys: /^(?:levelno|funcName|lineno|asctime|pathname|exc_info)$/ },
  { name: "pino's", level: rising([20, 30, 40, 50, 60]), most: 60, usual: [30, 40, 50, 60], keys: /^(?:v|hostname|msg)$/ },
  { name: "Monolog's", level: rising([100, 200, 300, 400, 500]), most: 600, usual: [200, 100, 300, 400], keys: /^channel$/ },
  { name: "log4j's", level: rising([10_000, 20_000, 30_000, 40_000, 50_000]), most: 50_000, usual: [20_000, 10_000], keys: /^level_value$/ },
  { name: ".NET's", level: rising([1, 2, 3, 4, 5]), most: 5, usual: [2, 1], keys: /^(?:LogLevel|EventId)$/ },
  { name: "slog's", level: rising([-4, 0, 4, 8, 12]), most: 12, usual: [0, -4, 8], keys: /^$/ },
];

// Gives the scale, and whether the file shows it beyond doubt.
exports.scaleOf = (numbers, keys) => {
  const counts = [...Map.groupBy(numbers, Number)].toSorted((a, b) => b[1].length - a[1].length);
  const [commonest, largest] = [counts[0][0], Math.max(...numbers)];
  const fitting = SCALES.filter(({ most }) => largest <= most && (most <= 24 || largest >= most / 6));
  const shown = fitting.find((scale) => keys.some((key) => scale.keys.test(key)));
  const scale = shown ?? fitting.find(({ usual }) => usual.includes(commonest)) ?? fitting[0] ?? SCALES[5];
  return { ...scale, isSure: Boolean(shown) || fitting.length === 1 };
};
