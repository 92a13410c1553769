// When a change began, and what happened just before it.
"use strict";

const { numberOf } = require("comparing/columns");
const { needed, ofCounts, ofShares, quantile, sorted, units } = require("comparing/statistics");
const { requestsOf } = require("comparing/steps");
const { clipped } = require("patterns/patterns");

const SLICES = 48;
const MOST_SIGNS = 300;
const LEAST_CHANGE = 2;
const LEAST_WAIT = 5; // milliseconds
const DURATION = /ms\b|time|latenc|durat|took|elapsed|wait|lag/i;
const CHANGE = /deploy|roll(?:ed|ing)?[ -]?(?:out|back)|release|reload|reconfig|config|setting|chang|restart|migrat|upgrad|updated|flag|enabled|disabled|switch|failover|scal(?:ed|ing)|rotat|expired|version/i;

// For each pattern, the entries after which their request waited much longer than it usually does.
function waitSigns(items, times) {
  const waits = requestsOf(items).flatMap((own) => own.slice(0, -1).map(({ time, group }, at) => ({ time, group, wait: own[at + 1].time - time })));
  return [...Map.groupBy(waits, ({ group }) => group.root).values()].map((own) => {
    const limit = LEAST_WAIT + LEAST_CHANGE * quantile(sorted(own.map(({ wait }) => wait)), 0.25);
    return { hits: times(own.filter(({ wait }) => wait > limit)), all: times(own), weight: 1, isTrouble: true };
  });
}

// Each sign is the times of some entries, beside those of all that could have been among them.
function signsOf(items, errors, columns) {
  const times = (some) => sorted(some.map(({ time }) => time));
  const all = times(items);
  const signs = [...Map.groupBy(items, ({ group }) => group.root).values()].map((some) => ({ hits: times(some), all, weight: some[0].isError ? 2 : 1, isTrouble: some[0].isError }));
  for (const { name, items: [own], values: [values], hasNames, hasNumbers } of columns) {
    const pool = times(own);
    if (hasNames) for (const some of Map.groupBy(own, (_, at) => values[at]).values()) if (some.length >= own.length / 100) signs.push({ hits: times(some), all: pool, weight: 1 });
    const numbers = hasNumbers ? values.map(numberOf) : [];
    const isCounter = numbers.filter((number, at) => number >= numbers[at - 1]).length > 0.9 * numbers.length;
    for (const limit of isCounter || !hasNumbers ? [] : [0.7, 0.92].map((share) => quantile(sorted(numbers), share))) {
      signs.push({ hits: times(own.filter((_, at) => numbers[at] > limit)), all: pool, weight: 1, isTrouble: DURATION.test(name) });
    }
  }
  const common = [...signs, ...waitSigns(items, times)].filter(({ hits }) => hits.length >= 5).toSorted((a, b) => b.weight * b.hits.length - a.weight * a.hits.length);
  return [{ hits: times(errors), all, weight: 2, isApart: true }, { hits: all, all: null, weight: 0.5, isApart: true }, ...common.slice(0, MOST_SIGNS)];
}

function countBefore(times, time) {
  let [low, high] = [0, times.length];
  while (low < high) {
    if (times[(low + high) >> 1] < time) low = ((low + high) >> 1) + 1;
    else high = (low + high) >> 1;
  }
  return low;
}

// How much a sign differs between two times from what it was before the first. With no `all`, it is by the clock.
function contrast({ isApart }, [hitsBefore, allBefore], [hitsUpTo, allUpTo]) {
  const [hits, size] = [hitsUpTo - hitsBefore, allUpTo - allBefore];
  const ratio = (hits + 0.5) / ((hitsBefore * size) / allBefore + 0.5);
  if (!(size > 0 && allBefore > 0 && Math.max(ratio, 1 / ratio) >= LEAST_CHANGE)) return 0;
  return isApart ? ofCounts(hits, hitsBefore, size / allUpTo) : ofShares(hits, size, hitsBefore, allBefore);
}

