// The six levels, and what logs call them.
"use strict";

const { raw } = String;
const NAMES = {
  trace: "trace trc finest finer verbose vrb silly V T",
  debug: "debug dbg dbug debu fine config D",
  info: "info inf information informational notice note log I N",
  warn: "warn warning wrn W",
  error: "error err erro eror fail failure severe E",
  fatal: "fatal ftl fata critical crit crt alert emerg emergency panic dpanic F A C",
};
const LEVELS = Object.keys(NAMES);
const BY_SEVERITY = ["fatal", "fatal", "fatal", "error", "warn", "info", "info", "debug"]; // syslog's
const known = new Map();
for (const level of LEVELS) {
  for (const name of NAMES[level].split(" ")) {
    for (const each of [name, name.toUpperCase(), name[0].toUpperCase() + name.slice(1)]) known.set(each, level);
  }
}

const longestFirst = [...known.keys()].toSorted((a, b) => b.length - a.length);
const WORD = `(?:${longestFirst.filter((each) => each.length > 1).join("|")})`;
// Where no place is kept for a level, only these count: prose starts with "Note" and "config" too.
const PLAIN = "TRACE|DEBUG|INFO|NOTICE|WARN(?:ING)?|ERROR|SEVERE|FATAL|CRIT(?:ICAL)?|PANIC";
const MARKED = raw`${PLAIN.toLowerCase()}|Warning|Error|Fatal`;
const IN_TEXT = new RegExp(
  raw`^\W{0,4}(?:(${PLAIN})\b|(${MARKED})(?: error)?[:\]>])|[[<|](${PLAIN}|${MARKED}) *[\]>|]|\b(?:level|lvl|severity)="?(\w+)`,
);

// Numbers are syslog's severities, or pino's and bunyan's tens.
function named(value) {
  if (known.has(value)) return known.get(value);
  if (!/^\d\d?$/.test(value)) return known.get(String(value).trim().toLowerCase()) ?? null;
  return BY_SEVERITY[value] ?? LEVELS[Math.floor(value / 10) - 1] ?? null;
}

function inText(text) {
  const found = IN_TEXT.exec(text);
  return found && named(found[1] ?? found[2] ?? found[3] ?? found[4]);
}

const ofStatus = (status) => (status >= 500 ? "error" : status >= 400 ? "warn" : "info");
const ofPriority = (priority) => BY_SEVERITY[priority & 7];

Object.assign(exports, { LEVELS, WORD, LETTER: "[VTDINWEFAC]", named, inText, ofStatus, ofPriority });
