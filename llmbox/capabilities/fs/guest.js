"use strict";

const { call } = require("runtime/bridge");
const { failure } = require("runtime/errors");
const streams = require("reading/streams");

function contents(data) {
  if (typeof data === "string" || data instanceof Uint8Array) return data;
  const message = "The data must be a string or a Uint8Array; for an object, use JSON.stringify";
  throw failure("ERR_INVALID_ARG_TYPE", message, TypeError);
}

const from = (source) => ({ source: Array.isArray(source) ? source : [source] });

function tail(source, count = 10, options = undefined) {
  if (!Number.isInteger(count) || count < 0) throw new RangeError("tail needs a count of lines");
  const isFiltered = typeof options === "object" && options?.match; // then the lines may be anywhere
  let last = [];
  for (const line of streams.lines("fs.lines", { ...from(source), last: isFiltered ? null : count }, options)) {
    if (last.push(line) > 2 * count + 1000) last = last.slice(last.length - count);
  }
  return last.slice(Math.max(0, last.length - count));
}

// As in Node, a string stands for the encoding. Text is UTF-8 unless another is named.
const encodingOf = (options) => (typeof options === "string" ? options : options?.encoding);

// Node's flags. Those that write over part of a file are left out.
function write(path, data, options) {
  const flag = options?.flag ?? "w";
  if (/^(a|as|sa)\+?$/.test(flag)) return append(path, data, options);
  if (!/^(w|wx|xw|ax|xa)\+?$/.test(flag)) {
    const message = `The flag ${flag} is not available here. Use "w", "wx", "a" or "ax", or fs.edit`;
    throw failure("ERR_INVALID_ARG_VALUE", message, TypeError);
  }
  const text = { isText: typeof data === "string", encoding: encodingOf(options) };
  return void call("fs.write", { path, exclusive: flag.includes("x"), ...text }, contents(data));
}

function append(path, data, options) {
  const isText = typeof data === "string";
  call("fs.append", { path, isText, encoding: options?.encoding }, contents(data));
}

const fs = {
  read: (path, options) => streams.text("fs.read", { path }, options),
  bytes: (path) => streams.bytes("fs.bytes", { path }),
  lines(source, options) {
    if (options?.cursor !== undefined) return require("logs/cursors").lines(from(source), options);
    return streams.lines("fs.lines", from(source), options);
  },
  rows: (source, options) => streams.rows("fs.rows", from(source), options),
  grep: (pattern, source, options) => streams.grep("fs.grep", from(source ?? "."), pattern, options),
  tail,
  logs: (source, options) => require("logs/logs").logs("fs", from(source ?? "."), options),
  patterns: (source, options) => require("logs/patterns").patterns("fs", from(source ?? "."), options),
  sql: (query, params) => require("fs/tables").sql(query, params),
  data: (path, options) => require("fs/tables").data(path, options),
  list: (path) => call("fs.list", { path }).value,
  glob: (pattern) => call("fs.glob", { pattern }).value,
  stat(path) {
    const { value } = call("fs.stat", { path });
    return { ...value, mtime: new Date(value.mtime) };
  },
  exists: (path) => call("fs.exists", { path }).value,
  write,
  append,
  writeRows: (path, rows, options) => require("fs/tables").writeRows(path, rows, options),
  edit(path, oldText, newText, options) {
    call("fs.edit", { path, oldText, newText, encoding: options?.encoding });
  },
  mkdir: (path) => void call("fs.mkdir", { path }),
  rename: (path, to) => void call("fs.rename", { path, to }),
  remove: (path, options) => void call("fs.remove", { path, recursive: options?.recursive }),
};

exports.globals = { fs };
