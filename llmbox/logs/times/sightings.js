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
const ISO_FIRST = /^\[?\d{4}-\d\d-\d\d[T ]\d\d:\d\d:\d\d/;
let any, bare; // they take long to compile, and most logs need neither

function* timesIn(line) {
  any ??= new RegExp(`(?<!\\d)(?:${ALL.map(({ source }) => source).join("|")})`, "g");
  bare ??= ALL.map(({ source }) => new RegExp(source, "y"));
  const text = line.slice(0, LONGEST);
  any.lastIndex = 0;
  for (let count = 0, match; count < MOST_IN_A_LINE && (match = any.exec(text)); count++) {
    const start = match.index;
    yield sighting(bare.findIndex((pattern) => ((pattern.lastIndex = start), pattern.test(text))), text, start, any.lastIndex);
  }
}

function sighting(kind, text, start, end) {
  const { pattern } = ALL[kind];
  pattern.lastIndex = start;
  const suffix = pattern.test(text) ? text.slice(end, pattern.lastIndex) : "";
  return { kind, before: text.slice(0, start), suffix };
}

// Where nearly every line starts with an ISO time, no other can be the entries' own.
function isoTimeIn(line) {
  const found = ISO_FIRST.test(line) && /^(\[?)\S+?[T ][\d:]{8}(?:[.,]\d+|:\d{3}(?!\d))?/.exec(line);
  return found ? [sighting(0, line, found[1].length, found[0].length)] : [];
}

// Each group has the text before, and the suffix of, each of its times. The largest comes first.
function sightings(lines) {
  const groups = new Map();
  const outlines = new Map();
  const unindented = lines.filter((line) => /^\S/.test(line));
  const isIso = unindented.filter((line) => ISO_FIRST.test(line)).length > 0.9 * unindented.length;
  for (const line of lines) {
    for (const { kind, before, suffix } of isIso ? isoTimeIn(line) : timesIn(line)) {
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
