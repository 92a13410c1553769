// Which of a record's fields are its level, its message, its exception and its request.
"use strict";

const { ofJson } = require("shapes/fields");
const levels = require("shapes/levels");
const { scaleOf } = require("shapes/scales");

// Keys are compared in lower case, without _ and -. Within a role, the earlier is the better.
const ROLES = {
  level: `level levelname severity severitytext errorseverity lvl loglevel log.level @l @level leveldisplayname entrytype
    s priority status severitynumber levelno levelvalue`,
  message: `msg message @m renderedmessage @mt @message shortmessage textpayload event text body log line content
    messagetemplate description errormessage error err`,
  thrown: "exception err error excinfo stacktrace stack thrown throwable @x exceptiontype error.type error.message errorcode",
  status: `status statuscode httpstatus responsestatus responsecode edgeresponsestatus downstreamstatus scstatus elbstatuscode
    http.statuscode http.response.statuscode http.status`,
  url: "route http.route url uri path requesturi requestpath requesturl clientrequesturi csuristem endpoint url.path http.url request",
  method: "method httpmethod requestmethod clientrequestmethod csmethod http.method http.request.method",
};
const NESTED = /^(?:log|http|httprequest|req|res|request|response|jsonpayload|fields|attributes|url|record|level)$/;
const NEVER_A_SCALE = /^(?:s|[Ss]tatus|[Pp]riority)$/;
const MOST_KEYS = 5000;

const RANKS = new Map();
for (const [role, keys] of Object.entries(ROLES)) {
  keys.split(/\s+/).forEach((key, rank) => RANKS.set(key, [...(RANKS.get(key) ?? []), { role, rank }]));
}

const meanings = new Map();

function meaningOf(key) {
  let meaning = meanings.get(key);
  if (meaning === undefined) {
    const plain = key.toLowerCase().replace(/[_ -]/g, "");
    if (meanings.size === MOST_KEYS) meanings.clear();
    meanings.set(key, (meaning = { roles: RANKS.get(plain) ?? [], isNested: NESTED.test(plain) }));
  }
  return meaning;
}

const isNumber = (value) => typeof value === "number" || /^-?\d+$/.test(value);
const isFilled = (value) => Boolean(value) && !/^(?:<?nil>?|null|none|false|-|0)$/i.test(value) && Object.keys(value).length > 0;

// What the fields of one record say.
class Findings {
  level = null;
  levelKey = "";
  number = null; // a level that is one
  message = null;
  thrown = null;
  status = 0;
  url = null;
  method = null;
  #ranks = { level: 99, message: 99, thrown: 99, status: 99, url: 99, method: 99 };

  constructor(fields) {
    this.#visit(fields, 0);
  }

  #visit(fields, depth) {
    for (const key in fields) {
      const { roles, isNested } = meaningOf(key);
      const value = fields[key];
      for (const { role, rank } of roles) {
        if (rank + depth / 4 < this.#ranks[role] && this.#take(role, key, value, depth)) this.#ranks[role] = rank + depth / 4;
      }
      if (isNested && depth < 2 && typeof value === "object") this.#visit(value, depth + 1);
    }
  }

  #take(role, key, value, depth) {
    if (role === "thrown") return isFilled(value) && (this.thrown = value);
    if (typeof value === "object" || typeof value === "boolean") return false;
    if (role === "status") return value >= 100 && value < 600 && (this.status = Number(value));
    if (role !== "level") return typeof value === "string" && value !== "" && (this[role] = value);
    const level = levels.named(value);
    if (level === null && isNumber(value) && !NEVER_A_SCALE.test(key)) this.number ??= Number(value);
    if (level !== null) [this.level, this.levelKey] = [level, depth === 0 ? key : ""];
    return level !== null;
  }
}

// Its kind and its message, in one line.
function summary(thrown) {
  if (typeof thrown === "object") {
    const parts = [thrown.type ?? thrown.name ?? thrown.kind ?? thrown.class ?? thrown.exception_class, thrown.message ?? thrown.exception_message];
    return parts.filter((each) => typeof each === "string").join(": ") || summary(thrown.stack ?? "");
  }
  const lines = `${thrown}`.trim().split("\n");
  return lines.at(lines[0].startsWith("Traceback") ? -1 : 0);
}

// Learned from some of a file's records.
class Roles {
  levelKey = ""; // of the name of the level, if that is at the top
  scale = null;

  constructor(sample = []) {
    const all = sample.map((fields) => new Findings(fields));
    const numbers = all.filter(({ level, number }) => level === null && number !== null).map(({ number }) => number);
    if (numbers.length > 0) this.scale = scaleOf(numbers, [...new Set(sample.flatMap(Object.keys))]);
    this.levelKey = all.find(({ level }) => level !== null)?.levelKey ?? "";
  }

  // With no message of its own, `text` is one.
  describe(record, fields, text) {
    const found = new Findings(fields);
    const inner = found.message?.startsWith('{"') && ofJson(found.message);
    if (inner) {
      const others = Object.entries(fields).filter(([, value]) => value !== found.message);
      return this.describe(record, { ...Object.fromEntries(others), ...inner }, found.message);
    }
    const { status, url, method, thrown, number } = found;
    const isRequest = status > 0 && (url !== null || method !== null || found.message === null);
    const request = url !== null && isRequest ? `${method && !url.startsWith(`${method} `) ? `${method} ` : ""}${url.replace(/ HTTP\/[\d.]+$/, "")}` : null;
    record.fields = fields;
    record.message = found.message ?? (request === null ? text : `${request} ${status}`);
    record.status = isRequest ? status : 0;
    record.request = request;
    record.thrown = thrown === null ? "" : summary(thrown);
    const byNumber = number === null ? null : (this.scale ??= scaleOf([number], Object.keys(fields))).level(number);
    record.level = levels.named(fields[this.levelKey] ?? "") ?? found.level ?? byNumber ?? record.level;
    record.level ??= thrown !== null || status >= 500 ? "error" : isRequest ? levels.ofStatus(status) : null;
    if ("@t" in fields) record.level ??= "info"; // Serilog leaves that one out
    return record;
  }
}

exports.Roles = Roles;
