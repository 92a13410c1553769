// What a runtime or a multiplexer puts around each line that a program writes.
//
// An envelope's `open(line)` gives null, or: `text`, the program's own line; `source`, whose it is;
// `kind`, which is the same for sources that write alike; `fields`; and perhaps `time`, `level`
// and `isPartial`. `fits` has the last word on a sample of those.
"use strict";

const { ofJson, ofPairs } = require("shapes/fields");
const { most } = require("shapes/formats");
const { named, ofPriority, stated } = require("shapes/levels");
const { isFrame } = require("shapes/traces");

const { raw } = String;
const ISO = raw`\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(?:\.\d+)?(?:Z|[+-]\d\d:?\d\d)`;
const PREFIX = /^(?:(?:(\d\d:\d\d:\d\d) )?([A-Za-z][\w.-]{0,80}) +\||\[(pod\/[^\s\]]+)\])(?: |$)/;
const STERN = /^((?:[a-z][a-z\d-]* )?([a-z][a-z\d-]*?)(?:(?:-[a-z\d]{5,10})?-[a-z\d]{5}|-\d{1,3}) ([a-z][a-z\d-]*))(?: |$)/; // perhaps a namespace, a pod and a container
const CRI = new RegExp(`^(${ISO}) (stdout|stderr) ([FP])(?: |$)`);
const STAMPED = new RegExp(raw`^\ufeff?(?:(${ISO})|\[(${ISO})\])(?: |$)`);
const SYSLOG = new RegExp(
  raw`^(?:<(\d{1,3})>)?([A-Z][a-z]{2} +\d\d? (?:\d{4} )?\d\d:\d\d:\d\d(?:\.\d+)?(?: \d{4}(?= ))?|${ISO}|\w{3} \d{4}-\d\d-\d\d [\d:.]+ [A-Z]+) +` +
    raw`(?:([\w.:/@-]+(?<!:)) +)?(?:([^\s[:]+(?: [A-Z]\w+){0,2})(?:\[([\w.]+)\])?(?: \([^)]*\))?:(?: |$))?`,
);
const SYSLOG_5424 = /^<(\d{1,3})>1 (\S+) (\S+) (\S+) (\S+) (\S+) (?:-|((?:\[(?:[^\]\\]|\\.)*\])+)) ?\ufeff?/;
const DOCKER_CUT = 4000; // it cuts lines at 16 KB

const given = (fields) => Object.fromEntries(Object.entries(fields).filter(([, value]) => value !== undefined && value !== "-"));
const after = (found) => found.input.slice(found[0].length);

exports.ENVELOPES = [
  {
    name: "compose or kubectl",
    open(line) {
      const found = PREFIX.exec(line);
      const source = found && (found[2] ?? found[3]);
      return found && { text: after(found), time: found[1], source, kind: source.replace(/\/.*\/|[-_.]\d+$/, ""), fields: () => ({ source }) };
    },
    fits: (pieces) => !pieces.some(({ source }) => named(source) !== null),
  },
  {
    name: "stern",
    open(line) {
      const found = STERN.exec(line);
      if (found && named(found[3])) return null;
      return found && { text: after(found), source: found[1], kind: `${found[2]} ${found[3]}`, fields: () => ({ source: found[1] }) };
    },
    // A Deployment's pods have unmistakable names. After another, a whole line of a log must follow.
    fits: (pieces) => most(pieces, ({ source, text }) => /-(?=[a-z]*\d)[a-z\d]{5,10}-[a-z\d]{5} /.test(source) || /^(?:\{"|\w+=|\W?\d{4}[-/]\d\d|[IWEF]\d{4} |[\d.]+ - )/.test(text), 0.5),
  },
  {
    name: "CRI",
    open(line) {
      const found = CRI.exec(line);
      return found && { text: after(found), time: found[1], source: found[2], kind: found[2], isPartial: found[3] === "P", fields: () => ({ stream: found[2] }) };
    },
  },
  {
    name: "Docker",
    open(line) {
      const { log, stream, time, ...others } = (line.includes('"log"') && ofJson(line)) || {};
      if (typeof log !== "string" || stream === undefined) return null;
      const [text, isPartial] = [log.replace(/\r?\n$/, ""), !log.endsWith("\n") && log.length > DOCKER_CUT];
      const { attrs, ...rest } = others;
      return { text, time, source: `${stream}${rest.kubernetes?.pod_name ?? ""}`, kind: stream, isPartial, fields: () => ({ stream, ...attrs, ...rest }) };
    },
  },
  {
    name: "syslog",
    isStrict: true,
    open(line) {
      const found = (line[0] === "<" && SYSLOG_5424.exec(line)) || SYSLOG.exec(line);
      if (!found) return null;
      const [, priority, time, host, app, pid, id, data] = found;
      const fields = () => given({ host, app, pid, id, ...ofPairs(data?.replaceAll("]", " ") ?? "") });
      return { text: after(found), time, source: `${host} ${app} ${pid}`, kind: app, level: priority && ofPriority(priority), fields };
    },
    fits(pieces) {
      const all = pieces.map(({ time, level, fields }) => ({ time, level, ...fields() }));
      const isUnmistakable = all.some(({ time, level, pid, app }) => level || pid || app === "kernel" || /^[A-Z]/.test(time));
      return isUnmistakable && most(all, ({ host, app, pid }) => app && (host || pid) && !named(host ?? "") && !named(app), 0.7);
    },
  },
  {
    name: "added times",
    open(line) {
      const found = STAMPED.exec(line);
      return found && { text: after(found), time: found[1] ?? found[2], source: "", kind: "", fields: () => ({}) };
    },
    // A program's own time is followed by its header, and is not on the lines of its stack traces.
    fits(pieces) {
      const isWhole = ({ text }) => /^\W{0,2}(?:\d{4}[-/]\d\d[-/]\d\d[T ]\d|[IWEF]\d{4} \d)|^\{"/.test(text);
      if (pieces.some(({ text }) => isFrame(text)) || most(pieces, isWhole, 0.5)) return true;
      const isLevelled = most(pieces, ({ text }) => stated(text.slice(0, 12)) !== null || named(text.trim().split(/\W/, 1)[0]) !== null, 0.9);
      return !isLevelled && (most(pieces, ({ time }) => /\.\d{7}/.test(time)) || pieces.some(({ text }) => text === "" || text.startsWith("[Pipeline]")));
    },
  },
];
