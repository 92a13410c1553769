// Values that the suspects have more or less of than the baseline, and those that go with their errors.
"use strict";

const { inflation, needed, ofCounts, ofShares, percent, score, units } = require("comparing/statistics");

const LEAST_CHANGE = 2;
const LEAST_SHARE = 0.02;
const MOST_FOR_A_COLUMN = 3;

// For each value, the items that have it on each side.
function tally({ items, values }) {
  const found = new Map();
  for (const side of [0, 1]) {
    values[side].forEach((value, at) => (found.get(value) ?? found.set(value, [[], []]).get(value))[side].push(items[side][at]));
  }
  return found;
}

// A share also changes when the other values' rates do, so by the minute it must have moved the same way.
function shifted(column, byValue, tried, { exposure }) {
  const sizes = column.items.map(({ length }) => length);
  const totals = column.items.map(units);
  const all = [...byValue].map(([value, members]) => {
    const counts = members.map(units);
    const shares = members.map(({ length }, side) => length / sizes[side]);
    const ratio = (shares[0] + 0.5 / sizes[0]) / (shares[1] + 0.5 / sizes[0]);
    const byEntry = ofShares(members[0].length, sizes[0], members[1].length, sizes[1]);
    return { value, members, shares, ratio, strength: Math.min(byEntry, ofShares(counts[0], totals[0], counts[1], totals[1])), size: counts[0] + counts[1] };
  });
  const noise = inflation(all.filter(({ size }) => size >= 10).map(({ strength }) => strength));
  const isLarge = ({ ratio, shares }) => Math.max(ratio, 1 / ratio) >= LEAST_CHANGE && Math.max(...shares) >= LEAST_SHARE;
  const isOwn = ({ members, ratio }) => !exposure || ((members[0].length + 0.5) / (members[1].length * exposure + 0.5)) ** Math.sign(ratio - 1) >= 1.5;
  return all
    .filter((each) => isLarge(each) && isOwn(each) && each.strength / noise >= needed(tried))
    .map(({ value, members, shares, ratio, strength }) => {
      const [isRise, naming] = [ratio > 1, column.naming(value)];
      const what = members[1].length === 0 ? "is new" : members[0].length === 0 ? "has vanished" : isRise ? "is commoner" : "is rarer";
      const rates = `${percent(members[1].length, sizes[1])} → ${percent(members[0].length, sizes[0])}`;
      return {
        kind: "value",
        text: `${naming} ${what}: ${rates} of entries`,
        brief: `${naming} (${rates})`,
        score: score(strength / noise, ratio) * (column.key === null ? 0.6 : 0.9) * (isRise ? 1 : 0.8),
        where: column.where(value),
        members: isRise ? [members[0], []] : [[], members[1]],
        topic: naming,
        column,
        gain: shares[0] - shares[1],
      };
    });
}

// An entry has failed if it is an error, or is of a request that has one.
function withErrors(column, byValue, tried, { errors, rates }) {
  const { key } = column;
  const [own, failedIds] = [errors.map((side) => Map.groupBy(side, ({ fields }) => fields[key])), errors.map((side) => new Set(side.map(({ id }) => id)))];
  const isInRequests = column.items[0].some(({ id }) => id !== undefined);
  const hasFailed = (item) => item.isError || (item.id !== undefined && failedIds[item.side].has(item.id));
  const failedOf = (value, side) => (isInRequests ? byValue.get(value)[side].filter(hasFailed) : (own[side].get(value) ?? []));
  const failed = new Map(byValue.keys().map((value) => [value, [0, 1].map((side) => failedOf(value, side))]));
  const total = (count) => byValue.keys().reduce((sum, value) => sum + count(value), 0);
  const fineOf = (value) => units(byValue.get(value)[0].filter((item) => !hasFailed(item)));
  const [allFailed, allFine] = [total((value) => units(failed.get(value)[0])), total(fineOf)];
  const findings = [];
  for (const [value, members] of byValue) {
    const [[bad, badBefore], fine] = [failed.get(value).map(units), fineOf(value)];
    const ratio = (bad / (fine + 0.5)) / ((allFailed - bad + 0.5) / (allFine - fine + 0.5));
    if (!(fine > 0 && bad >= 0.2 * allFailed && ratio >= 3)) continue;
    // Errors that went with this value in the baseline too are no news.
    const exposures = members[1].length > 0 ? members.map(units) : column.items.map(units);
    const before = members[1].length > 0 ? badBefore : total((other) => units(failed.get(other)[1]));
    const [now, then] = isInRequests ? exposures : exposures.map((each, side) => each / rates[side]);
    const isWorse = bad / now > (LEAST_CHANGE * before) / then || then === 0;
    const strength = Math.min(ofShares(bad, allFailed, fine, allFine), then === 0 ? Infinity : 2 * ofCounts(bad, before, now / (now + then)));
    if (!isWorse || strength < needed(tried)) continue;
    const [naming, what] = [column.naming(value), isInRequests ? "failed requests" : "errors"];
    const shares = `${percent(bad, allFailed)} of ${what}, and ${percent(fine, allFine)} of the rest`;
    findings.push({
      kind: "value",
      text: `${naming} goes with the errors: it is in ${shares}`,
      brief: `${naming} (${shares})`,
      score: score(strength, ratio) * 1.5 * Math.sqrt(bad / allFailed),
      where: column.where(value),
      members: [failed.get(value)[0], []],
      topic: naming,
    });
  }
  return findings;
}

// `errors` has those of each side, and `rates` the share of each side's entries that is in the columns.
// `exposure` is how many suspects there would be in them for each of the baseline, at a steady rate.
exports.valueFindings = (columns, sample) => {
  const tallies = columns.filter(({ hasNames }) => hasNames).map((column) => [column, tally(column)]);
  const tried = tallies.reduce((sum, [, byValue]) => sum + byValue.size, 0);
  const strongest = (findings) => findings.toSorted((a, b) => b.score - a.score).slice(0, MOST_FOR_A_COLUMN);
  return tallies.flatMap(([column, byValue]) => [
    ...(column.items.every(({ length }) => length > 0) ? strongest(shifted(column, byValue, tried, sample)) : []),
    ...(column.key !== null && sample.errors[0].length > 0 ? strongest(withErrors(column, byValue, tried, sample)) : []),
  ]);
};
