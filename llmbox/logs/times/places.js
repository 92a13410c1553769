// Where in a line its time stands, as the source of a pattern for the text before it.
"use strict";

const { raw } = String;

const WEEKDAY = raw`(?:Mon|Tue|Wed|Thu|Fri|Sat|Sun)[a-z]{0,6}\b`;
const BRACKETED = raw`\[[^\]]*\]`;
const WORD = raw`[^\s|,;[]`;
// The first that matches stands for each piece of the text.
const PIECES = [WEEKDAY, raw`<\d+>`, raw`\s+`, BRACKETED, `${WORD}+`];
const PIECE = new RegExp(`${PIECES.map((source) => `(${source})`).join("|")}|[^]`, "g");
// Marks, a syslog priority, a weekday and a level's initial are all part of the time.
const NO_FIELDS = new RegExp(raw`^(?:<\d+>)?[[("']?(?:${WEEKDAY},? +|[A-Z])?$`);
const LONGEST = 300;

const literal = (text) => text.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");

function kindOf(character) {
  const kinds = [raw`\s`, raw`\d`, "[A-Z]", "[a-z]"];
  return kinds.find((source) => new RegExp(source).test(character)) ?? literal(character);
}

// The same fields and separators as `before`, whatever is in them.
function outline(before) {
  const pieces = [...before.matchAll(PIECE)];
  const sources = pieces.map((piece) => {
    const kind = piece.findLastIndex(Boolean);
    return kind === 0 ? literal(piece[0]) : PIECES[kind - 1];
  });
  // A word that runs into the time keeps its last character, as in `file.log:` and `at=`.
  if (sources.at(-1) === `${WORD}+`) {
    const word = pieces.at(-1)[0];
    sources[sources.length - 1] = (word.length > 1 ? `${WORD}+?` : "") + kindOf(word.at(-1));
  }
  return sources.join("");
}

// Any number of fields, in a line that begins as one of `befores` does and has the same last mark.
function looseOutline(befores) {
  const mark = kindOf(befores[0].at(-1));
  const runs = befores.map((before) => /^([A-Z]+|[a-z]+|\d+|.)(.?)/s.exec(before));
  const pairs = new Set(runs.map(([, run, next]) => run[0] + next));
  const heads = new Set([...pairs].map((pair) => [...pair].map(kindOf).join("+")));
  return `(?=${[...heads].join("|")}).{0,${LONGEST}}?${mark}`;
}

exports.isFirst = (before) => NO_FIELDS.test(before);
Object.assign(exports, { LONGEST, outline, looseOutline });
