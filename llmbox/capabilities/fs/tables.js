// fs.sql, fs.data and fs.writeRows.
"use strict";

const { call, stream, warn } = require("runtime/bridge");
const { failure } = require("runtime/errors");

const { rawJSON, stringify } = JSON;
const BATCH_SIZE = 1 << 18;
const headers = new WeakMap(); // of results, so that one with no rows is still written with its columns

const wrongType = (message) => failure("ERR_INVALID_ARG_TYPE", message, TypeError);

// What JSON.stringify would refuse, or turn into {}.
function whole(value) {
  if (typeof value === "bigint") return rawJSON(`${value}`);
  if (value instanceof Map) return Object.fromEntries(value);
  return value instanceof Set ? [...value] : value;
}

function parameter(key, value) {
  if (value === undefined) throw wrongType(`fs.sql: the parameter at ${key} is undefined. For NULL, pass null`);
  if (this[key] instanceof Date) return { $date: this[key].toISOString() };
  return typeof value === "number" && !Number.isFinite(value) ? { $number: `${value}` } : whole(value);
}

exports.sql = (query, params) => {
  if (typeof query !== "string" || query.includes("\0")) throw wrongType("fs.sql: the query must be a string, with no NUL");
  if (typeof (params ?? []) !== "object") throw wrongType("fs.sql: params must be an array, with a value for each ?");
  const all = [];
  const results = stream("fs.sql", {}, `${require("runtime/restored").inSql(query)}\0${stringify(params ?? [], parameter)}`);
  for (const batch of require("reading/rows").rows(results, (names) => headers.set(all, names))) {
    for (const row of batch) all.push(row);
  }
  return all;
};

exports.data = (path, options) => {
  let text = "";
  const known = require("reading/options").known("fs.data", options, ["format", "encoding"]);
  for (const { body } of stream("fs.data", { path, ...known })) text += body;
  return require("reading/records").exactly(text);
};

class Layout {
  dates = new Set();
  texts = new Set(); // the columns with a text such as "1.10", which a number would not give back

  constructor(names) {
    this.columns = new Set(names);
  }

  line(row) {
    if (typeof row !== "object" || row === null || Array.isArray(row) || row instanceof Promise) {
      throw wrongType("fs.writeRows: each row must be an object, as in {region, total}");
    }
    const record = row instanceof Map ? Object.fromEntries(row) : row;
    let isPlain = true;
    for (const name of Object.keys(record)) {
      const value = record[name];
      this.columns.add(name);
      if (typeof value === "string" && value.endsWith("0") && /^-?\d+\.\d+$/.test(value)) this.texts.add(name);
      if (typeof value === "string" || value === null || value === undefined) continue;
      isPlain &&= typeof value === "number" || typeof value === "boolean";
      if (value instanceof Date) this.dates.add(name);
      if ((typeof value === "number" || value instanceof Date) && !Number.isFinite(+value)) {
        warn(`fs.writeRows: ${value} in the column ${stringify(name)} was written as an empty cell.`);
      }
    }
    return `${isPlain ? stringify(record) : stringify(record, (_, value) => whole(value))}\n`;
  }
}

exports.writeRows = (path, rows, options) => {
  const known = require("reading/options").known("fs.writeRows", options, ["sheet", "encoding"]);
  if (typeof rows !== "object" || !rows?.[Symbol.iterator]) throw wrongType("fs.writeRows: rows must be an array or an iterator of objects");
  const spool = call("fs.beginRows", { path }).value;
  const layout = new Layout(Array.isArray(rows) && rows.length === 0 ? headers.get(rows) : []);
  let [text, count] = ["", 0];
  try {
    for (const row of rows) {
      text += layout.line(row);
      count++;
      if (text.length < BATCH_SIZE) continue;
      call("fs.addRows", { spool }, text);
      text = "";
    }
    call("fs.addRows", { spool }, text);
    call("fs.writeRows", { path, spool, count, ...known }, stringify(layout, (_, value) => whole(value)));
  } finally {
    call("fs.endRows", { spool });
  }
};
