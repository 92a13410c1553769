// What a script sees of the streams that the reader sends.
"use strict";

const { stream, slip } = require("runtime/bridge");
const { concatenate } = require("runtime/memory");

const literals = (pattern) => require("reading/literals").literals(pattern);
const known = (...given) => require("reading/options").known(...given);

// The items of each array in turn. Written by hand, because V8 can inline this into a script's loop,
// and a generator it cannot.
class Items extends Iterator {
  #batches;
  #batch = [];
  #index = 0;
  #make;

  // `make` turns each item into what the script gets.
  constructor(batches, make = (item) => item) {
    super();
    this.#batches = batches;
    this.#make = make;
  }

  next() {
    const done = this.#index === this.#batch.length && !this.#refill();
    return { value: done ? undefined : this.#make(this.#batch[this.#index++]), done };
  }

  return() {
    this.#index = this.#batch.length;
    return this.#batches.return();
  }

  #refill() {
    for (let step; !(step = this.#batches.next()).done; ) {
      [this.#batch, this.#index] = [step.value, 0];
      if (this.#batch.length > 0) return true;
    }
    return false;
  }
}

// A pattern in a string is searched for as it stands, which is easy to forget.
function* doubting(batches, pattern) {
  let found = false;
  for (const batch of batches) {
    found ||= batch.length > 0;
    yield batch;
  }
  if (!found && typeof pattern === "string" && /\w\|\w|\.[*+]|\\[dwsb.]|^\^|\$$|^\(\?i\)/.test(pattern)) {
    slip(`no line holds ${JSON.stringify(pattern)}. A string is literal: for a pattern, pass a RegExp.`);
  }
}

exports.Items = Items;

exports.text = (method, args, options) => {
  const { encoding } = known(method, options, ["encoding"]);
  let text = "";
  for (const { body } of stream(method, { ...args, encoding })) text += body;
  return text;
};

exports.bytes = (method, args) => concatenate(Array.from(stream(method, args), ({ body }) => body));

exports.lines = (method, args, options) => {
  const { match, encoding } = known(method, options, ["match", "encoding"]);
  const { every, matching } = require("reading/lines");
  if ((match ?? "") === "") return every(stream(method, { ...args, encoding }));
  return new Items(doubting(matching(stream(method, { ...args, encoding, ...literals(match) }), match), match));
};

exports.grep = (method, args, pattern, options) => {
  const { before, after, ...rest } = known(method, options, ["before", "after", "ignored", "encoding"]);
  const { grep, grepAround } = require("reading/lines");
  const batches =
    before === undefined && after === undefined
      ? grep(stream(method, { ...args, ...rest, ...literals(pattern) }), pattern)
      : grepAround(stream(method, { ...args, ...rest }), pattern, before ?? 0, after ?? 0);
  return new Items(doubting(batches, pattern));
};

const ROW_OPTIONS = ["delimiter", "quote", "comments", "header", "sheet", "table", "path", "bigint", "raw", "decimal", "dates", "encoding"];

exports.rows = (method, args, options) => {
  const { table, ...settings } = known(method, options, ROW_OPTIONS);
  if (table !== undefined) settings.sheet = `${table}`;
  return new Items(require("reading/rows").rows(stream(method, { ...args, options: settings }), settings));
};
