// Tests a record by the demands of a query's WHERE: see sql/narrowing.py. In doubt, the record passes.
"use strict";

const DOTTED = "[\u0130\u0131]"; // SQL's lower and upper make an ASCII letter of these, and a RegExp does not
const WHOLE_NUMBER = /^-?\d{1,15}$/;

function finder(source) {
  const pattern = new RegExp(`${source}|${DOTTED}`, "iu");
  return (value) => typeof value !== "string" || pattern.test(value);
}

// What 1,300 or 2.155 means is up to its whole column.
const bounded = (isWithin) => (value) => !(typeof value === "number" || WHOLE_NUMBER.test(value)) || isWithin(Number(value));

const TESTS = {
  among: (texts) => finder(`^(?:${texts.map(RegExp.escape).join("|")})$`),
  holds: (needle) => finder(RegExp.escape(needle)),
  least: (limit) => bounded((number) => number >= limit - 1),
  most: (limit) => bounded((number) => number <= limit + 1),
};

const CELLS = {
  time: (record) => record.time,
  level: (record) => record.describe().level,
  message: (record) => record.describe().message,
  text: (record) => record.text,
};

function tester([column, kind, value]) {
  const test = TESTS[kind](value);
  const passes = (cell) => cell !== null && cell !== undefined && test(cell);
  if (Object.hasOwn(CELLS, column)) return (record) => passes(CELLS[column](record));
  return (_, fields) => {
    for (const key in fields) if (key.length === column.length && key.toLowerCase() === column && passes(fields[key])) return true;
    return false;
  };
}

exports.meeting = (demands) => {
  const tests = demands.map(tester);
  return (record, fields) => tests.every((test) => test(record, fields));
};
