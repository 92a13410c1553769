// A placeholder is a plain word, so the model does not escape it. Its real value may need that, in
// a pattern, a replacement, a query or a URL. This escapes it there, so that it stays data.
"use strict";

const { replace } = String.prototype;
const Native = RegExp;
const BEFORE_SQL_PATTERN = /(?:(?<!~)~\*?|similar\s+to|regexp_\w+\((?:[^(),]|\([^()]*\))*,)\s*$/i;
let special = []; // the values that are not plain words, longest first

const literal = (text) => replace.call(text, /[\\^$.*+?()[\]{}|/]/g, "\\$&");
const anyOf = (texts) => texts.map(literal).join("|");

// A value that the script has escaped by itself is left as it is.
function escaped(text, escape, others = "") {
  if (typeof text !== "string" || !special.some((value) => text.includes(value))) return text;
  const pattern = new Native(`${anyOf(special.map((value) => escape(value, -1)))}|${anyOf(special)}${others}`, "g");
  return replace.call(text, pattern, (found, at) => (special.includes(found) ? escape(found, at) : found));
}

const inPattern = (text) => escaped(text, literal, "|\\\\.");
const inReplacement = (text) => escaped(text, (value) => replace.call(value, /\$/g, "$$$$"));

function wrap(name, position, escape) {
  const original = String.prototype[name];
  String.prototype[name] = function (...values) {
    if (values.length > position) values[position] = escape(values[position]);
    return original.apply(this, values);
  };
}

exports.guard = (values) => {
  special = Object.values(values).filter((value) => /\W/.test(value)).toSorted((a, b) => b.length - a.length);
  if (special.length === 0) return;
  const build = (_, [pattern, flags]) => new Native(inPattern(pattern), flags);
  globalThis.RegExp = new Proxy(Native, { construct: build, apply: (_, __, given) => build(_, given) });
  for (const name of ["match", "matchAll", "search"]) wrap(name, 0, inPattern);
  if (!special.some((value) => value.includes("$"))) return;
  for (const name of ["replace", "replaceAll"]) wrap(name, 1, inReplacement);
};

// Outside quotes, it becomes a string.
exports.inSql = (query) => {
  const doubled = (value) => replace.call(value, /'/g, "''");
  const leadsToPattern = (at) => BEFORE_SQL_PATTERN.test(query.slice(Math.max(0, at - 200), at));
  let [open, isPattern] = [null, false];
  if (!special.some((value) => query.includes(value))) return query;
  return replace.call(query, new Native(`${anyOf([...special.map(doubled), ...special])}|['"]`, "g"), (found, at) => {
    if (open === null) isPattern = leadsToPattern(at);
    if (found === "'" || found === '"') open = open === found ? null : (open ?? found);
    else if (open === '"') return replace.call(found, /"/g, '""');
    else if (special.includes(found)) {
      const text = doubled(isPattern ? literal(found) : found);
      return open ? text : `'${text}'`;
    }
    return found;
  });
};

// A value that is a whole address, or was met already encoded, is left as it is.
exports.inUrl = (url) =>
  escaped(url, (value, at) => {
    if (at < 0 || /%[0-9a-f]{2}/i.test(value) || at === 0) return value;
    const isInQuery = url.lastIndexOf("?", at - 1) >= 0;
    return isInQuery ? encodeURIComponent(value) : replace.call(value, /[#%]/g, encodeURIComponent);
  });
