// sql(), and the handing over of a script's own rows: as a table for it, or for fs.writeRows.
"use strict";

const { call, notesOf, stream, warn } = require("runtime/bridge");
const { failure } = require("runtime/errors");
const { whole } = require("runtime/json");

const { stringify } = JSON;
const BATCH_SIZE = 1 << 18;
const SAMPLE_ROWS = 3;
const headers = new WeakMap(); // of results, so that one with no rows is still written with its columns
const usedUp = new WeakSet();

const wrongType = (message) => failure("ERR_INVALID_ARG_TYPE", message, TypeError);

function parameter(key, value) {
  if (value === undefined) throw wrongType(`sql: the parameter at ${key} is undefined. For NULL, pass null`);
  if (this[key] instanceof Date) return { $date: this[key].toISOString() };
  return typeof value === "number" && !Number.isFinite(value) ? { $number: `${value}` } : whole(value);
}

const isRow = (value) => typeof value === "object" && value !== null && !Array.isArray(value) && !(value instanceof Date);
const mayHoldRows = (value) =>
  Array.isArray(value) ? value.length === 0 || isRow(value[0]) : typeof value === "object" && Boolean(value?.[Symbol.iterator]);

// `more` is for the source, as arguments of the call that plans the query.
exports.sql = (space, text, params, more = {}) => {
  if (typeof text !== "string" || text.includes("\0")) throw wrongType(`${space}.sql: the query must be a string, with no NUL`);
  if (typeof (params ?? []) !== "object") throw wrongType(`${space}.sql: params must be an array, with a value for each ?`);
  const query = require("runtime/restored").inSql(text);
  const isByName = !Array.isArray(params ?? []);
  const values = isByName ? { ...params } : (params ?? []);
  const candidates = isByName ? Object.keys(values).filter((name) => mayHoldRows(values[name])) : [];
  const [spools, notes, all] = [{}, {}, []];
  try {
    const { parameters, logs } = call(`${space}.sqlPlan`, { ...more, candidates }, query).value;
    for (const name of parameters) {
      if (usedUp.has(values[name])) throw wrongType(`${space}.sql: $${name} is an iterator that an earlier query used up. Make it again, or use .toArray()`);
      if (typeof values[name].next === "function") usedUp.add(values[name]);
      spools[name] = call("rows.begin", {}).value;
      handOver(spools[name], values[name], `${space}.sql`);
      delete values[name];
    }
    for (const [place, order] of Object.entries(logs)) {
      spools[place] = call("rows.begin", {}).value;
      notes[place] = notesOf(() => send(spools[place], require("entries/table").lines(order)));
    }
    const results = stream(`${space}.sql`, { spools, notes }, `${query}\0${stringify(values, parameter)}`);
    for (const batch of require("reading/rows").rows(results, { onNames: (names) => headers.set(all, names) })) {
      for (const row of batch) all.push(row);
    }
  } finally {
    for (const spool of Object.values(spools)) call("rows.drop", { spool });
  }
  return all;
};

class Layout {
  dates = new Set();
  texts = new Set(); // the columns with a text such as "1.10", which a number would not give back

  count = 0;
  #caller;
  #first = [];

  constructor(names, caller) {
    this.columns = new Set(names);
    this.#caller = caller;
  }

  get first() {
    return this.#first;
  }

  line(row) {
    if (typeof row !== "object" || row === null || Array.isArray(row) || row instanceof Promise) {
      throw wrongType(`${this.#caller}: each row must be an object, as in {region, total}`);
    }
    const record = row instanceof Map ? Object.fromEntries(row) : row;
    let isPlain = true;
    if (this.count++ < SAMPLE_ROWS) this.#first.push({ ...record });
    for (const name of Object.keys(record)) {
      const value = record[name];
      this.columns.add(name);
      if (typeof value === "string" && value.endsWith("0") && /^-?\d+\.\d+$/.test(value)) this.texts.add(name);
      if (typeof value === "string" || value === null || value === undefined) continue;
      isPlain &&= typeof value === "number" || typeof value === "boolean";
      if (value instanceof Date) this.dates.add(name);
      if ((typeof value === "number" || value instanceof Date) && !Number.isFinite(+value)) {
        warn(`${this.#caller}: ${value} in the column ${stringify(name)} became an empty cell.`);
      }
    }
    return `${isPlain ? stringify(record) : stringify(record, (_, value) => whole(value))}\n`;
  }
}

// Sends lines of JSON to a spool, many at a time.
function send(spool, lines) {
  let text = "";
  for (const line of lines) {
    text += line;
    if (text.length < BATCH_SIZE) continue;
    call("rows.add", { spool }, text);
    text = "";
  }
  call("rows.add", { spool }, text);
}

function handOver(spool, rows, caller) {
  const layout = new Layout(Array.isArray(rows) && rows.length === 0 ? headers.get(rows) : [], caller);
  send(spool, Iterator.from(rows).map((row) => layout.line(row)));
  return layout;
}

// Hands rows to the host's `method`, which makes a file of them. `check` comes before they are read.
exports.asFile = (caller, method, args, rows, options, check = () => {}) => {
  const known = require("reading/options").known(caller, options, ["sheet", "encoding"]);
  if (typeof rows !== "object" || !rows?.[Symbol.iterator]) throw wrongType(`${caller}: rows must be an array or an iterator of objects`);
  check();
  const spool = call("rows.begin", {}).value;
  try {
    const layout = handOver(spool, rows, caller);
    const { count, ...rest } = layout;
    const { value } = call(method, { ...args, spool, count, ...known }, stringify(rest, (_, each) => whole(each)));
    return { count, first: layout.first, value };
  } finally {
    call("rows.drop", { spool });
  }
};

exports.writeRows = (path, rows, options) =>
  void exports.asFile("fs.writeRows", "fs.writeRows", { path }, rows, options, () => call("fs.checkRows", { path }));
