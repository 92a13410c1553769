// A format's `start(line, previous)` gives a new record, or null if the line belongs to the last.
"use strict";

const { describe, ofJson, ofPairs } = require("entries/fields");
const { learnHeader } = require("entries/header");
const levels = require("entries/levels");
const { continues, isFrame } = require("entries/traces");

const { raw } = String;
const LOGFMT = /^[\w.@-]+=\S* +[\w.@-]+=|^[\w.@-]+="/;
const ACCESS = new RegExp(
  raw`^(?:\S+ )?(\S+) \S+ (\S+) \[[^\]]+\] "((?:[^"\\]|\\.)*)" (\d{3}) (\d+|-)` +
    raw`(?: "((?:[^"\\]|\\.)*)" "((?:[^"\\]|\\.)*)")?(.*)`,
);
const SYSLOG = /^ +([\w.:/@-]+) +([^\s[:]+(?: [A-Z]\w+){0,2})(?:\[(\d+)\])?(?: \([^)]*\))?: ?/;
const SYSLOG_5424 = /^ (\S+) (\S+) (\S+) (\S+) (?:-|((?:\[(?:[^\]\\]|\\.)*\])+)) ?\ufeff?/;
const PRIORITY = /^<(\d{1,3})>/;
const BEFORE_TIME = new RegExp(raw`(?<![\w./-])(${levels.WORD})(?![\w./-])|^\[?(${levels.LETTER})(?:, \[| \[?)?$`);

// An entry before it is handed out. `key` is its place in time, even if it has no time.
class Record {
  level = null;
  message = "";
  fields = null; // until they are wanted, if the format does not need them itself
  status = 0; // of a request
  key = NaN;
  line = 0;
  lines = 1;
  trail = "";
  file = null;
  format = null;

  constructor(time, text) {
    this.time = time;
    this.text = text;
  }
}

// What follows a header may have a shape of its own.
function withMessage(record, text) {
  const fields = text[0] === "{" ? ofJson(text) : LOGFMT.test(text) && ofPairs(text);
  if (fields) return describe(record, fields, text);
  record.message = text;
  record.level ??= levels.inText(text.length > 200 ? text.slice(0, 200) : text);
  return record;
}

function levelBefore(text) {
  const priority = PRIORITY.exec(text);
  if (priority) return levels.ofPriority(priority[1]);
  const found = BEFORE_TIME.exec(text);
  return found && levels.named(found[1] ?? found[2]);
}

// A time, a header that was learned from the file, and a message.
class Text {
  constructor(clock, timed) {
    this.clock = clock;
    this.hasLevelFirst = most(timed, ({ before }) => levelBefore(before) !== null);
    this.endsWithTime = most(timed, ({ rest }) => !/\w/.test(rest));
    this.header = learnHeader(timed.map(({ rest }) => rest), this.hasLevelFirst);
  }

  start(line) {
    const { clock, header } = this;
    const time = clock.read(line);
    if (Number.isNaN(time)) return null;
    const record = new Record(time, line);
    header.lastIndex = clock.end;
    const level = header.exec(line)[1];
    if (level !== undefined) record.level = levels.named(level);
    else if (this.hasLevelFirst) record.level = levelBefore(line.slice(0, clock.start));
    else record.level = levels.inText(line.slice(clock.end, header.lastIndex));
    return withMessage(record, this.endsWithTime ? line.slice(0, clock.start).trim() : line.slice(header.lastIndex));
  }
}

class Untimed {
  clock = null;

  start(line, previous) {
    return previous && continues(line, previous) ? null : withMessage(new Record(NaN, line), line);
  }
}

// JSON lines and logfmt.
class Keyed {
  constructor(clock) {
    this.clock = clock;
  }

  start(line) {
    const time = this.clock.read(line);
    const fields = line[0] === "{" ? ofJson(line) : LOGFMT.test(line) && ofPairs(line);
    if (fields) return describe(new Record(time, line), fields, line);
    return Number.isNaN(time) && !line.startsWith('{"') ? null : withMessage(new Record(time, line), line);
  }
}

