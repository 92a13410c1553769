// The six levels, what logs call them, and the words that give one to a line that states none.
"use strict";

const { raw } = String;
const NAMES = {
  trace: "trace trc trce finest finer verbose vrb silly V T",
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
const spellings = (levels) => longestFirst.filter((each) => levels.includes(known.get(each)));
const WORD = `(?:${longestFirst.filter((each) => each.length > 1).join("|")})`;

// Where no place is kept for a level, only these count: prose starts with "Note" and "config" too.
const PLAIN = "TRACE|DEBUG|INFO|NOTICE|WARN(?:ING)?|ERROR|SEVERE|FATAL|CRIT(?:ICAL)?|PANIC|ALERT";
const MARKED = raw`${PLAIN.toLowerCase()}|Warning|Error|Fatal`;
const STATED = new RegExp(
  raw`^\W{0,6}(?:(?:npm |PHP )?(${PLAIN}|ERR(?=!))\b|(?:npm |PHP )?(${MARKED})(?: error)?(?:\[\w+\])?[:\]>])` +
    raw`|[[<|](${PLAIN}|${MARKED}) *[\]>|]|\b(?:level|lvl|severity)"?[=:] ?"?(\w+)|:\d+(?::\d+|\))?: (warning|error|fatal)\b` +
    raw`|(?:\t|=\S+ )(${PLAIN})(?:\t|: )|%[A-Z][A-Z\d_-]{1,30}-([0-7])-[A-Z\d_]+:`, // the last is Cisco's
);

const CRASHES = raw`panic(?:ked)?|segfault|segmentation fault|core dumped|out of memory|oom-kill(?:er|ed)?|soft lockup|code=(?:killed|dumped)|\d+ killed(?= {2})|^killed$`;
const FAILURES = [
  raw`errors?|errored|fail(?:ed|s|ing|ures?)?|fatal|exception|traceback|crash(?:ed)?|abort(?:ed|ing)|${CRASHES}`,
  raw`cannot|can't|could not|couldn't|unable to|refused|denied|timed out|deadlock|unreachable|is down`,
  raw`no such file|command not found|no space left|undefined reference|not ok|no server available|status=bounced|res=failed|unroute?able`,
  raw`(?:exit(?:ed)?(?: with)?(?: exit)?(?: code| status)?|return code|status)[ :=]+(?:[1-9]\d?|1[23]\d|255)(?![\w/])`,
].join("|");
// Not as part of a name, a path or a URL; and not where there were none.
const FAILURE = new RegExp(
  raw`(?<![\w./\\=?&#@-])(?<!\b(?:0|no|zero|without|expected|should|on|if) (?:\w+ )?)(?:${FAILURES})` +
    raw`(?![\w/\\@-]|\.\w|"? ?[=:] ?(?:0(?![\w.])|<?nil|null|none|false|""|\[\]))`,
  "i",
);
const THROWN = /(?<![\w/-])(?:[\w$]+(?:\.|::)){0,12}[A-Z]\w{0,60}(?:Exception|Error)(?=:|$| \[| \(.*\):)|^\s*[✗✘✖×] /;
const CAUTION = /(?<![\w./\\=?&#@-])(?<!\b(?:0|no) )(?:warning|deprecated)(?![\w/\\@-]|\.\w)/i;
const PASSED = /^\s*(?:[✓✔√]|ok \d|PASS(?:ED)?\b)|(?:\.\.\. ok|PASSED)\s*(?:\[ *\d+%\])?$/;
const GLANCE = 400;

// For a name. Numbers are for shapes/scales.js.
const named = (value) => known.get(value) ?? known.get(String(value).trim().toLowerCase().replace(/(?<=\D)\d$/, "")) ?? null;

// The same, for a name that is known to be one. Hashing a new string takes longer than this.
const codeOf = (name) => (name.length << 15) | ((name.charCodeAt(0) & 31) << 10) | ((name.charCodeAt(name.length >> 1) & 31) << 5) | (name.charCodeAt(name.length - 1) & 31);
const BY_CODE = new Map([...known].map(([name, level]) => [codeOf(name), level]));
const ofName = (name) => BY_CODE.get(codeOf(name));

function stated(text) {
  const found = STATED.exec(text.length > GLANCE ? text.slice(0, GLANCE) : text);
  return found && (found[7] ? BY_SEVERITY[found[7]] : named(found[1] ?? found[2] ?? found[3] ?? found[4] ?? found[5] ?? found[6]));
}

function ofWords(whole) {
  const text = whole.length > GLANCE ? whole.slice(0, GLANCE) : whole;
  if (FAILURE.test(text) || THROWN.test(text)) return PASSED.test(text) ? null : "error";
  return CAUTION.test(text) ? "warn" : null;
}

const ofStatus = (status) => (status >= 500 ? "error" : status >= 400 ? "warn" : "info");
const ofPriority = (priority) => BY_SEVERITY[priority & 7];
const isError = (level) => level === "error" || level === "fatal";

Object.assign(exports, { LEVELS, WORD, LETTER: "[VTDINWEFAC]", spellings, named, ofName, stated, ofWords, ofStatus, ofPriority, isError });
