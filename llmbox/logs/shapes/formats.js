// Formats of plain text. Every format, here or in keyed.js and columns.js, has:
//
// name, reader       What people call it; and its reader of times, from times/learn.js, or null.
// start(text)        A new record, or null if the line does not start an entry of this format.
// describe(record)   Sets its message, and its level and status if the line states them.
// fields(record)
//
// It may have `joins(text, entry)`; and sources of patterns, by which unwanted lines are passed over:
// `before`, for what stands before the time, `sure`, for a line that starts an entry, and
// `withLevel(names)`, for one that starts an entry of such a level.
"use strict";

const { ofGroups, ofJson, ofPairs, ofRequest, ofRest, ofWhole } = require("shapes/fields");
const { learnHeader } = require("shapes/header");
const levels = require("shapes/levels");
const { Record } = require("shapes/record");
const { Roles } = require("shapes/roles");
const { ValueClock } = require("times/keys");

const { raw } = String;
const PRIORITY = /^<(\d{1,3})>/;
const BEFORE_TIME = new RegExp(raw`(?<![\w./-])(${levels.WORD})(?![\w./-])|^\[?(${levels.LETTER})(?:, \[| \[?)?$`);
const LEVEL_WORD = new RegExp(raw`[[<(]? ?(?<![\w-])${levels.WORD}(?![\w.-]) *[\]>)]?`);
const ADDRESS = /^(?:\d+(?:\.\d+){3}|[\da-f]*:[\da-f]*:[\da-f:.]*)$/i;
const MOST_HEADERS = 500;

const most = (items, test, share = 0.8) => items.filter(test).length >= items.length * share;
const anyRoles = new Roles();

// What follows a header may be fields itself.
function withMessage(record, text) {
  const fields = ofWhole(text);
  if (fields) anyRoles.describe(record, fields, text);
  else record.message = text;
}

function ownFields({ fields, message }, named) {
  if (fields !== null) return Object.assign(named, fields);
  const brace = message.endsWith("}") ? message.indexOf('{"') : -1;
  return brace < 0 ? ofPairs(message, named) : Object.assign(ofPairs(message.slice(0, brace), named), ofJson(message.slice(brace)));
}

function levelBefore(text) {
  const priority = PRIORITY.exec(text);
  if (priority) return levels.ofPriority(priority[1]);
  const found = BEFORE_TIME.exec(text);
  return found && levels.named(found[1] ?? found[2]);
}

// An access log's first values: perhaps a host, then addresses, an identity and a user.
function client(who) {
  const parts = who.trim().split(/,? +|,/);
  const at = parts.findIndex((each) => ADDRESS.test(each));
  const place = at < 0 ? Math.max(0, parts.length - 3) : at;
  const others = parts.slice(place + 1).filter((each) => ADDRESS.test(each));
  const user = parts.at(-1) === "-" || parts.length < place + 3 || others.includes(parts.at(-1)) ? null : parts.at(-1);
  return { ip: parts[place], user, ...(place > 0 && { host: parts[0] }), ...(others.length > 0 && { proxies: others.join(", ") }) };
}

// A row of known.js.
class Row {
  constructor(row) {
    Object.assign(this, row);
  }

  // Null if the entry does not fit.
  #groups({ head, more }) {
    const groups = this.pattern.exec(head)?.groups ?? null;
    const others = groups && this.following?.exec(head + more)?.groups;
    for (const name in others ?? {}) groups[name] ??= others[name];
    return groups;
  }

  describe(record, groups = this.#groups(record)) {
    if (groups === null) return false;
    const { level, message, status, request } = groups;
    record.level = level === undefined ? null : (this.levels?.[level] ?? levels.named(level));
    if (status === undefined) withMessage(record, message ?? record.head);
    else {
      record.status = Math.max(Number(status), 1);
      record.level = status < 100 ? "error" : levels.ofStatus(status);
      record.request = (request ?? "").replace(/ HTTP\/[\d.]+$/, "").replace(/ +"(.*)"$/, " $1");
      record.message = `${record.request} ${status}`;
    }
    return true;
  }

  fields(record) {
    const groups = this.#groups(record);
    if (groups === null) return null;
    const { time: _time, level: _level, message: _message, who, request, rest = "", prefix, json, ...named } = groups;
    const fields = { ...(who && client(who)), ...(request !== undefined && ofRequest(request.replace(/ +"(.*)"$/, " $1"))) };
    if (who) Object.assign(fields, { status: record.status, bytes: 0, referer: null, agent: null });
    if (prefix) ofPairs(prefix.replaceAll(",", " "), fields);
    Object.assign(ofRest(rest, "extra", ofGroups(named, fields)), json && ofJson(json));
    return record.status ? fields : ownFields(record, fields);
  }
}

