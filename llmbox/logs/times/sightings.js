// Everything in a sample of lines that looks like a time, grouped by spelling and place.
"use strict";

const { LONGEST, outline } = require("times/places");
const { PARTS, SPELLINGS, spelling } = require("times/spellings");

const { raw } = String;
const { NAME, YEAR, MM, DD, SECONDS, PACKED, DOTTED } = PARTS;
const MOST_IN_A_LINE = 4;

const EPOCH = spelling("", raw`(?<![\w.-])[1-3]\d{9}(?:\.\d+|(?:\d{3}){0,3})(?![\w.-])`, {
  clock: "none",
});

// In one line these could be anything. In line after line, at the same place, they are times.
const LOOSE = [
  // 260302 090004, 260302  9:00:04, 20260302090004, 0302/090004.500
  spelling("Ymd", raw`\d\d${MM}${DD}[-_T ]${PACKED}`, { clock: "fixed" }),
  spelling("Ymd", raw`\d\d${MM}${DD}(?:[-T]| {1,2})${SECONDS}`),
  spelling("ymd", raw`(?<![\w.-])${YEAR}${MM}${DD}[-_ ]?${PACKED}`, { clock: "fixed" }),
  spelling("md", `${MM}${DD}/${PACKED}`, { clock: "fixed" }),
  // 2026-03-02 09.00.04, 2026 Mar  2 09:00:04
  spelling("ymd", raw`${YEAR}[-/.]${MM}[-/.]${DD} ${DOTTED}(?!\.\d)`, { clock: "fixed" }),
  spelling("yMd", raw`${YEAR} ${NAME} +\d\d? ${SECONDS}`),
  // 03.02 09:00:04, 0302 09:00:04
  spelling("??", raw`(?<![-/.])[0-3]?\d[-/.][0-3]?\d\.?[-, ] ?${SECONDS}`),
  spelling("md", `${MM}${DD} ${SECONDS}`),
  // 09:00:04.500
  spelling("", raw`(?<![\w:])${SECONDS}(?![:\d])`),
  EPOCH,
];

const isDateOnly = (each) => each.clock === "none" && each !== EPOCH;
const ALL = [...SPELLINGS.filter((each) => !isDateOnly(each)), ...LOOSE];
ALL.push(...SPELLINGS.filter(isDateOnly));
const ANY = new RegExp(`(?<!\\d)(?:${ALL.map(({ source }) => source).join("|")})`, "g");

function* timesIn(line) {
  const text = line.slice(0, LONGEST);
  ANY.lastIndex = 0;
  for (let count = 0, match; count < MOST_IN_A_LINE && (match = ANY.exec(text)); count++) {
    const start = match.index;
    const kind = ALL.findIndex(({ pattern }) => ((pattern.lastIndex = start), pattern.test(text)));
    const suffix = text.slice(ANY.lastIndex, ALL[kind].pattern.lastIndex);
    yield { kind, before: text.slice(0, start), suffix };
  }
}

// Each group has the text before, and the suffix of, each of its times. The largest comes first.
function sightings(lines) {
  const groups = new Map();
  const outlines = new Map();
  for (const line of lines) {
    for (const { kind, before, suffix } of timesIn(line)) {
      if (!outlines.has(before)) outlines.set(before, outline(before));
      const place = outlines.get(before);
      const key = `${kind} ${place}`;
      const group = groups.get(key) ?? { spelling: ALL[kind], place, befores: [], suffixes: [] };
      groups.set(key, group);
      group.befores.push(before);
      group.suffixes.push(suffix);
    }
  }
  return [...groups.values()].toSorted((a, b) => b.befores.length - a.befores.length);
}

Object.assign(exports, { EPOCH, isDateOnly, sightings });
