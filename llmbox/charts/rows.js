// Picks the named columns out of a script's rows. The host decides what their values mean.
"use strict";

const { call, print } = require("runtime/bridge");
const { failure } = require("runtime/errors");

const OPTIONS = ["x", "y", "series", "kind", "title"];
const MAX_ROWS = 5000; // as in table.py, so that an endless iterator ends
const USAGE = 'chart(rows, { x: "column", y: "column" })';

function refuse(reason) {
  throw failure("ERR_INVALID_ARG_VALUE", `chart: ${reason}`, TypeError);
}

// What JSON cannot carry goes as { is: its description }.
function cell(value) {
  if (value === null || value === undefined) return null;
  if (value instanceof Date) return value.toJSON() ?? { is: "an invalid Date" };
  if (typeof value === "number") return Number.isFinite(value) ? value : { is: `${value}` };
  if (typeof value === "object") return { is: Array.isArray(value) ? "an array" : "an object" };
  return typeof value === "function" ? { is: "a function" } : String(value);
}

function take(rows) {
  if (typeof rows?.then === "function") refuse("rows is a Promise. Await it first.");
  if (typeof rows !== "object" || !rows?.[Symbol.iterator]) {
    refuse(`rows must be an array or iterator of objects: ${USAGE}`);
  }
  const taken = [];
  for (const row of rows) {
    if (typeof row !== "object" || row === null) refuse(`rows[${taken.length}] is not an object.`);
    if (taken.push(row) > MAX_ROWS) break;
  }
  return taken;
}

exports.chart = function chart(given, options) {
  if (typeof options?.x !== "string" || typeof options.y !== "string") {
    refuse(`x and y must each name one column: ${USAGE}`);
  }
  for (const [name, value] of Object.entries(options)) {
    if (!OPTIONS.includes(name)) refuse(`${name} is no option. There are: ${OPTIONS.join(", ")}.`);
    if (typeof (value ?? "") !== "string") refuse(`${name} must be a string.`);
  }
  const { x, y, series, kind, title } = options;
  const rows = take(given);
  const columns = [x, y, series].filter((name) => typeof name === "string");
  for (const name of columns) {
    if (rows.length > 0 && !rows.some((row) => name in row)) {
      const known = Object.keys(rows[0]).slice(0, 30).join(", ");
      refuse(`no row has the column "${name}". The first has: ${known}.`);
    }
  }
  const cells = JSON.stringify(rows.map((row) => columns.map((name) => cell(row[name]))));
  const { value } = call("chart", { x, y, series, kind, title }, cells);
  if (value) print("stderr", value);
};
