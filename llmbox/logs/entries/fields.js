// The fields of a line of JSON or logfmt, and which of them are its level and its message.
"use strict";

const { named, ofStatus } = require("entries/levels");
const { exactly } = require("runtime/json");

const LEVEL_KEYS = ["level", "severity", "lvl", "levelname", "log.level", "loglevel", "log_level", "logLevel",
  "LogLevel", "Level", "severity_text", "SeverityText", "@l", "@level", "PRIORITY", "s"];
const MESSAGE_KEYS = ["msg", "message", "Message", "MESSAGE", "@m", "@mt", "@message", "event", "text",
  "textPayload", "body", "log", "error", "err"];
const PAIR = /(?<![^\s,;([{])([A-Za-z_@][\w.@/-]*)=(?:"([^"\\]*(?:\\.[^"\\]*)*)"|(\S*?)(?=[,;]?(?:\s|$)))/g;

exports.ofJson = (text) => {
  if (text[0] !== "{") return null;
  try {
    return exactly(text);
  } catch {
    return null;
  }
};

const unescaped = (text) => text.replace(/\\(["\\nt])/g, (_, mark) => ({ n: "\n", t: "\t" })[mark] ?? mark);

exports.ofPairs = (text) => {
  const fields = {};
  if (!text.includes("=")) return fields;
  PAIR.lastIndex = 0;
  for (let found; (found = PAIR.exec(text)); ) fields[found[1]] = found[3] ?? unescaped(found[2]);
  return fields;
};

// With no message of its own, the whole text is one.
exports.describe = (record, fields, text) => {
  let level = named(fields.log?.level);
  for (const key of LEVEL_KEYS) if (level === null && key in fields) level = named(fields[key]);
  const status = Number(fields.status ?? fields.status_code);
  const key = MESSAGE_KEYS.find((each) => typeof fields[each] === "string");
  const isRequest = key === undefined && status >= 100 && status < 600;
  record.level = level ?? record.level ?? (isRequest ? ofStatus(status) : null);
  record.message = key === undefined ? text : fields[key];
  record.fields = fields;
  return record;
};