class Known {
  #row;
  #clock = null;

  constructor(row, lines, assume) {
    this.#row = new Row(row);
    const times = lines.map((line) => row.pattern.exec(line)?.groups?.time).filter(Boolean);
    this.#clock = new ValueClock(times, assume);
    Object.assign(this, { name: row.name, joins: row.joins, reader: this.#clock.reader, spansLines: Boolean(row.following) });
    this.before = row.before ?? (lines.some((line) => line.startsWith(times[0])) ? "" : undefined);
    if (!row.joins) this.sure = row.pattern.source;
  }

  start(text) {
    const found = this.#row.pattern.exec(text);
    if (found === null) return null;
    const record = new Record(this, this.#clock.read(found.groups?.time), text);
    if (found.groups?.status !== undefined) this.#row.describe(record, found.groups);
    return record;
  }

  describe(record) {
    this.#row.describe(record);
  }

  fields(record) {
    return this.#row.fields(record);
  }
}

// A time, a header that was learned from the file, and a message.
class Text {
  #row;
  #header;
  #hasLevelFirst;
  #endsWithTime;
  #headers = new Map(); // the fields of each that was met

  constructor(reader, lines, row) {
    const timed = [];
    for (const line of lines) {
      if (!Number.isNaN(reader.read(line))) timed.push({ before: line.slice(0, reader.start), rest: line.slice(reader.end) });
    }
    reader.restart();
    this.#row = row ? new Row(row) : null;
    this.#hasLevelFirst = most(timed, ({ before }) => levelBefore(before) !== null);
    this.#endsWithTime = most(timed, ({ rest }) => !/\w/.test(rest));
    const { header, upToLevel } = learnHeader(timed.map(({ rest }) => rest), this.#hasLevelFirst);
    this.#header = header;
    Object.assign(this, { name: row?.name ?? "text with times", reader, before: reader.before, sure: reader.before + reader.written });
    if (upToLevel) this.withLevel = (names) => `${this.sure}${upToLevel.replace(`(${levels.WORD})`, `(?:${names})`).replace(`(${levels.LETTER})`, `(?:${names})`)}`;
  }

  start(text) {
    const time = this.reader.read(text);
    if (Number.isNaN(time)) return null;
    const record = new Record(this, time, text);
    record.at = (this.reader.start << 12) | (this.reader.end - this.reader.start);
    return record;
  }

  describe(record) {
    if (this.#row !== null && this.#row.describe(record)) return;
    const { head, at } = record;
    const start = at >> 12, end = start + (at & 4095), header = this.#header;
    header.lastIndex = end;
    const level = header.exec(head)[1];
    if (level !== undefined) record.level = levels.ofName(level);
    else record.level = this.#hasLevelFirst ? levelBefore(head.slice(0, start)) : levels.stated(head.slice(end, header.lastIndex));
    withMessage(record, this.#endsWithTime ? head.slice(0, start).trim() : head.slice(header.lastIndex));
  }

  // The parts of the header, which have no names, are header_1 and so on.
  fields(record) {
    const known = this.#row?.fields(record);
    if (known) return known;
    const { head, at } = record;
    const start = at >> 12, end = start + (at & 4095);
    this.#header.lastIndex = end;
    this.#header.test(head);
    const before = this.#endsWithTime || start === 0 ? "" : head.slice(0, start).replace(/\[?(?:Mon|Tue|Wed|Thu|Fri|Sat|Sun)\w*,? $|\[$/, "");
    const header = `${before} ${head.slice(end, this.#header.lastIndex).replace(/^\]/, "").replaceAll("|", " ")}`;
    if (this.#headers.size === MOST_HEADERS) this.#headers.clear();
    if (!this.#headers.has(header)) this.#headers.set(header, ofRest(header.replace(LEVEL_WORD, " "), "header", {}));
    return ownFields(record, { ...this.#headers.get(header) });
  }
}

// For a line that fits no other format.
const UNTIMED = {
  name: "text with no times",
  reader: null,
  start: (text) => new Record(UNTIMED, NaN, text),
  describe: (record) => withMessage(record, record.head),
  fields: (record) => ownFields(record, {}),
};

Object.assign(exports, { Known, Text, UNTIMED, most });
