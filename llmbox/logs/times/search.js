// Finds the first written time in a text.
"use strict";

const { SPELLINGS } = require("times/spellings");

// Every spelling holds a hint, as does every epoch number. It is much quicker to look for.
const EPOCH = String.raw`\d\d\d\d\d\d\d\d(?<=(?:^|[=[(":]|: )\d{9})`;
const HINT = new RegExp(String.raw`\d(?::\d\d(?!\d)|:\d:\d|[-/]\d\d[-/]\d|T\d{6}|${EPOCH})`, "g");
const FARTHEST_HINT = 48; // from its time's start
const ANY = new RegExp(`(?<!\\d)(?:${SPELLINGS.map(({ source }) => source).join("|")})`, "g");

// A line is usually spelled as the last was, with its time as far before the hint.
let likely = SPELLINGS[0];
let lead = 1;

// Where the first hint ends, or -1 if the text can hold no time.
function hintIn(text, from) {
  HINT.lastIndex = from;
  return HINT.test(text) ? HINT.lastIndex : -1;
}

// Reads the first time at or after `from` into `stamp`, and says whether there was one.
function search(stamp, text, from, hint = hintIn(text, from)) {
  if (hint < 0) return false;
  if (hint - lead >= from && stamp.read(text, hint - lead, likely)) return true;
  ANY.lastIndex = Math.max(from, hint - FARTHEST_HINT);
  const start = ANY.exec(text)?.index;
  if (start === undefined) return false;
  const spelling = SPELLINGS.find((each) => stamp.read(text, start, each));
  if (start < hint) {
    likely = spelling;
    lead = hint - start;
  }
  return true;
}

Object.assign(exports, { hintIn, search });
