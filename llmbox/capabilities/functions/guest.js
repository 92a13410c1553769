"use strict";

const { call } = require("runtime/bridge");

// JSON would turn these into null or {} without a word.
function faithful(_, value) {
  if (typeof value === "bigint") return JSON.rawJSON(String(value));
  if (typeof value === "function" || (typeof value === "number" && !Number.isFinite(value))) {
    throw new TypeError(`A host function cannot be given ${typeof value === "number" ? value : "a function"}`);
  }
  if (value instanceof Map) return Object.fromEntries(value);
  return value instanceof Set || value instanceof Iterator ? [...value] : value;
}

function invoke(name, given) {
  const args = { ...given }; // by position, without those that are undefined
  const { body } = call("host.call", { name }, JSON.stringify(args, faithful));
  return JSON.parse(body);
}

function build() {
  const members = call("host.list", {}).value.map((name) => [name, (...given) => invoke(name, given)]);
  return Object.fromEntries(members);
}

exports.lazyGlobals = { host: build };
