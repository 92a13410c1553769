// Tests of significance. Each gives a strength: a statistic that follows χ² with one degree of freedom
// when nothing has changed.
"use strict";

const CHANCE = 1e-3; // of any false finding, among all that one kind of test tries
const TYPICAL = 0.455; // the median strength, by chance

const term = (seen, expected) => (seen > 0 ? seen * Math.log(seen / expected) : 0);

// The G-test, for two counts of events, where `share` of them all would be the first by chance.
exports.ofCounts = (one, other, share) => 2 * (term(one, (one + other) * share) + term(other, (one + other) * (1 - share)));

// The G-test, for `hits` of `size` beside `otherHits` of `otherSize`.
exports.ofShares = (hits, size, otherHits, otherSize) => {
  const share = size / (size + otherSize);
  return size > 0 && otherSize > 0 ? exports.ofCounts(hits, otherHits, share) + exports.ofCounts(size - hits, otherSize - otherHits, share) : 0;
};

// The Mann-Whitney test, for two sorted lists.
exports.ofRanks = (one, other) => {
  let [below, upTo, wins] = [0, 0, 0];
  for (const value of one) {
    while (below < other.length && other[below] < value) below++;
    while (upTo < other.length && other[upTo] <= value) upTo++;
    wins += (below + upTo) / 2;
  }
  const pairs = one.length * other.length;
  return pairs > 0 ? (12 * (wins - pairs / 2) ** 2) / (pairs * (one.length + other.length + 1)) : 0;
};

// The strength that a finding needs, if so many things were tried (Bonferroni's correction).
exports.needed = (tried) => {
  const twice = 2 * Math.log(Math.max(tried, 1) / CHANCE);
  return twice - Math.log((Math.PI / 2) * twice);
};

// Real traffic comes in bursts, and so varies more than the tests allow for. If most of many things
// seem to have changed, this is by how much their strengths are too high.
exports.inflation = (strengths) => (strengths.length < 8 ? 1 : Math.max(1, exports.quantile(exports.sorted(strengths), 0.5) / TYPICAL));

exports.sorted = (numbers) => Float64Array.from(numbers).toSorted();
exports.quantile = (sorted, share) => sorted[Math.min(sorted.length - 1, Math.floor(sorted.length * share))];

// A score weighs how sure a change is, which soon stops mattering, by its size.
exports.score = (strength, ratio) => Math.log2(1 + Math.min(strength, 200 + Math.sqrt(strength))) * Math.min(4, 1 + Math.abs(Math.log2(ratio)) / 2);

exports.figure = (number) => `${Number(number.toPrecision(Math.abs(number) >= 100 ? Math.floor(Math.log10(Math.abs(number))) + 1 : 2))}`;
exports.percent = (hits, size) => `${exports.figure((100 * hits) / size)}%`;
exports.mean = (numbers) => numbers.reduce((sum, each) => sum + each, 0) / (numbers.length || 1);

// How many separate events some items of a sample are: the entries of one request count once.
exports.units = (items) => new Set(items.map(({ unit }) => unit)).size;