class Access extends Text {
  start(line) {
    const found = ACCESS.exec(line);
    if (!found) return super.start(line) ?? withMessage(new Record(NaN, line), line);
    const record = new Record(this.clock.read(line), line);
    record.status = Number(found[4]);
    record.level = levels.ofStatus(record.status);
    record.message = `${found[3].replace(/ HTTP\/[\d.]+$/, "")} ${found[4]}`;
    return record;
  }

  fields({ text }) {
    const found = ACCESS.exec(text);
    if (!found) return {};
    const [ip, user, request, status, bytes, referer, agent] = found.slice(1, 8).map((each) => (each === "-" ? null : (each ?? null)));
    const [, method = null, url = request, protocol = null] = /^([A-Z]+) (.*?)(?: (HTTP\/[\d.]+))?$/.exec(request) ?? [];
    return { ip, user, method, url, protocol, status: Number(status), bytes: Number(bytes), referer, agent, ...ofPairs(found[8]) };
  }
}

// Each line of a trace gets a header of its own there.
class Syslog extends Text {
  start(line, previous) {
    const time = this.clock.read(line);
    if (Number.isNaN(time)) return null;
    const rest = line.slice(this.clock.end);
    const found = (line[0] === "<" && line[this.clock.start - 1] === " " ? SYSLOG_5424 : SYSLOG).exec(rest);
    const message = found ? rest.slice(found[0].length) : rest.replace(/^ +\S+ +/, "");
    if (previous && found && Math.abs(time - previous.time) <= 1000 && previous.text.includes(found[0])) {
      const isInTrace = previous.trail === "python" || previous.trail === "go";
      if ((isInTrace || isFrame(message) || /^(?:Traceback|goroutine) /.test(message)) && continues(message, previous)) return null;
    }
    const record = new Record(time, line);
    if (line[0] === "<") record.level = levelBefore(line);
    return withMessage(record, message.trimStart());
  }

  fields({ text }) {
    const rest = text.replace(/^.*?\d:\d\d:\d\d\S*(?: \d{4}(?= ))?/, "");
    const [, host, app, pid, id, data] = (/^<\d+>1 /.test(text) ? SYSLOG_5424 : SYSLOG).exec(rest) ?? [];
    const all = Object.entries({ host, app, pid, id, ...ofPairs(data?.replaceAll("]", " ") ?? "") });
    return Object.fromEntries(all.filter(([, value]) => value !== undefined && value !== "-"));
  }
}

const most = (items, test, share = 0.8) => items.filter(test).length >= items.length * share;

// `clock` is a reader from times/learn, or null.
exports.formatFor = (clock, lines) => {
  if (clock === null) return new Untimed();
  if (clock.field) return new Keyed(clock);
  const timed = [];
  for (const line of lines) {
    if (!Number.isNaN(clock.read(line))) timed.push({ line, before: line.slice(0, clock.start), rest: line.slice(clock.end) });
  }
  clock.restart();
  const isSyslog = ({ before, rest }) =>
    /^<\d+>1 $/.test(before) || (/^(?:<\d+>)?$/.test(before) && SYSLOG.test(rest) && levels.named(SYSLOG.exec(rest)[1]) === null);
  const looksLikeSyslog = most(timed, isSyslog) && (clock.noYear || timed.some(({ before, rest }) => before || SYSLOG.exec(rest)?.[3]));
  const hasLevelAsTag = most(timed, ({ rest }) => levels.named(SYSLOG.exec(rest)?.[2]) !== null, 0.5);
  const Format = most(timed, ({ line }) => ACCESS.test(line)) ? Access : looksLikeSyslog && !hasLevelAsTag ? Syslog : Text;
  return new Format(clock, timed);
};

Object.assign(exports, { Record, most, withMessage });
