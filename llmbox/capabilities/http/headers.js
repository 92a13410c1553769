"use strict";

const { failure } = require("runtime/errors");

const invalid = (code, message) => failure(code, message, TypeError);

exports.QUERY_ADVICE = "A query goes in the URL: `${url}?${new URLSearchParams(params)}`";

function key(name) {
  if (/^[\w!#$%&'*+.^`|~-]+$/.test(name)) return `${name}`.toLowerCase();
  throw invalid("ERR_INVALID_HTTP_TOKEN", `${JSON.stringify(name)} is not a valid header name`);
}

const isPlain = (value) => Object(value) !== value || value instanceof require("runtime/url").URL;

function text(name, value) {
  if (!(Array.isArray(value) ? value.every(isPlain) : isPlain(value))) {
    const message = `The header ${JSON.stringify(name)} must be a string, and not an object. ${exports.QUERY_ADVICE}`;
    throw invalid("ERR_INVALID_ARG_TYPE", message);
  }
  const trimmed = `${value}`.replace(/^[ \t]+|[ \t]+$/g, "");
  if (!/[\n\r]/.test(trimmed)) return trimmed;
  throw invalid("ERR_INVALID_CHAR", `The ${name} header has a line break`);
}

exports.Headers = class Headers {
  #values = new Map();

  constructor(init) {
    const pairs = init?.[Symbol.iterator] ? init : Object.entries(init ?? {});
    for (const [name, value] of pairs) this.append(name, value);
  }

  get(name) {
    return this.#values.get(key(name))?.join(", ") ?? null;
  }
  getSetCookie() {
    return [...(this.#values.get("set-cookie") ?? [])];
  }
  has(name) {
    return this.#values.has(key(name));
  }
  set(name, value) {
    this.#values.set(key(name), [text(name, value)]);
  }
  append(name, value) {
    this.#values.set(key(name), [...(this.#values.get(key(name)) ?? []), text(name, value)]);
  }
  delete(name) {
    this.#values.delete(key(name));
  }
  keys() {
    return [...this.#values.keys()].toSorted().values();
  }
  values() {
    return this.keys().map((name) => this.get(name));
  }
  entries() {
    return this.keys().map((name) => [name, this.get(name)]);
  }
  forEach(callback, self) {
    for (const [name, value] of this) callback.call(self, value, name, this);
  }
  [Symbol.iterator]() {
    return this.entries();
  }
  [Symbol.for("nodejs.util.inspect.custom")](_depth, _options, inspect) {
    return `Headers ${inspect(Object.fromEntries(this))}`;
  }
};
