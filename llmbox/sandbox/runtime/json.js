// JSON in which an integer past 2^53 is a BigInt, both ways.
"use strict";

const { parse, stringify, rawJSON } = JSON;
const { isSafeInteger } = Number;
const toBigInt = BigInt;
const STAND_INS = { NaN: "-0e999", Infinity: "1e999" };
const SHORTEST = 16; // digits
const LONG_INTEGER = /(?<=(?:^|[\s:,[])-?)(?:9\d{15}|\d{17})\d*(?![\d.eE"])/y;

const isDigit = (code) => code >= 48 && code <= 57;

// It looks at one character in sixteen, so that ordinary JSON is no slower for it.
function hasLongInteger(text) {
  for (let at = SHORTEST - 1; at < text.length; at += SHORTEST) {
    if (!isDigit(text.charCodeAt(at))) continue;
    let start = at, end = at + 1;
    while (start > 0 && isDigit(text.charCodeAt(start - 1))) start--;
    while (end < text.length && isDigit(text.charCodeAt(end))) end++;
    LONG_INTEGER.lastIndex = start;
    if (end - start >= SHORTEST && LONG_INTEGER.test(text)) return true;
    at = end;
  }
  return false;
}

function exact(_, value, { source }) {
  if (typeof value !== "number") return value;
  if (source === STAND_INS.NaN) return NaN;
  return !isSafeInteger(value) && /^-?\d+$/.test(source) ? toBigInt(source) : value;
}

function parseExactly(given, reviver) {
  const text = `${given}`;
  if (!hasLongInteger(text)) return parse(text, reviver);
  if (typeof reviver !== "function") return parse(text, exact);
  return parse(text, function revive(key, value, context) {
    return reviver.call(this, key, exact(key, value, context), context);
  });
}

const asDigits = (value) => (typeof value === "bigint" ? rawJSON(`${value}`) : value);

function stringifyExactly(value, replacer, space) {
  if (typeof replacer === "function") {
    return stringify(value, function replace(key, inner) {
      return asDigits(replacer.call(this, key, inner));
    }, space);
  }
  try {
    return stringify(value, replacer, space);
  } catch (error) {
    if (!/BigInt/.test(error?.message)) throw error;
    return stringify(parse(stringify(value, (_, inner) => asDigits(inner)), keepDigits), replacer, space);
  }
}

const keepDigits = (_, value, { source }) => (typeof value === "number" ? rawJSON(source) : value);

// Also with NaN and Infinity, as DuckDB and Python write them.
exports.exactly = (text) => {
  if (!/NaN|Infinity/.test(text)) return parseExactly(text);
  return parse(text.replace(/"[^"\\]*(?:\\.[^"\\]*)*"|NaN|Infinity/g, (each) => STAND_INS[each] ?? each), exact);
};

exports.rounded = parse;
exports.exactOnes = { parse: parseExactly, stringify: stringifyExactly };

// For a replacer: what JSON.stringify would refuse, or turn into {}.
exports.whole = (value) => {
  if (typeof value === "bigint") return JSON.rawJSON(`${value}`);
  if (value instanceof Map) return Object.fromEntries(value);
  return value instanceof Set ? [...value] : value;
};
