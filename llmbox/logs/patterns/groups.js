// Messages with the same words, and what has been the same in all of their values.
"use strict";

const { detached } = require("entries/files");

const ANY = "<*>";
const isEarlier = (a, b) => a.key < b.key;

// Its text must not keep alive the 64 KB around it.
const kept = (record) => Object.assign(record, { text: detached(record.text), message: detached(record.message), isKept: true });

function isAt(word, text, start, end) {
  if (word.length !== end - start) return false;
  for (let at = start; at < end; at++) if (text.charCodeAt(at) !== word.charCodeAt(at - start)) return false;
  return true;
}

class Group {
  count = 0;
  before = 0;
  first = null;
  last = null;
  next = null; // with the same hash

  // For each token: `words` has null for a value, `shown` has ANY once it has varied, and `gaps`
  // has the punctuation before it. `kind` keeps levels and statuses apart.
  constructor(kind, text, tokens) {
    const { count, starts, ends } = tokens;
    const own = detached(tokens.isCut ? text.slice(0, ends[count - 1]) : require("runtime/words").head(text, 2000));
    this.kind = kind;
    this.shown = Array.from({ length: count }, (_, at) => own.slice(starts[at], ends[at]));
    this.words = this.shown.map((word, at) => (tokens.isValue[at] ? null : word));
    this.gaps = Array.from({ length: count + 1 }, (_, at) => own.slice(ends[at - 1] ?? 0, at < count ? starts[at] : undefined));
    if (tokens.isCut) this.gaps[count] = " …";
  }

  fits(kind, text, { count, starts, ends, isValue }) {
    const { words, shown } = this;
    if (kind !== this.kind || count !== words.length) return false;
    for (let at = 0; at < count; at++) {
      if (words[at] === null ? !isValue[at] : !isAt(words[at], text, starts[at], ends[at])) return false;
    }
    for (let at = 0; at < count; at++) {
      if (isValue[at] && shown[at] !== ANY && !isAt(shown[at], text, starts[at], ends[at])) shown[at] = ANY;
    }
    return true;
  }

  // `first` and `last` are from the baseline only if there are no others.
  add(record, isNow, isBefore) {
    if (isNow && this.count++ === 0) this.first = this.last = null;
    if (isBefore) this.before++;
    if (!isNow && this.count > 0) return;
    if (this.first === null || isEarlier(record, this.first)) this.first = record;
    if (this.last === null || !isEarlier(record, this.last)) this.last = record;
  }

  keepExamples() {
    for (const record of [this.first, this.last]) if (!record.isKept) kept(record);
  }

  absorb(other) {
    if (other.count > 0 && this.count === 0) [this.first, this.last] = [other.first, other.last];
    else if (other.count > 0 || this.count === 0) {
      const order = (a, b) => a.key - b.key || a.line - b.line;
      if (order(other.first, this.first) < 0) this.first = other.first;
      if (order(other.last, this.last) > 0) this.last = other.last;
    }
    this.count += other.count;
    this.before += other.before;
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

  get pattern() {
    const text = this.gaps.map((gap, at) => gap + (this.shown[at] ?? "")).join("");
    return balanced(text).replace(/\s+/g, " ").trim();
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

exports.Group = Group;
