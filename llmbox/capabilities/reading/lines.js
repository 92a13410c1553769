// Cuts a stream of text into lines. This is the hot path: hand-written iterators are much faster
// than generators, and a string to match is looked for in whole blocks, before any line is cut.
"use strict";

// Regroups the pieces into blocks of whole lines, each of which ends with a newline.
function* blocks(results) {
  let path;
  let rest = "";
  for (const { value, body } of results) {
    if (value !== null) {
      if (rest) yield { path, text: `${rest}\n` };
      [path, rest] = [value, ""];
      yield { path, text: "", isNewFile: true };
    }
    const end = body.lastIndexOf("\n") + 1;
    const start = rest && end ? body.indexOf("\n") + 1 : 0;
    if (start) yield { path, text: rest + body.slice(0, start) };
    if (end) yield { path, text: body, start, end };
    rest = end ? body.slice(end) : rest + body;
  }
  if (rest) yield { path, text: `${rest}\n` };
}

class Lines extends Iterator {
  #blocks;
  #text = "";
  #at = 0;
  #end = 0;
  #needle;

  constructor(results, needle) {
    super();
    this.#blocks = blocks(results);
    this.#needle = needle;
  }

  next() {
    if (this.#needle !== "") this.#seek();
    else if (this.#at === this.#end) this.#refill();
    const start = this.#at;
    let value;
    const done = start === this.#end;
    if (!done) {
      const end = this.#text.indexOf("\n", start);
      this.#at = end + 1;
      value = this.#text.slice(start, end);
    }
    return { value, done };
  }

  return() {
    this.#at = this.#end;
    return this.#blocks.return();
  }

  #refill() {
    while (this.#at === this.#end) {
      const { value: block, done } = this.#blocks.next();
      if (done) return false;
      this.#text = block.text;
      this.#at = block.start ?? 0;
      this.#end = block.end ?? block.text.length;
    }
    return true;
  }

  // Moves to the start of the next line that holds the needle.
  #seek() {
    while (this.#refill()) {
      const found = this.#text.indexOf(this.#needle, this.#at);
      if (found >= 0 && found < this.#end) {
        this.#at = this.#text.lastIndexOf("\n", found) + 1;
        return;
      }
      this.#at = this.#end;
    }
  }
}

function tester(pattern) {
  if (typeof pattern === "string") return (line) => line.includes(pattern);
  if (!(pattern instanceof RegExp)) throw new TypeError("A pattern must be a string or a RegExp");
  const stateless = new RegExp(pattern, pattern.flags.replace(/[gy]/g, ""));
  return (line) => stateless.test(line);
}

exports.lines = (results, match) => {
  const literal = match ?? "";
  if (typeof literal === "string" && !literal.includes("\n")) return new Lines(results, literal);
  return new Lines(results, "").filter(tester(match));
};

function* grep(results, matches) {
  let line = 0;
  for (const { path, text, start = 0, end = text.length, isNewFile } of blocks(results)) {
    if (isNewFile) line = 0;
    for (let at = start, stop; at < end; at = stop + 1) {
      stop = text.indexOf("\n", at);
      line++;
      const candidate = text.slice(at, stop);
      if (matches(candidate)) yield { path, line, text: candidate };
    }
  }
}

exports.grep = (results, pattern) => grep(results, tester(pattern));
