// Numbers whose distribution moved, and the group of entries for which it did.
"use strict";

const { numberOf } = require("comparing/columns");
const { figure, needed, ofRanks, ofShares, quantile, score, sorted, units } = require("comparing/statistics");

const LEAST_VALUES = 8;
const [LEAST_CHANGE, LEAST_IN_THE_TAIL] = [1.5, 2.5];
const [MOST_GROUPS, MOST_GROUPINGS, MOST_FOR_A_COLUMN] = [60, 8, 3];

// How two sorted lists differ in their middles or else in their tails, or null.
function movement([now, then]) {
  if (Math.min(now.length, then.length) < LEAST_VALUES) return null;
  const at = (name, share, strength, least) => {
    const [to, from] = [quantile(now, share), quantile(then, share)];
    const floor = Math.max(Math.abs(to), Math.abs(from)) / 100;
    const ratio = (Math.abs(to) + floor) / (Math.abs(from) + floor);
    return Math.max(ratio, 1 / ratio) >= least ? { name, from, to, ratio, strength: strength() } : null;
  };
  const above = (list) => list.length - 1 - list.findLastIndex((value) => value <= quantile(then, 0.99));
  const inTail = () => (above(now) / now.length > above(then) / then.length ? ofShares(above(now), now.length, above(then) + 1, then.length) : 0);
  return at("median", 0.5, () => ofRanks(now, then), LEAST_CHANGE) ?? (then.length >= 100 ? at("95th percentile", 0.95, inTail, LEAST_IN_THE_TAIL) : null);
}

// An offset or a serial number moves all the time.
function isCounter(points) {
  const rises = points.filter(({ number }, at) => number >= points[at - 1]?.number).length;
  return rises > 0.9 * points.length && points.at(-1).number > points[0].number;
}

function candidates(sides, groupings) {
  const all = [{ sides, where: {}, naming: "" }];
  for (const grouping of groupings) {
    const [now, then] = sides.map((points) => Map.groupBy(points, ({ item }) => grouping.valueIn(item)));
    for (const [value, points] of now.size > 1 ? now : []) {
      if (value !== undefined && then.has(value)) all.push({ sides: [points, then.get(value)], where: grouping.where(value), naming: ` for ${grouping.key === null ? value : grouping.naming(value)}` });
    }
  }
  return all;
}

function without(group, sides) {
  const taken = new Set(group.sides.flat());
  return sides.map((points) => points.filter((point) => !taken.has(point)));
}

// Whether there are enough other entries to tell, and they have not moved.
function explainsAll(group, sides) {
  const others = without(group, sides).map((points) => points.map(({ number }) => number));
  return others[0].length >= group.sides[0].length && movement(others) === null;
}

function findingsOf(column, groupings, tried) {
  let sides = [0, 1].map((side) => column.values[side].map((value, at) => ({ number: numberOf(value), item: column.items[side][at] })).filter(({ number }) => Number.isFinite(number)));
  if (sides.some(({ length }) => length < LEAST_VALUES) || isCounter(sides[1])) return [];
  const crowding = sides[0].length / units(sides[0].map(({ item }) => item));
  sides = sides.map((points) => points.toSorted((a, b) => a.number - b.number));
  const findings = [];
  while (findings.length < MOST_FOR_A_COLUMN) {
    const moved = candidates(sides, groupings).map((each) => ({ ...each, ...movement(each.sides.map((points) => points.map(({ number }) => number))) }));
    const worth = ({ strength = 0, ratio }) => (strength / crowding >= needed(tried) ? strength * (1 + Math.abs(Math.log2(ratio))) : 0);
    const strongest = moved.reduce((one, other) => (worth(other) > 1.2 * worth(one) ? other : one));
    if (worth(strongest) === 0) break;
    const groups = strongest === moved[0] ? moved.slice(1).filter(worth).toSorted((a, b) => worth(b) - worth(a)) : [];
    const best = groups.slice(0, 3).find((group) => explainsAll(group, sides)) ?? strongest;
    const { name, from, to, ratio, strength, where, naming } = best;
    const odd = best.sides[0].filter(({ number }) => (to > from ? number > (from + to) / 2 : number < (from + to) / 2));
    const text = `${column.name}${naming}: ${name} ${figure(from)} → ${figure(to)}`;
    const example = odd[odd.length >> 1].item;
    findings.push({ kind: "number", text, brief: text, score: score(strength / crowding, ratio) * (to > from ? 1.4 : 0.8), where, example, members: [odd.map(({ item }) => item), []] });
    sides = without(best, sides);
  }
  return findings;
}

exports.numberFindings = (columns) => {
  const few = columns.filter(({ hasNames, distinct }) => hasNames && distinct > 1 && distinct <= MOST_GROUPS);
  const groupings = few.filter(({ key }) => key !== null).slice(0, MOST_GROUPINGS);
  const numeric = columns.filter(({ hasNumbers }) => hasNumbers);
  const tried = 2 * numeric.length * groupings.reduce((sum, { distinct }) => sum + distinct, 1);
  return numeric.flatMap((column) => {
    const inItsPattern = few.filter(({ key, pattern }) => key === null && pattern === column.pattern).slice(0, 2);
    const own = [...groupings, ...inItsPattern].filter((each) => each !== column);
    return findingsOf(column, own, tried * (1 + inItsPattern.length));
  });
};

exports.movement = (sides) => movement(sides.map(sorted));
