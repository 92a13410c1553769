// A log as a table for SQL: lines of JSON, with only the columns that a query uses.
"use strict";

const { fieldsOf } = require("entries/entry");
const { inOrder } = require("entries/logs");
const { OPTIONS, Reading } = require("entries/reading");
const { known } = require("reading/options");
const { warn } = require("runtime/bridge");
const { stringify } = require("runtime/json").exactOnes;
const { valueOfPair } = require("shapes/fields");
const { LEVELS } = require("shapes/levels");

const quote = JSON.stringify;
const GLANCE = 500; // entries
const second = { start: NaN, text: "" };
const THOUSANDTHS = Array.from({ length: 1000 }, (_, count) => `${`${1000 + count}`.slice(1)}Z"`);
const LEVEL_CELLS = new Map([null, ...LEVELS].map((level) => [level, quote(level)]));

function isoOf(time) {
  if (!(time >= second.start && time < second.start + 1000)) {
    if (Number.isNaN(time)) return "null";
    second.start = Math.floor(time / 1000) * 1000;
    second.text = quote(new Date(second.start)).slice(0, -5);
  }
  return second.text + THOUSANDTHS[(time - second.start) | 0];
}

const COLUMNS = {
  time: ({ time }) => isoOf(time),
  level: (record) => LEVEL_CELLS.get(record.describe().level),
  message: (record) => quote(record.describe().message),
  text: ({ text }) => quote(text),
  path: ({ file }) => quote(file.path),
  line: ({ line }) => `${line}`,
  pattern: (record) => quote(record.file.reading.patternOf(record)),
};

const NAMESAKES = new Map([
  ["path", "the entry's file"],
  ["line", "the entry's line in its file"],
  ["text", "the whole entry"],
  ["pattern", "the message's pattern"],
]);

// The wanted fields of each record, as pairs of JSON that each start with a comma.
class Pairs {
  #wanted; // in lower case, or null for all
  #mentioned;
  #aliases;
  #starts = new Map(); // of each field's pair, or "" if it is not wanted
  #quick = null; // once each wanted name is known to be a key: its start in a message, and in JSON
  #count = 0;

  constructor(names, mentioned, aliases) {
    this.#wanted = names && new Set(names.filter((name) => !Object.hasOwn(COLUMNS, name)));
    this.#mentioned = mentioned;
    this.#aliases = aliases;
  }

  get isAnyWanted() {
    return this.#wanted?.size !== 0;
  }

  of(record) {
    if (++this.#count === GLANCE && this.#wanted !== null) this.#settle();
    if (!this.isAnyWanted) return "";
    return (this.#quick !== null && this.#ofMessage(record.describe())) || this.ofFields(fieldsOf(record));
  }

  #settle() {
    const met = new Set(this.#starts.keys().map((key) => key.toLowerCase()));
    for (const alias of this.#aliases) if (!met.has(alias)) this.#wanted.delete(alias);
    const quick = [...this.#starts].filter(([, start]) => start !== "").map(([key, start]) => ({ inMessage: `${key}=`, start }));
    if (quick.length === this.#wanted.size) this.#quick = quick;
  }

  #ofMessage({ message, fields, status, file }) {
    if (fields !== null || status !== 0 || file.reading.extract) return "";
    let pairs = "";
    for (const { inMessage, start } of this.#quick) {
      const value = valueOfPair(message, inMessage);
      if (value === undefined) return "";
      pairs += start + quote(value);
    }
    return pairs;
  }

  // A field's column, or "" if one of the entry's own stands for it.
  #nameOf(key) {
    const lower = key.toLowerCase();
    if (!NAMESAKES.has(lower)) return Object.hasOwn(COLUMNS, lower) ? "" : key;
    if (this.#mentioned.includes(lower)) warn(`in SQL, the log's field ${key} is ${key}_2, since ${lower} is ${NAMESAKES.get(lower)}.`);
    return `${key}_2`;
  }

  // The first row names every field, so that a misspelt name in the query gets a suggestion.
  ofFields(fields) {
    let pairs = "";
    for (const key in fields) {
      if (!this.#starts.has(key)) {
        const name = this.#nameOf(key);
        this.#starts.set(key, name && (this.#wanted?.has(name.toLowerCase()) ?? true) ? `,${quote(name)}:` : "");
        if (this.#count === 1 && name && this.#starts.get(key) === "") pairs += `,${quote(name)}:null`;
      }
      const start = this.#starts.get(key);
      if (start !== "" && fields[key] !== undefined) pairs += start + stringify(fields[key]);
    }
    return pairs;
  }
}

// `names` are those that the query has `mentioned`, in lower case, or null for all. Some are only its `aliases`.
// With `shown`, the query gives only so many of the first rows. With `demands`, only those that meet them.
exports.lines = function* lines({ space, sources, options: given, names, mentioned, aliases, shown, demands }) {
  const options = known("logs()", given, OPTIONS);
  if (options.extract !== undefined) options.extract = new RegExp(options.extract);
  const used = Object.keys(COLUMNS).filter((name) => names?.includes(name) ?? true);
  const own = (used.length > 0 ? used : ["line"]).map((name, at) => ({ start: `${at === 0 ? "{" : ","}"${name}":`, cell: COLUMNS[name] }));
  const pairs = new Pairs(names, mentioned, aliases);
  const reading = new Reading(space, { source: sources }, options);
  const linesOf = (records) => {
    const pieces = []; // a text that is made with + is many small objects, which the collector must copy
    for (const record of records) {
      for (const { start, cell } of own) pieces.push(start, cell(record));
      pieces.push(pairs.of(record), "}\n");
    }
    return pieces.join("");
  };
  const exampleOf = (fields) => `{${pairs.ofFields(fields).slice(1)}}\n`;
  if (demands.length > 0) {
    const parts = require("entries/glimpse").sifted(inOrder(reading), require("entries/demands").meeting(demands));
    return yield* parts.map(({ records, examples }) => linesOf(records) + examples.map(exampleOf).join(""));
  }
  if (shown === null) return yield* inOrder(reading).map(linesOf);
  const wanted = { hasPatterns: used.includes("pattern"), hasFields: pairs.isAnyWanted };
  const { first, examples } = require("entries/glimpse").glimpse(reading, inOrder(reading), shown, wanted);
  yield linesOf(first);
  return yield* examples.map(exampleOf);
};
