// parseTime: of the times in one line, the entry's own.
"use strict";

const { slip, warn } = require("runtime/bridge");
const { TimeField } = require("times/fields");
const { hintIn, search } = require("times/search");
const { Stamp } = require("times/stamp");
const { usualTime } = require("times/usual");
const { fromDigits, timeOfValue } = require("times/values");

const [OPEN_BRACE, ZERO] = [..."{0"].map((each) => each.charCodeAt(0));
const LONGEST_VALUE = 24;
const PATIENCE = 3; // after so many lines with no time, the short cut is a detour
const LOGFMT = /[\w.@-]+=/y;
const IN_PAIR = /(?<==(?:"[^"]*|[^\s"]*))/y;
const IN_NAME = /(?<=\w[-_./])(?!.{10}T\d\d:)|.{10}(?:\.[a-z]|\/\w)/y;
// Outside a field, only these set an epoch number apart from an id.
const EPOCH = /^1\d{9}\.\d{3,9}(?=\s)|(?<=^\[)1\d{9}(?:\.\d+)?(?=\])|(?<=\baudit\()\d{10}\.\d+/;

const stamp = new Stamp();
const later = new Stamp();
const field = new TimeField();
let linesWithNoTime = 0; // in a row

function check(assume) {
  if (typeof assume === "string") slip("parseTime's options are {year, zone}, not a string.");
  if (typeof assume !== "object") return; // as in lines.map(parseTime)
  for (const key in assume) {
    if (key === "year" || key === "zone") continue;
    slip(`parseTime has no option "${key}", only year and zone.`);
  }
}

function matchesAt(pattern, text, at) {
  pattern.lastIndex = at;
  return pattern.test(text);
}

// Whether the line has a field for its time, ahead of the written time at `first` or around it.
function hasField(line, first, assume) {
  if (first < 2) return false;
  const brace = line.indexOf('{"');
  if (brace >= 0 && brace < first && field.inJson(line, brace, assume)) return true;
  const equals = line.indexOf("=");
  if (equals < 0 || equals >= first || !field.inLogfmt(line, assume)) return false;
  // A written time that begins the value may go on past it, as in time=2026-03-02T09:00 CET.
  if (field.start === first && stamp.spelling.clock !== "none") return false;
  // A time that stands between the pairs, and not in one, is a header's.
  return field.start <= first || (matchesAt(LOGFMT, line, 0) && matchesAt(IN_PAIR, line, first));
}

function timeOfStamp(found, line, assume) {
  if (found.suffix.mayBeCount) found.doubtOffset(line);
  if (found.isAmbiguous) {
    warn("parseTime gives null for a date like 03/04/26, whose order one line cannot settle.");
  }
  return found.instant(found.wall(assume?.year), assume?.zone);
}

// grep puts a name such as app-2026-03-01.log before a line. If so, this reads `later`.
function followsFileName(line) {
  if (stamp.spelling.fields[0] !== "y") return false;
  const hasClock = stamp.spelling.clock !== "none";
  if (hasClock && (stamp.start < 2 || line[stamp.start + 10] === " ")) return false;
  const isInName = matchesAt(IN_NAME, line, stamp.start) && line.lastIndexOf(" ", stamp.start) < 0;
  return isInName && search(later, line, stamp.end) && later.spelling.clock !== "none";
}

// The whole text may be a cell that holds a number, or a date with no clock.
function timeOfWhole(text, assume) {
  if (text.length < 10 || text.length > LONGEST_VALUE) return NaN;
  return (text.charCodeAt(text.length - 1) - ZERO) >>> 0 <= 9 ? timeOfValue(text, assume) : NaN;
}

function timeOfLine(line, assume) {
  const isJson = line.length > 0 && line.charCodeAt(0) === OPEN_BRACE;
  if (isJson && field.inJson(line, 0, assume)) return field.time;
  const hint = hintIn(line, 0);
  if (hint < 0) return timeOfWhole(line, assume);
  const found = search(stamp, line, 0, hint);
  if (!isJson && hasField(line, found ? stamp.start : line.length, assume)) return field.time;
  if (!found || stamp.spelling.clock === "none") {
    const epoch = EPOCH.exec(line);
    if (epoch && (!found || epoch.index < stamp.start)) return fromDigits(epoch[0]);
  }
  if (!found) return timeOfWhole(line, assume);
  return timeOfStamp(followsFileName(line) ? later : stamp, line, assume);
}

exports.parseTime = (line, assume) => {
  if (assume !== undefined) check(assume);
  const text = typeof line === "string" ? line : `${line}`;
  let time = linesWithNoTime < PATIENCE ? usualTime(text, assume) : NaN;
  if (Number.isNaN(time)) time = timeOfLine(text, assume);
  if (Number.isNaN(time)) {
    if (linesWithNoTime < PATIENCE) linesWithNoTime++;
    return null;
  }
  linesWithNoTime = 0;
  return new Date(time);
};
