"use strict";

const { call } = require("runtime/bridge");
const { failure } = require("runtime/errors");
const { readersOf } = require("reading/readers");

function contents(data) {
  if (typeof data === "string" || data instanceof Uint8Array) return data;
  const message = "The data must be a string or a Uint8Array; for an object, use JSON.stringify";
  throw failure("ERR_INVALID_ARG_TYPE", message, TypeError);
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
  ...readersOf("fs"),
  list: (path) => call("fs.list", { path }).value,
  glob: (pattern) => call("fs.glob", { pattern }).value,
  stat(path) {
    const { value } = call("fs.stat", { path });
    return { ...value, mtime: new Date(value.mtime) };
  },
  exists: (path) => call("fs.exists", { path }).value,
  write,
  append,
  writeRows: (path, rows, options) => require("reading/tables").writeRows(path, rows, options),
  edit(path, oldText, newText, options) {
    call("fs.edit", { path, oldText, newText, encoding: options?.encoding });
  },
  mkdir: (path) => void call("fs.mkdir", { path }),
  rename: (path, to) => void call("fs.rename", { path, to }),
  remove: (path, options) => void call("fs.remove", { path, recursive: options?.recursive }),
};

exports.globals = { fs };
