// Who is behind a change, or hit by it: a value that nearly all of its entries have, and few others.
"use strict";

const { isPlace } = require("comparing/columns");
const { needed, ofShares, percent, units } = require("comparing/statistics");

const LEAST_SHARE = 0.9; // of a finding's entries
const MOST_SHARE = 0.3; // of the baseline's
const OF_THE_CODE = /logger|module|class|func|file|categor|event|status|code|err|exception|method|^header_/i;

function commonest(values) {
  const groups = [...Map.groupBy(values, (value) => value)];
  return groups.reduce((most, each) => (each[1].length > most[1].length ? each : most));
}

function sharedIn(column, { members: [items], text }, tried) {
  const { key, values: [, before] } = column;
  const [value, { length }] = commonest(items.map(({ fields }) => fields[key]));
  if (value === undefined || typeof value === "object" || length < LEAST_SHARE * items.length || text.includes(column.naming(value))) return null;
  const usual = before.filter((each) => each === value).length;
  const count = units(items);
  const strength = ofShares((count * length) / items.length, count, usual, before.length);
  const isInPattern = items[0].group.root.pattern.split(/[\s=?]/).includes(`${value}`);
  if (isInPattern || usual > MOST_SHARE * before.length || strength < needed(tried)) return null;
  const shares = `${percent(length, items.length)} of them, and ${percent(usual, before.length)} of entries before`;
  return { naming: column.naming(value), shares, where: column.where(value), strength };
}

// Sets `affected` on each finding of a pattern that has risen. What names the program or a place in its code does not count.
exports.findAffected = (findings, columns) => {
  const fields = columns.filter(({ key, hasNumbers }) => key !== null && !hasNumbers && !isPlace(key) && !OF_THE_CODE.test(key));
  const risen = findings.filter(({ shift, members }) => shift?.least > 1 && members[0].length > 0);
  for (const finding of risen.toSorted((a, b) => b.score - a.score).slice(0, 50)) {
    const found = fields.map((column) => sharedIn(column, finding, fields.length * risen.length)).filter(Boolean);
    [finding.affected] = found.toSorted((a, b) => b.strength - a.strength);
  }
};
