// Messages with the same words, and what has been the same in all of their values.
"use strict";

const { detached } = require("entries/files");
const { STEP } = require("patterns/gist");

const ANY = "<*>";
const isEarlier = (a, b) => a.key < b.key;

// Its text must not keep alive the 64 KB around it.
function keep(record) {
  const { text, head, more, message, fields, request, thrown, envelope } = record;
  const outer = envelope && detached(envelope.fields());
  Object.assign(record, detached({ text, head, more, message, fields, request, thrown }), { isKept: true });
  record.envelope = envelope && { fields: () => outer };
  return record;
}

class Group {
  count = 0;
  before = 0;
  first = null;
  last = null;
  lastBefore = null; // of the baseline
  next = null; // with the same hash
  into = null; // the group that absorbed it
  #pattern = null;
  #hashes; // of the tokens of its first message
  #steady; // the places of the values that have not varied yet

  // For each token: `words` has null for a value, `shown` has ANY once it has varied, and `gaps`
  // has the punctuation before it. `kind` keeps levels and statuses apart.
  constructor(kind, text, tokens) {
    const { count, starts, ends } = tokens;
    const own = detached(tokens.isCut ? text.slice(0, ends[count - 1] ?? 0) : require("runtime/words").head(text, 2000));
    this.kind = kind;
    this.shown = Array.from({ length: count }, (_, at) => own.slice(starts[at], ends[at]));
    this.words = this.shown.map((word, at) => (tokens.isValue[at] ? null : word));
    this.gaps = Array.from({ length: count + 1 }, (_, at) => own.slice(ends[at - 1] ?? 0, at < count ? starts[at] : undefined));
    if (tokens.isCut) this.gaps[count] = " …";
    this.#hashes = [...tokens.hashes.subarray(0, count)].map((hash, at) => (tokens.isValue[at] ? null : hash));
    this.#steady = this.words.flatMap((word, at) => (word === null ? [{ at, hash: tokens.hashes[at] }] : []));
  }

  get root() {
    return this.into === null ? this : (this.into = this.into.root);
  }

  // Words are told apart by their hashes, which is much quicker than by their letters.
  fits(kind, { count, hashes, isValue }) {
    const [own, steady] = [this.#hashes, this.#steady];
    if (kind !== this.kind || count !== own.length) return false;
    for (let at = 0; at < count; at++) if (own[at] === null ? isValue[at] === 0 : own[at] !== hashes[at]) return false;
    for (let index = steady.length - 1; index >= 0; index--) {
      if (steady[index].hash !== hashes[steady[index].at]) this.#varied(steady.splice(index, 1)[0].at);
    }
    return true;
  }

  // If tokens have been joined since, it is not known which value that was.
  #varied(place) {
    const { words, shown } = this.root;
    for (const at of words.length === this.#hashes.length ? [place] : words.keys()) if (words[at] === null) shown[at] = ANY;
  }

  // Whether the other's words are among those that it stands for.
  covers({ kind, words }) {
    let at = 0;
    return kind === this.kind && this.words.every((word, place) => {
      if (word === null) return at++ < words.length;
      at = (this.words[place - 1] === null ? words.indexOf(word, at) : words[at] === word ? at : -1) + 1;
      return at > 0;
    });
  }

  // `first` and `last` are from the baseline only if there are no others.
  add(record, isNow, isBefore) {
    if (isNow && this.count++ === 0) this.first = this.last = null;
    if (isBefore) {
      this.before++;
      this.lastBefore = record;
    }
    if (!isNow && this.count > 0) return;
    if (this.first === null || isEarlier(record, this.first)) this.first = record;
    if (this.last === null || !isEarlier(record, this.last)) this.last = record;
  }

  keepExamples() {
    for (const record of [this.first, this.last, this.lastBefore]) if (record && !record.isKept) keep(record);
  }

  absorb(other) {
    other.into = this;
    if (other.count > 0 && this.count === 0) [this.first, this.last] = [other.first, other.last];
    else if (other.count > 0 || this.count === 0) {
      const order = (a, b) => a.key - b.key || a.line - b.line;
      if (order(other.first, this.first) < 0) this.first = other.first;
      if (order(other.last, this.last) > 0) this.last = other.last;
    }
    this.count += other.count;
    this.before += other.before;
    this.lastBefore ??= other.lastBefore;
    this.shown = this.shown.map((word, at) => (word === other.shown[at] ? word : ANY));
  }

  // Makes values of the tokens at those places, and joins them to the values beside them.
  loosen(places) {
    for (const at of places) [this.words[at], this.shown[at]] = [null, ANY];
    for (let at = this.words.length - 1; at > 0; at--) {
      if (this.words[at] !== null || this.words[at - 1] !== null) continue;
      for (const list of [this.words, this.shown, this.gaps]) list.splice(at, 1);
      this.shown[at - 1] = ANY;
    }
  }

  get key() {
    return `${this.kind} ${this.words.join(" ")}`;
  }

  // Once no more is added to it.
  get pattern() {
    return (this.#pattern ??= this.#worded());
  }

  #worded() {
    const text = this.gaps.map((gap, at) => gap + (this.shown[at] ?? "")).join("");
    const pattern = balanced(text).replaceAll(STEP, "/").replace(/\s+/g, " ").trim();
    const status = this.kind >> 3;
    return status > 1 && !pattern.includes(`${status}`) ? `${pattern} ${status}` : pattern;
  }
}

// A run of values may have taken one of a pair of brackets with it.
function balanced(text) {
  const [open, alone] = [[], new Set()];
  for (const { 0: mark, index } of text.matchAll(/[()[\]{}]/g)) {
    if ("([{".includes(mark)) open.push(index);
    else if (text[open.at(-1)] === "([{"[")]}".indexOf(mark)]) open.pop();
    else alone.add(index);
  }
  for (const index of open) alone.add(index);
  const isBeside = (index) => text.endsWith(ANY, index) || text.startsWith(ANY, index + 1);
  return text.replace(/[()[\]{}]/g, (mark, index) => (alone.has(index) && isBeside(index) ? "" : mark));
}

Object.assign(exports, { Group, keep });
