// Turns the JSON that the reader sends into values.
"use strict";

const { parse } = JSON;
const { isSafeInteger } = Number;
const toBigInt = BigInt;
const STAND_INS = { NaN: "-0e999", Infinity: "1e999" };

function exact(_, value, { source }) {
  if (typeof value !== "number") return value;
  if (source === STAND_INS.NaN) return NaN;
  return !isSafeInteger(value) && /^-?\d+$/.test(source) ? toBigInt(source) : value;
}

// With integers past 2^53 as BigInt, and with NaN and Infinity.
exports.exactly = (text) => {
  const hasWords = /NaN|Infinity/.test(text);
  if (!hasWords && !/(?<![\d."])\d{16}/.test(text)) return parse(text);
  const valid = hasWords ? text.replace(/"[^"\\]*(?:\\.[^"\\]*)*"|NaN|Infinity/g, (each) => STAND_INS[each] ?? each) : text;
  return parse(valid, exact);
};

exports.exact = exact;
exports.records = (text, kind) => (kind === "bigints" ? parse(text, exact) : parse(text));
