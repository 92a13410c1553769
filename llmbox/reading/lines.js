// Cuts the text that formats/text/lines.py sends into lines. This is the hot path.
"use strict";

const { parse } = JSON;
const FILE_MARK = 13;

function findEnds(text) {
  const ends = [];
  for (let at = -1; (at = text.indexOf("\n", at + 1)) >= 0; ) ends.push(at);
  return new Int32Array(ends);
}

function* parts(results) {
  for (const { body, nextPart, drop } of results) {
    try {
      if (nextPart) for (let part; (part = nextPart()); ) yield part;
      else if (body.length > 0) yield [body];
    } finally {
      drop?.();
    }
  }
}

// Yields [text, ends, index]: its lines are those that end at ends[index] and after.
function* texts(results) {
  let rest = ""; // the start of a line that has not ended yet
  for (const [text, ends = findEnds(text)] of parts(results)) {
    if (ends.length > 0) {
      const first = rest + text.substring(0, ends[0]);
      yield [first, Int32Array.of(first.length), 0];
    }
    if (ends.length > 1) yield [text, ends, 1];
    rest = ends.length > 0 ? text.substring(ends.at(-1) + 1) : rest + text;
  }
}

const startOf = (ends, index) => (index === 0 ? 0 : ends[index - 1] + 1);

// Written by hand, because V8 can inline this into a script's loop, and a generator it cannot.
class Lines extends Iterator {
  #texts;
  #text = "";
  #ends = new Int32Array(0);
  #index = 0;

  constructor(results) {
    super();
    this.#texts = texts(results);
  }

  next() {
    const done = this.#index === this.#ends.length && !this.#refill();
    const value = done ? undefined : this.#text.substring(startOf(this.#ends, this.#index), this.#ends[this.#index++]);
    return { value, done };
  }

  return() {
    this.#index = this.#ends.length;
    return this.#texts.return();
  }

  #refill() {
    const { value, done } = this.#texts.next();
    if (!done) [this.#text, this.#ends, this.#index] = value;
    return !done;
  }
}

function tester(pattern) {
  if (typeof pattern === "string") return (line) => line.includes(pattern);
  if (!(pattern instanceof RegExp)) throw new TypeError("A pattern must be a string or a RegExp");
  const stateless = new RegExp(pattern, pattern.flags.replace(/[gy]/g, ""));
  return (line) => stateless.test(line);
}

function keep(matches, text, ends, from) {
  const found = [];
  for (let index = from; index < ends.length; index++) {
    const line = text.substring(startOf(ends, index), ends[index]);
    if (matches(line)) found.push(line);
  }
  return found;
}

Object.assign(exports, { tester, texts });
exports.every = (results) => new Lines(results);

// The two below yield arrays.
exports.matching = (results, pattern) => {
  const matches = tester(pattern);
  return texts(results).map(([text, ends, from]) => keep(matches, text, ends, from));
};

exports.grep = (results, pattern) => {
  const matches = tester(pattern);
  const skipsEmpty = !matches(""); // the sieve leaves many
  let [path, count] = [null, 0];
  return texts(results).map(([whole, ends, from]) => {
    const hits = [];
    let line = count;
    for (let index = from, start = startOf(ends, from); index < ends.length; start = ends[index++] + 1) {
      line++;
      if (start === ends[index] && skipsEmpty) continue;
      const text = whole.substring(start, ends[index]);
      if (text.charCodeAt(0) === FILE_MARK) [path, line] = [parse(text), 0];
      else if (matches(text)) hits.push({ path, line, text });
    }
    count = line;
    return hits;
  });
};

exports.grepAround = (results, pattern, before, after) => {
  if (![before, after].every((count) => Number.isInteger(count) && count >= 0)) {
    throw new RangeError("before and after must be counts of lines");
  }
  return around(texts(results), tester(pattern), before, after);
};

// A match waits until it has the lines after it, or its file ends.
function* around(all, matches, before, after) {
  let [path, line, recent, waiting] = [null, 0, [], []];
  for (const [whole, ends, from] of all) {
    const ready = [];
    for (const text of keep(() => true, whole, ends, from)) {
      if (text.charCodeAt(0) === FILE_MARK) {
        ready.push(...waiting);
        [path, line, recent, waiting] = [parse(text), 0, [], []];
        continue;
      }
      line++;
      for (const hit of waiting) hit.after.push(text);
      if (matches(text)) waiting.push({ path, line, text, before: before ? recent.slice(-before) : [], after: [] });
      while (waiting[0]?.after.length === after) ready.push(waiting.shift());
      if (recent.push(text) > 2 * before + 100) recent = recent.slice(recent.length - before);
    }
    yield ready;
  }
  yield waiting;
}
