// The ways of writing a time that one line is enough to recognise.
"use strict";

const { SUFFIX, LATE_YEAR } = require("times/suffix");

const { raw } = String;

const MONTHS = ["jan(?:uary)?", "feb(?:ruary)?", "mar(?:ch)?", "apr(?:il)?", "may", "june?",
  "july?", "aug(?:ust)?", "sep(?:t(?:ember)?)?", "oct(?:ober)?", "nov(?:ember)?",
  "dec(?:ember)?"];

// A letter's low five bits are the same in either case.
const letter = (text, at) => text.charCodeAt(at) & 31;
const monthKey = (text, at) =>
  (letter(text, at) << 10) | (letter(text, at + 1) << 5) | letter(text, at + 2);
const MONTH_OF_KEY = new Uint8Array(1 << 15);
MONTHS.forEach((name, index) => (MONTH_OF_KEY[monthKey(name, 0)] = index + 1));
const monthAt = (text, at) => MONTH_OF_KEY[monthKey(text, at)];

// Zone names are upper case only, so the `i` flag will not do.
const anyCase = (source) => source.replace(/[a-z]/g, (each) => `[${each.toUpperCase()}${each}]`);

const NAME = raw`(?:${anyCase(MONTHS.join("|"))})\.?`;
const YEAR = raw`(?:19|20)\d\d`;
const MM = "(?:0[1-9]|1[0-2])";
const DD = raw`(?:0[1-9]|[12]\d|3[01])`;
const DAY = raw`\d\d?(?:st|nd|rd|th)?`;
const ISO = raw`\d{4}[-/]\d\d[-/]\d\d`;

const FRACTION = raw`(?:[.,]\d+|:\d{3}(?!\d))?`;
const SECONDS = raw`\d\d?:\d\d?:\d\d?${FRACTION}`;
const CLOCK = raw`(?:${SECONDS}|\d\d?:\d\d)`;
const PACKED = raw`(?:[01]\d|2[0-3])[0-5]\d[0-5]\d(?:[.,]\d+)?(?!\d)`;
const DOTTED = raw`(?:[01]\d|2[0-3])[-.][0-5]\d[-.][0-5]\d(?:[.,]\d+)?(?!\d)`;
// From a date to its clock. After these rarer separators, 05:00 may be an offset or a duration.
const RARER = raw`(?:[-_:,;|]| [-|] |\] ?\[|",")`;
const THEN_CLOCK = raw`(?:(?:[Tt\t]|,? {1,3}| at | @ )${CLOCK}|${RARER}${SECONDS})`;
const THEN_ODD_CLOCK = `(?:[-_T]${DOTTED}|[_T]${PACKED})`;

// `fields` names the date's parts in order: y is a year and Y one of two digits, m is a month and M
// its name, d is a day, and ? is a day or a month. `clock` is "colons", "fixed" (always six digits,
// with any separators or none) or "none".
function spelling(fields, source, { clock = "colons", suffix = SUFFIX } = {}) {
  if (clock === "none") suffix = "";
  const pattern = new RegExp(raw`(?<!\d)${source}${suffix}`, "y");
  return { fields: [...fields], source, clock, suffix, pattern };
}

// No two match at the same place, so the order in which they are tried does not matter.
const SPELLINGS = [
  // ISO 8601, log4j and nginx: 2026-03-02T09:00:04.5+01:00, 2026/03/02 09:00:04,500, 2026.3.2 9:00
  spelling("ymd", raw`(?:${ISO}|${YEAR}[-/.]\d\d?[-/.]\d\d?)${THEN_CLOCK}`),
  // Access logs, mail, and log4j's DATE: 02/Mar/2026:09:00:04 +0100, 2 March 2026 09:00
  spelling("dMy", raw`${DAY}[-/ ]${NAME}[-/ ]\d{4}(?::${CLOCK}|${THEN_CLOCK})`),
  // syslog and asctime: Mar  2 09:00:04, Mon Mar 02 09:00:04.5 2026
  spelling("Md", raw`${NAME} +${DAY},? ${CLOCK}`, { suffix: SUFFIX + LATE_YEAR }),
  // Mar 2, 2026 9:00:04 PM
  spelling("Mdy", raw`${NAME}(?: +${DAY},? |[-/]\d\d[-/])\d{4}${THEN_CLOCK}`),
  // 2026-03-02-09.00.04.500000, 2026-03-02_09-00-04
  spelling("ymd", ISO + THEN_ODD_CLOCK, { clock: "fixed" }),
  // 2026-03-02
  spelling("ymd", `${ISO}(?!${THEN_CLOCK}|${THEN_ODD_CLOCK})`, { clock: "none" }),
  // 20260302-9:0:4:50, 20260302T090004Z
  spelling("ymd", raw`${YEAR}${MM}${DD}[-T ]\d\d?:\d\d?:\d\d?(?:[.,]\d+|:\d{1,3}(?!\d))?`),
  spelling("ymd", `${YEAR}${MM}${DD}T${PACKED}`, { clock: "fixed" }),
  // 2026-Mar-02 09:00:04, 02-Mar-26 09:00:04, 02 Mar 09:00:04
  spelling("yMd", raw`${YEAR}[-/]${NAME}[-/]\d\d?${THEN_CLOCK}`),
  spelling("dMY", raw`\d\d?[-/]${NAME}[-/]\d\d[ :]${SECONDS}`),
  spelling("dM", raw`\d\d?[-/ ]${NAME} ${SECONDS}`),
  // glog and logcat: E0302 09:00:04.500000, 03-02 09:00:04.500
  spelling("md", raw`(?:(?<=[IWEF])${MM}${DD} |^${MM}-${DD} )(?=\d\d:\d\d:\d\d\.\d{3})${SECONDS}`),
  // With dots, the day is first everywhere: 02.03.2026 09:00:04
  spelling("dmy", raw`(?<![-/.])\d\d?\.(?:${MM}|[1-9])\.${YEAR}${THEN_CLOCK}`),
  // 03/25/2026 09:00:04, 25-03-2026 09:00
  spelling("??y", raw`(?<![-/.])[0-3]?\d[-/][0-3]?\d[-/]${YEAR}${THEN_CLOCK}`),
  // 03/04/26 09:00:04, which one line cannot settle. It still hides a date in the message.
  spelling("??Y", raw`(?<![-/.])\d\d?[-/.]\d\d?[-/.]\d\d,? ${SECONDS}`),
];

// These would match too much inside a line, so they have to be the whole text.
const WHOLE_DATES = [
  spelling("dMy", raw`${DAY}[-/ ]${NAME},?[-/ ]\d{4}$`, { clock: "none" }),
  spelling("Mdy", raw`${NAME} ${DAY},? \d{4}$`, { clock: "none" }),
];

Object.assign(exports, { monthAt, spelling, SPELLINGS, WHOLE_DATES });
exports.PARTS = { NAME, YEAR, MM, DD, SECONDS, PACKED, DOTTED };