// The span of time that differs most from all that came before it, or null. `items` are in one side.
exports.findOnset = (given, errors, columns) => {
  const items = given.filter(({ time }) => Number.isFinite(time));
  if (items.length < 20) return null;
  const signs = signsOf(items, errors, columns);
  const [{ all }] = signs;
  const edges = [...new Set(Array.from({ length: SLICES - 2 }, (_, at) => quantile(all, (at + 2) / SLICES))), all.at(-1) + 1];
  const crowding = items.length / units(items);
  const countsAt = (sign, time) => [countBefore(sign.hits, time), sign.all ? countBefore(sign.all, time) : time - all[0]];
  const spanOf = (sign) => {
    const counts = edges.map((time) => countsAt(sign, time));
    let best = { worth: 0 };
    for (let from = 0; from < edges.length; from++) {
      for (let to = from + 1; to < edges.length; to++) {
        const strength = contrast(sign, counts[from], counts[to]) / (sign.all ? 1 : crowding);
        const goesOn = to === edges.length - 1;
        const worth = strength * sign.weight * (goesOn ? 1.5 : 1); // what has passed is less likely to be asked about
        if (worth <= best.worth || strength < needed(signs.length * SLICES)) continue;
        const isRise = counts[to][0] / counts[to][1] > counts[from][0] / counts[from][1];
        best = { worth, sign, from, to, length: edges[to] - edges[from], isLasting: goesOn && isRise && sign.isTrouble };
      }
    }
    return best;
  };
  const spans = signs.map(spanOf).filter(({ worth }) => worth > 0).toSorted((a, b) => b.worth - a.worth);
  if (spans.length === 0) return null;
  // Trouble that began later, and goes on, matters more than a short burst, however loud.
  const best = spans.find(({ isLasting, from, length }) => isLasting && from >= spans[0].to && length > 2 * spans[0].length) ?? spans[0];
  const { sign, from, to } = best;
  const end = countsAt(sign, edges[to]);
  const near = (times) => times.subarray(countBefore(times, edges[from - 1] ?? all[0]), countBefore(times, edges[from + 1]));
  const moments = [edges[from], ...near(sign.hits), ...near(all)].map((time) => [time, contrast(sign, countsAt(sign, time), end)]);
  const [since] = moments.reduce((one, other) => (other[1] > one[1] ? other : one));
  return { since, until: to === edges.length - 1 ? Infinity : edges[to] };
};

// A rare entry shortly before the trouble started, which may be what set it off. A test of
// significance cannot show that, so it counts only beside findings that have passed one.
exports.findTrigger = (groups, start, { suspects, baseline }, strongest) => {
  const span = Math.max(suspects.last, baseline.last) - Math.min(suspects.first, baseline.first);
  const reach = Math.min(30 * 60_000, span / 6);
  const rare = groups.filter(({ count, before }) => count + before <= 5 && count + before < (suspects.count + baseline.count) / 50);
  const near = rare.flatMap((group) => {
    const record = [group.last, group.first, group.lastBefore].find((each) => each?.time <= start && each.time >= start - reach);
    if (!record) return [];
    const isChange = CHANGE.test(record.message);
    const peers = rare.filter(({ first }) => CHANGE.test(first.message) === isChange).reduce((sum, { count, before }) => sum + count + before, 0);
    return [{ record, isChange, chance: (peers * (start - record.time + 1000)) / span }];
  });
  const [best] = near.filter(({ isChange, chance }) => chance < (isChange ? 0.5 : 0.05)).toSorted((a, b) => b.isChange - a.isChange || a.chance - b.chance);
  if (!best) return null;
  const { record, isChange } = best;
  const text = `${Math.round((start - record.time) / 1000)} s before it began, and hardly ever otherwise: "${clipped(record.message)}"`;
  return { kind: "new", text, score: strongest * (isChange ? 1.01 : 0.5), record };
};
