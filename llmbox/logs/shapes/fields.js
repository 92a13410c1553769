// Fields from text: JSON, key=value pairs, and values that have no name.
"use strict";

const { exactly } = require("runtime/json");

const PAIR = /(?<![^\s,;([{])([A-Za-z_@][\w.@/-]*)=(?:"([^"\\]*(?:\\.[^"\\]*)*)"|(\d{4}-\d\d-\d\d \d\d:[\d:.,]*\d|\S*?)(?=[,;]?(?:\s|$)))/g;
const LOGFMT = /^[\w.@-]+=(?:"|\S*(?: \d\d:\d\d\S*)? +[\w.@-]+=)/;
const [SPACE, EQUALS, BRACE] = [32, 61, 123];
const NUMBER = /^-?(?:0|[1-9]\d{0,14})(?:\.\d+)?$/;
const VALUE = /"((?:[^"\\]|\\.)*)"|\[([^\]]*)\]|[^\s"[]+/g;
const REQUEST = /^([A-Z]+) (.*?)(?: (HTTP\/[\d.]+))?$/;
// The first value of each of these forms gets its name.
const GUESSES = [
  ["duration", /^\d+\.\d+$|^\d+(?:\.\d+)?[mµ]?s$/],
  ["request_id", /^(?=.*[a-f])(?:[\da-f]{8,}|[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12})$/],
  ["forwarded_for", /^\d+(?:\.\d+){3}(?:,.*)?$/],
];

function ofJson(text) {
  try {
    return text[0] === "{" ? exactly(text) : null;
  } catch {
    return null;
  }
}

const unescaped = (text) => text.replace(/\\(["\\nt])/g, (_, mark) => ({ n: "\n", t: "\t" })[mark] ?? mark);

function ofPairs(text, fields = {}) {
  if (!text.includes("=")) return fields;
  PAIR.lastIndex = 0;
  for (let found; (found = PAIR.exec(text)); ) fields[found[1]] = found[3] ?? unescaped(found[2]);
  return fields;
}

const typed = (text) => (NUMBER.test(text) ? Number(text) : text);

// Named groups, without those that are absent.
function ofGroups(groups, fields = {}) {
  for (const name in groups) if (groups[name] !== undefined && groups[name] !== "-") fields[name] = typed(groups[name]);
  return fields;
}

// What a format has no names for: pairs, and values that become `${stem}_1` and so on.
function ofRest(text, stem, fields) {
  let count = 0;
  ofPairs(text, fields);
  for (const [whole, quoted, bracketed] of text.replace(PAIR, "").matchAll(VALUE)) {
    const value = (quoted ?? bracketed ?? whole.replace(/^[(<|]+|[)>:|,]+$/g, "")).trim();
    const isBlank = !/[\p{L}\d]/u.test(value);
    if (isBlank && stem !== "extra") continue;
    count++;
    const guess = stem === "extra" && GUESSES.find(([name, form]) => !(name in fields) && form.test(value));
    if (!isBlank) fields[guess ? guess[0] : `${stem}_${count}`] = typed(value);
  }
  return fields;
}

function ofRequest(request) {
  const [, method = null, url = request, protocol = null] = REQUEST.exec(request) ?? [];
  return { method, url, protocol };
}

// The fields of a text that is nothing but fields, or null.
function ofWhole(text) {
  for (let at = 0; at < text.length; at++) {
    const code = text.charCodeAt(at);
    if (code === BRACE) return at === 0 ? ofJson(text) : null;
    if (code === EQUALS) return LOGFMT.test(text) ? ofPairs(text) : null;
    if (code === SPACE) break;
  }
  return null;
}

// The value that ofPairs would give a key, if that is quick to tell.
function valueOfPair(text, start) {
  const at = text.lastIndexOf(start);
  if (at < 1 || text.charCodeAt(at - 1) !== SPACE || text.includes('"')) return undefined;
  const end = text.indexOf(" ", at);
  const value = text.slice(at + start.length, end < 0 ? text.length : end);
  return /^\d{4}-|[,;\s]/.test(value) ? undefined : value;
}

Object.assign(exports, { ofJson, ofPairs, ofGroups, ofRest, ofRequest, ofWhole, typed, valueOfPair });
