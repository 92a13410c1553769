// Exports in JSON: records in an array or under a key, or in the batches of OpenTelemetry or Loki.
"use strict";

const { ofJson, ofWhole } = require("shapes/fields");
const { Keyed } = require("shapes/keyed");
const { KeyClock } = require("times/keys");

const TOKEN = /("[^"\\]*(?:\\.[^"\\]*)*")(\s*:)?|[{}[\]]/g;
const START = /^\s*(?:\[\s*\{|\{)\s*"/;
const BATCHES = /^\s*\{\s*"resource_?[Ll]ogs"|"resultType": ?"streams"/;
const HIT = "_source"; // where Elasticsearch puts a record
const MOST_DEEP = 6;

// Finds objects in JSON that comes a line at a time. `isWanted` is asked of each one's path: the
// keys from the top, with [ for each array.
class Splitter {
  #stack = [];
  #key = "";
  #held = null; // the earlier lines of the record at hand
  #depth = -1;
  #line = 0;

  constructor(isWanted, onRecord) {
    this.isWanted = isWanted;
    this.onRecord = onRecord;
  }

  add(text, line) {
    const stack = this.#stack;
    let from = 0;
    for (const { 0: token, 1: string, 2: colon, index } of text.matchAll(TOKEN)) {
      if (string !== undefined) this.#key = colon ? string : this.#key;
      else if (token === "{" || token === "[") {
        const step = stack.at(-1)?.endsWith("[") || stack.length === 0 ? "" : this.#key;
        if (token === "{" && this.#held === null && this.isWanted(stack.join("") + step)) [this.#held, this.#depth, this.#line, from] = ["", stack.length, line, index];
        stack.push(token === "[" ? `${step}[` : step);
      } else if (stack.pop() !== undefined && this.#held !== null && stack.length === this.#depth) {
        this.onRecord(this.#held + text.slice(from, index + 1), this.#line, stack.join(""));
        this.#held = null;
      }
    }
    if (this.#held !== null) this.#held += `${text.slice(from)}\n`;
  }
}

function plain(value) {
  if (value?.kvlistValue) return attributes(value.kvlistValue.values);
  if (value?.arrayValue) return (value.arrayValue.values ?? []).map(plain);
  return value?.intValue === undefined ? (Object.values(value ?? {})[0] ?? null) : JSON.parse(value.intValue);
}

const unwrapped = (fields) => fields[HIT] ?? fields;
const attributes = (list) => Object.fromEntries((list ?? []).map(({ key, value }) => [key, plain(value)]));

// The fields of each record in it.
function unbatched(fields) {
  if (fields.data?.resultType === "streams") {
    return fields.data.result.flatMap(({ stream, values }) => values.map(([time, line]) => ({ ...stream, time, ...(ofWhole(line) ?? { message: line }) })));
  }
  return (fields.resourceLogs ?? fields.resource_logs ?? []).flatMap(({ resource, scopeLogs = [] }) =>
    scopeLogs.flatMap(({ scope, logRecords = [] }) =>
      logRecords.map(({ timeUnixNano, observedTimeUnixNano, body, attributes: own, ...rest }) => ({
        time: Number(timeUnixNano) ? timeUnixNano : observedTimeUnixNano,
        ...rest,
        body: plain(body),
        ...(scope?.name && { scope: scope.name }),
        ...attributes(resource?.attributes),
        ...attributes(own),
      })),
    ),
  );
}

// Has the methods of a Parser, and is the shape of its log.
class Export {
  isLayered = false;
  isTimed = true;
  #records = [];
  #key = -Infinity;

  constructor(path, sample, assume) {
    this.path = path;
    this.formats = [new Keyed("a JSON export", sample, assume)];
  }

  begin(first) {
    this.#key = first;
    this.#records = [];
    this.splitter = new Splitter((path) => path === this.path, (text, line) => this.#take(text, line));
    return this;
  }

  #take(text, line) {
    const whole = ofJson(text) ?? {};
    const batch = this.path === "" ? unbatched(whole) : [];
    for (const fields of batch.length > 0 || BATCHES.test(text) ? batch : [unwrapped(whole)]) {
      const record = this.formats[0].of(fields, batch.length > 0 ? JSON.stringify(fields) : text);
      if (!Number.isNaN(record.time)) this.#key = record.time;
      this.#records.push(Object.assign(record, { line, key: this.#key }));
    }
  }

  add(text, line) {
    this.splitter.add(text, line);
  }

  take() {
    return this.#records.splice(0);
  }

  finish() {
    return this.take();
  }
}

// Null unless the sample is of a document, and not of a record on each line.
function exportOf(lines, assume) {
  const start = lines.slice(0, 20).join("\n").slice(0, 2000);
  if (!START.test(start)) return null;
  const sampleAt = (test) => {
    const found = [];
    const splitter = new Splitter(test, (text, _, path) => found.push({ path, fields: ofJson(text) ?? {} }));
    for (const line of lines.slice(0, 3000)) if (found.length < 300) splitter.add(line, 0);
    return found;
  };
  const hasTimes = (records) => records.length > 0 && new KeyClock(records, assume).path !== null;
  if (BATCHES.test(start)) return new Export("", sampleAt((path) => path === "").flatMap(({ fields }) => unbatched(fields)), assume);
  const isOnLines = ofJson(lines.find(Boolean)) !== null;
  const top = isOnLines ? lines.slice(0, 20).map(ofJson).filter(Boolean) : sampleAt((path) => path === "").map(({ fields }) => fields);
  if (hasTimes(top) && !top.some((fields) => Array.isArray(fields.logEvents ?? fields.Records))) return isOnLines ? null : new Export("", top, assume);
  if (top.length === 1 && top[0].Records?.length === 0) return new Export('"Records"[', [], assume);
  const inArrays = sampleAt((path) => path.endsWith("[") && path.split('"').length < 2 * MOST_DEEP);
  for (const [path, found] of Map.groupBy(inArrays, (each) => each.path)) {
    const records = found.map(({ fields }) => unwrapped(fields));
    if (path === "[" || hasTimes(records)) return new Export(path, records, assume);
  }
  return isOnLines || top.length === 0 ? null : new Export("", top, assume);
}

Object.assign(exports, { Export, exportOf });
