// A short cut for the three spellings that most logs use, where they usually stand. Their digits
// are at fixed places. It gives what the full search would, and leaves anything doubtful to that.
"use strict";

const { latestWall, midnight } = require("times/calendar");
const { KEYS } = require("times/fields");
const { monthAt } = require("times/spellings");
const { zoneNamed } = require("times/zones");

const { raw } = String;
const [ZERO, SPACE, PLUS, MINUS, SLASH, POINT, COMMA, COLON, Z] = [..."0 +-/.,:Z"].map((each) =>
  each.charCodeAt(0),
);

const NAME = "(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)";
const CLOCK = raw`(?:[01]\d|2[0-3]):[0-5]\d:[0-5]\d`;
const OFFSET = raw`[+-](?:0\d|1[0-4]):?\d\d\b`;
// Whatever might begin AM or PM, a zone or a year.
const MORE = [
  raw`[AaPp]\.?[Mm]|[Zz]\b|[Uu][Tt][Cc]|[Gg][Mm][Tt]|[(+]|-\d|(?:19|20)\d\d`,
  raw`[A-Z][A-Za-z]{1,2}[TZKDBA]\b|\[?[A-Z]\w+/`,
].join("|");
const NO_MORE = raw`(?: (?!${MORE})|[\]"\t|]|[:,] |$)`;

const ISO = raw`\d\d\d\d[-/]\d\d[-/]\d\d[T ]${CLOCK}(?:[.,]\d\d\d\d*)?(?:Z\b|${OFFSET}|${NO_MORE})`;
const ACCESS = raw`\d\d/${NAME}/\d\d\d\d:${CLOCK} ${OFFSET}\]`;
const SYSLOG = raw`${NAME} [ \d]\d ${CLOCK}(?:\.\d\d\d+)?${NO_MORE}`;

const OTHER_PAIR = raw`"\w+(?<!"${KEYS.ANY})": ?(?:"[^"\\]*(?:\\.[^"\\]*){0,9}"|\d+)`;
const BEFORE = [
  "",
  // Up to a bracket, with nothing on the way that another time or a field would need.
  raw`[^-:/={[T]*(?:(?<!\d)[-T][^-:/={[T]*){0,9}\[`,
  raw`[A-Z]+ +|<\d+>`,
  raw`\{(?:${OTHER_PAIR}, ?){0,9}"${KEYS.STRONG}": ?"(?=[^"\\]*")`,
  raw`(?:level=[A-Za-z]+ )?(?:ts|time)="?(?=\d\d\d\d)`,
].join("|");
const USUAL = new RegExp(`(?:${BEFORE})(?=${ISO}|${ACCESS}|${SYSLOG})`, "y");

const two = (text, at) => text.charCodeAt(at) * 10 + text.charCodeAt(at + 1) - 11 * ZERO;
const four = (text, at) => two(text, at) * 100 + two(text, at + 2);
const clockAt = (text, at) =>
  (two(text, at) * 3600 + two(text, at + 3) * 60 + two(text, at + 6)) * 1000;
const codeAt = (text, at) => (at < text.length ? text.charCodeAt(at) : 0);
const thousandths = (text, at) => two(text, at) * 10 + text.charCodeAt(at + 2) - ZERO;
const inZone = (wall, zone) =>
  zone && !Number.isNaN(wall) ? wall - zoneNamed(zone).offsetAt(wall) : wall;

function offsetAt(text, at) {
  const colon = text.charCodeAt(at + 3) === COLON ? 1 : 0;
  const minutes = two(text, at + 1) * 60 + two(text, at + 3 + colon);
  return (text.charCodeAt(at) === MINUS ? -minutes : minutes) * 60_000;
}

// Most lines share their date and hour with the one before, and comparing is quicker than reading.
const lastHour = { text: "1970-01-01 00", wall: 0 };

function hourAt(line, start) {
  if (!line.startsWith(lastHour.text, start)) {
    const date = midnight(four(line, start), two(line, start + 5), two(line, start + 8));
    lastHour.text = line.slice(start, start + 13);
    lastHour.wall = date + two(line, start + 11) * 3_600_000;
  }
  return lastHour.wall;
}

function iso(line, start, assume) {
  let clock = (two(line, start + 14) * 60 + two(line, start + 17)) * 1000;
  let at = start + 19;
  let next = codeAt(line, at);
  if (next === POINT || (next === COMMA && line.charCodeAt(at + 1) !== SPACE)) {
    clock += thousandths(line, at + 1);
    for (at += 4; ((next = codeAt(line, at)) - ZERO) >>> 0 <= 9; ) at++;
  }
  const wall = hourAt(line, start) + clock;
  if (next === Z) return wall;
  return next === PLUS || next === MINUS ? wall - offsetAt(line, at) : inZone(wall, assume?.zone);
}

function access(line, start) {
  const date = midnight(four(line, start + 7), monthAt(line, start + 3), two(line, start));
  return date + clockAt(line, start + 12) - offsetAt(line, start + 21);
}

function syslog(line, start, tens, assume) {
  const month = monthAt(line, start);
  const day = (tens === SPACE ? 0 : tens - ZERO) * 10 + line.charCodeAt(start + 5) - ZERO;
  let clock = clockAt(line, start + 7);
  if (codeAt(line, start + 15) === POINT) clock += thousandths(line, start + 16);
  const year = assume?.year;
  const wall = year
    ? midnight(Math.trunc(year), month, day) + clock
    : latestWall(month, day, clock, Date.now());
  return inZone(wall, assume?.zone);
}

// Milliseconds since 1970, or NaN if the line needs the full search.
exports.usualTime = (line, assume) => {
  USUAL.lastIndex = 0;
  if (!USUAL.test(line)) return NaN;
  const start = USUAL.lastIndex;
  const fifth = line.charCodeAt(start + 4);
  if (fifth === MINUS || fifth === SLASH) return iso(line, start, assume);
  return fifth > Z ? access(line, start) : syslog(line, start, fifth, assume);
};
