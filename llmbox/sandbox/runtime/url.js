// URL and URLSearchParams. worker/urls.py does the parsing.
"use strict";

const { failure } = require("runtime/errors");
const { parseUrl } = require("runtime/frames");
const { encode, decode, concatenate } = require("runtime/memory");

const CUSTOM = Symbol.for("nodejs.util.inspect.custom");
const usv = (value) => `${value}`.toWellFormed();

const escape = (text) =>
  encodeURIComponent(text).replace(/[!'()~]|%20/g, (mark) =>
    mark === "%20" ? "+" : `%${mark.charCodeAt().toString(16).toUpperCase()}`,
  );

function unescape(text) {
  const spaced = text.replaceAll("+", " ");
  if (!spaced.includes("%")) return spaced;
  const pieces = spaced.split(/%([\da-f]{2})/i);
  return decode(concatenate(pieces.map((each, i) => (i % 2 ? Uint8Array.fromHex(each) : encode(each)))));
}

const pairsOf = (query) =>
  query.replace(/^\?/, "").split("&").filter(Boolean)
    .map((pair) => /^([^=]*)=?(.*)$/s.exec(pair).slice(1).map(unescape));

let link, reload;

class URLSearchParams {
  #pairs;
  #onChange;

  static {
    link = (params, onChange) => ((params.#onChange = onChange), params);
    reload = (params, query) => (params.#pairs = pairsOf(query));
  }

  constructor(init = "") {
    if (Object(init) !== init) this.#pairs = pairsOf(usv(init));
    else this.#pairs = (init[Symbol.iterator] ? [...init] : Object.entries(init)).map(pairOf);
  }

  get size() {
    return this.#pairs.length;
  }
  get(name) {
    return this.getAll(name)[0] ?? null;
  }
  getAll(name) {
    return this.#pairs.filter(matching(name)).map(([, value]) => value);
  }
  has(name, value) {
    return this.#pairs.some(matching(name, value));
  }
  append(name, value) {
    this.#become([...this.#pairs, pairOf([name, value])]);
  }
  delete(name, value) {
    this.#become(this.#pairs.filter((pair) => !matching(name, value)(pair)));
  }
  set(name, value) {
    const at = this.#pairs.findIndex(matching(name));
    const others = this.#pairs.filter((pair) => !matching(name)(pair));
    this.#become(others.toSpliced(at < 0 ? others.length : at, 0, pairOf([name, value])));
  }
  sort() {
    this.#become(this.#pairs.toSorted(([a], [b]) => (a > b) - (a < b)));
  }
  entries() {
    return this.#pairs.values().map((pair) => [...pair]);
  }
  keys() {
    return this.entries().map(([name]) => name);
  }
  values() {
    return this.entries().map(([, value]) => value);
  }
  forEach(callback, self) {
    for (const [name, value] of this) callback.call(self, value, name, this);
  }
  toString() {
    return this.#pairs.map((pair) => pair.map(escape).join("=")).join("&");
  }
  [Symbol.iterator]() {
    return this.entries();
  }
  [CUSTOM](_depth, _options, inspect) {
    const shown = this.#pairs.map((pair) => ` ${pair.map((each) => inspect(each)).join(" => ")}`);
    return `URLSearchParams {${shown.join(",")}${shown.length > 0 ? " " : ""}}`;
  }

  #become(pairs) {
    this.#pairs = pairs;
    this.#onChange?.(this.toString());
  }
}

function pairOf(pair) {
  if ([...pair].length !== 2) throw new TypeError("Each query pair must be [name, value]");
  return [...pair].map(usv);
}

function matching(name, value) {
  return (pair) => pair[0] === usv(name) && (value === undefined || pair[1] === usv(value));
}

const parse = (url, base) => parseUrl(usv(url), base === undefined ? null : usv(base));

function parseOrThrow(url, base) {
  const parts = parse(url, base);
  if (parts) return parts;
  throw failure("ERR_INVALID_URL", `Invalid URL: ${require("runtime/words").head(usv(url), 200)}`, TypeError);
}

class URL {
  #parts;
  #params;

  static canParse = (url, base) => parse(url, base) !== null;
  static parse = (url, base) => (URL.canParse(url, base) ? new URL(url, base) : null);

  static {
    const names = "href protocol username password host hostname port pathname search hash";
    for (const name of names.split(" ")) {
      Object.defineProperty(this.prototype, name, {
        get() {
          return this.#parts[name];
        },
        set(value) {
          this.#parts = name === "href" ? parseOrThrow(value) : parseUrl(this.href, null, name, usv(value));
          if (this.#params) reload(this.#params, this.search);
        },
      });
    }
  }

  constructor(url, base) {
    this.#parts = parseOrThrow(url, base);
  }

  get origin() {
    return this.#parts.origin;
  }
  get searchParams() {
    return (this.#params ??= link(new URLSearchParams(this.search), (query) => (this.search = query)));
  }
  toString() {
    return this.href;
  }
  toJSON() {
    return this.href;
  }
  [CUSTOM](_depth, _options, inspect) {
    return `URL ${inspect(this.#parts)}`;
  }
}

Object.assign(exports, { URL, URLSearchParams });
