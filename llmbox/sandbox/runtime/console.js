"use strict";

const { print } = require("runtime/bridge");

const inspect = (value, options) => require("runtime/inspect").inspect(value, options);
let room = 0; // for the next value
let isRoomShared = false; // by all that the script prints
const show = (value) => (typeof value === "string" ? value : require("runtime/inspect").fitted(value, room));
const asNumber = (parse) => (value) => inspect(typeof value === "bigint" ? value : parse(value));

const DIRECTIVES = {
  s: (value) => (typeof value === "string" ? value : inspect(value, { depth: 0 })),
  d: asNumber(Number),
  i: asNumber(parseInt),
  f: asNumber(parseFloat),
  j: (value) => JSON.stringify(value),
  o: (value) => inspect(value, { depth: 4 }),
  O: (value) => inspect(value),
  c: () => "",
};

function format(...values) {
  if (values.length < 2 || typeof values[0] !== "string") return values.map(show).join(" ");
  const filled = values.shift().replace(/%([sdifjoOc%])/g, (directive, letter) => {
    if (letter === "%") return "%";
    return values.length > 0 ? DIRECTIVES[letter](values.shift()) : directive;
  });
  return [filled, ...values.map(show)].join(" ");
}

let indent = "";
const counts = new Map();
const startTimes = new Map();

const printer = (stream) => (...values) => {
  const text = format(...values);
  if (isRoomShared) room -= text.length + 1;
  print(stream, `${indent ? text.replace(/^/gm, indent) : text}\n`);
};
const log = printer("stdout");
const error = printer("stderr");

function group(...label) {
  if (label.length > 0) log(...label);
  indent += "  ";
}

function timeLog(label = "default", ...values) {
  if (startTimes.has(label)) log(`${label}: ${Date.now() - startTimes.get(label)}ms`, ...values);
}

const console = {
  log,
  info: log,
  debug: log,
  warn: error,
  error,
  trace: error,
  dir: (value, options) => log(options === undefined && typeof value === "object" ? value : inspect(value, options)),
  table(rows, columns) {
    const tabular = typeof rows === "object" && rows !== null;
    log(tabular ? require("runtime/table").table(rows, columns) : rows);
  },
  assert(condition, ...values) {
    if (!condition) error(`Assertion failed${values.length > 0 ? `: ${format(...values)}` : ""}`);
  },
  group,
  groupCollapsed: group,
  groupEnd: () => void (indent = indent.slice(2)),
  count(label = "default") {
    counts.set(label, (counts.get(label) ?? 0) + 1);
    log(`${label}: ${counts.get(label)}`);
  },
  countReset: (label = "default") => void counts.delete(label),
  time: (label = "default") => void startTimes.set(label, Date.now()),
  timeLog,
  timeEnd(label = "default") {
    timeLog(label);
    startTimes.delete(label);
  },
};

// A model sees only so many characters. For a person there is no limit, but one for each value.
exports.setRoom = (limit) => void ([room, isRoomShared] = [limit ?? 1_000_000, limit !== null]);
exports.globals = { console };
