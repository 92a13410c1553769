// {cursor}: only the lines that are new, and a note of how many of them the script has taken.
"use strict";

const { tester, texts } = require("reading/lines");
const { known } = require("reading/options");
const { beforeSuccess, call, stream } = require("runtime/bridge");

const { parse, stringify } = JSON;
const latest = new Map(); // of two reads with one name, the later counts

// One file that has news. `taken` is the number of the last line that the script has had.
class Feed {
  #places;
  #end = Infinity;

  constructor(head, encoding) {
    Object.assign(this, { head, encoding, start: head.mark.line + head.mark.skip });
    this.taken = this.start;
    this.#places = [head.mark];
  }

  // As `texts` does, from the line after `start`.
  *texts() {
    const { path, mark } = this.head;
    let line = mark.line;
    const results = stream("fs.newLines", { path, mark, encoding: this.encoding }).filter(({ kind, value }) => {
      if (kind === "place") this.#places.push({ ...value, line });
      return kind !== "place";
    });
    for (const [text, ends, from] of texts(results)) {
      const skipped = Math.max(0, this.start - line);
      line += ends.length - from;
      if (from + skipped < ends.length) yield [text, ends, from + skipped];
    }
    this.#end = Math.max(line, this.start);
  }

  finish() {
    this.taken = this.#end;
  }

  get mark() {
    const { offset, tail, line } = this.#places.findLast((place) => place.line <= this.taken);
    return { ...this.head.mark, offset, tail, line, skip: this.taken - line, is_done: this.taken === this.#end };
  }
}

// Oldest first.
exports.feeds = (args, { cursor, encoding }) => {
  if (typeof cursor !== "string" || cursor === "") throw new TypeError('cursor must be a name, as in {cursor: "app"}');
  const [feeds, settled] = [[], []];
  let text = "";
  for (const { kind, body } of stream("fs.resume", { ...args, cursor, encoding })) {
    text += body;
    if (kind !== "head" && kind !== "marks") continue;
    if (kind === "head") feeds.push(new Feed(parse(text), encoding));
    else settled.push(parse(text));
    text = "";
  }
  if (!latest.has(cursor)) beforeSuccess(() => call("fs.advance", { cursor }, stringify(latest.get(cursor)())));
  latest.set(cursor, () => [...settled.flat(), ...feeds.map((feed) => feed.mark)]);
  return feeds;
};

exports.lines = function* lines(args, given) {
  const options = known("fs.lines", given, ["match", "encoding", "cursor"]);
  const matches = (options.match ?? "") === "" ? null : tester(options.match);
  for (const feed of exports.feeds(args, options)) {
    for (const [text, ends, from] of feed.texts()) {
      for (let index = from; index < ends.length; index++) {
        const line = text.substring(index ? ends[index - 1] + 1 : 0, ends[index]);
        feed.taken++;
        if (matches === null || matches(line)) yield line;
      }
    }
    feed.finish();
  }
};
