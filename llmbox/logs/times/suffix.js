// What follows a clock's digits: AM or PM, a zone, and the year that asctime puts last.
"use strict";

const { warn } = require("runtime/bridge");
const { ABBREVIATIONS } = require("times/abbreviations");
const { zoneNamed } = require("times/zones");

const { raw } = String;
const MOST_KEPT = 2000;

const MERIDIEM = raw`[ \u00a0\u202f]?(?:[AP]M|[ap]m|[AaPp]\.[Mm]\.)(?![\w=]|\.\w|-(?!\d\d:?\d\d))`;
const UTC = "(?:[Uu][Tt][Cc]|[Gg][Mm][Tt])";
const HOURS = raw`[+-](?:0\d|1[0-5])`;
const NAME = raw`(?:${ABBREVIATIONS.join("|")})(?![\w=]|[-./][A-Za-z])`;
const AREA = "(?:Africa|America|Antarctica|Asia|Atlantic|Australia|Europe|Indian|Pacific|Etc|US)";
const REGION = raw`${AREA}(?:/[A-Z][A-Za-z_]*(?:-[A-Za-z]+)*){1,2}(?:(?<=GMT)[+-]\d\d?)?`;
const UNITS = "rows|records|items|lines|files|bytes|entries|events|messages|points|ms|[kKMG]i?B";

const ATTACHED_OFFSET = raw`[Zz]\b|${HOURS}(?::?\d\d)?\b`;
const OFFSET = [
  ATTACHED_OFFSET,
  raw` ?${UTC}(?:[+-]\d\d?(?::?\d\d)?\b| [+-](?:0\d:?|1[0-4]:)\d\d\b|(?![+-]))`,
  raw` (?:[Zz]|${HOURS}:\d\d|[+-]0\d{3})\b`,
  // With no colon and no leading zero, it may be a count: take only what some zone uses.
  raw` [+-](?:1[0-4]00|1[01]30|1[23]45)\b(?! (?:${UNITS})\b)`,
  raw` [+-](?:0\d(?![\w-]|[.,:]\d)|1[0-4](?= \[| (?:19|20)\d\d\b))`,
].join("|");
const ZONE = [
  raw`(?:${OFFSET})(?:\[${REGION}\]| ${NAME})?`,
  raw` ?(?:${NAME}|\((?:${NAME}|UTC|GMT)\)|\[${REGION}\]|\(${REGION}\))`,
  ` ${REGION}`,
].join("|");

// Sources for regular expressions. Each may match nothing.
exports.SUFFIX = `(?:${MERIDIEM})?(?:${ZONE})?`;
exports.LATE_YEAR = raw`(?: (?:19|20)\d\d(?![\w.:-])(?:${ZONE})?)?`;
exports.ATTACHED_SUFFIX = `(?:${ATTACHED_OFFSET})?`;

function offsetIn(text) {
  const [, sign, hours, minutes = 0] = /([+-])(\d\d?):?(\d\d)?\b/.exec(text) ?? [];
  if (sign) return (sign === "-" ? -1 : 1) * (hours * 60 + Number(minutes)) * 60_000;
  return /\b(?:z|utc|gmt)\b/i.test(text) ? 0 : null;
}

function knownZone(region) {
  try {
    zoneNamed(region).offsetAt(0);
    return zoneNamed(region);
  } catch {
    warn(`"${region}" after a time is not a known zone, and was ignored.`);
    return null;
  }
}

function interpret(text) {
  const [meridiem = "", half] = /^\s?([ap])\.?m\.?(?![a-z])/i.exec(text) ?? [];
  const region = new RegExp(REGION).exec(text)?.[0] ?? "";
  const rest = text.slice(meridiem.length).replace(region, "");
  const offset = offsetIn(rest);
  const name = offset === null ? (/[A-Za-z]+/.exec(rest)?.[0] ?? null) : null;
  const zone = offset === null && region ? knownZone(region) : null;
  return {
    text,
    addedHours: half ? { a: 0, p: 12 }[half.toLowerCase()] : null,
    year: Number(/ (\d{4})/.exec(rest)?.[1] ?? -1),
    offset,
    name,
    zone,
    hasZone: offset !== null || name !== null || zone !== null,
    mayBeCount: /^ [+-]1\d{3}$/.test(text),
  };
}

const kept = new Map();
let last = interpret("");

exports.NO_SUFFIX = last;

// The meaning of text that the sources above matched. A log has few different ones.
exports.suffixOf = (text) => {
  if (text === last.text) return last;
  if (kept.size === MOST_KEPT) kept.clear();
  if (!kept.has(text)) kept.set(text, interpret(text));
  return (last = kept.get(text));
};
