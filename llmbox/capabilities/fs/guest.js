"use strict";

const { call, stream } = require("runtime/bridge");

const encodingOf = (options) => (typeof options === "string" ? options : options?.encoding);

function contents(data) {
  if (typeof data === "string" || data instanceof Uint8Array) return data;
  const message = "The data must be a string or a Uint8Array; for an object, use JSON.stringify";
  throw Object.assign(new TypeError(message), { code: "ERR_INVALID_ARG_TYPE" });
}

const fs = {
  read(path, options) {
    let text = "";
    for (const { body } of stream("fs.read", { path, encoding: encodingOf(options) })) text += body;
    return text;
  },
  list: (path) => call("fs.list", { path }).value,
  glob: (pattern) => call("fs.glob", { pattern }).value,
  stat(path) {
    const { value } = call("fs.stat", { path });
    return { ...value, mtime: new Date(value.mtime) };
  },
  exists: (path) => call("fs.exists", { path }).value,
  write: (path, data) => void call("fs.write", { path }, contents(data)),
};

exports.globals = { fs };
