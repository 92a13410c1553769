// How much more or less often each pattern occurs among the suspects than in the baseline.
"use strict";

const { figure, inflation, needed, ofCounts, percent, score, units } = require("comparing/statistics");
const { quoted } = require("patterns/patterns");
const { isError } = require("shapes/levels");

const LEAST_CHANGE = 2;
const WEIGHTS = { fatal: 1.6, error: 1.5, warn: 1.2 };

// How many entries the suspects have for each of the baseline's, among patterns that did not change.
function usualRatio(groups, { suspects, baseline }) {
  const shared = groups.filter(({ count, before }) => count > 0 && before > 0).toSorted((a, b) => a.count / a.before - b.count / b.before);
  const weight = ({ count, before }) => Math.sqrt(Math.min(count, before));
  let left = shared.reduce((sum, group) => sum + weight(group), 0) / 2;
  const middle = shared.length >= 3 && shared.find((group) => (left -= weight(group)) <= 0);
  return middle ? middle.count / middle.before : suspects.count / baseline.count;
}

// Strongest first, then the rest by their growth. `crowding(group)` is how many of its entries come
// together, as in one request.
function shifts(groups, sides, crowding = () => 1) {
  const { suspects, baseline, minutes } = sides;
  const usual = usualRatio(groups, sides);
  const byTime = minutes && minutes[0] / minutes[1];
  // A change must hold by the minute, and beside the other patterns, unless there are hardly any.
  const ratios = byTime ? (groups.length < 3 && !sides.hasOwnSource ? [byTime] : [byTime, usual]) : [usual];
  const all = groups.map((group) => {
    const { count, before } = group;
    const changes = ratios.map((ratio) => (count + 0.5 * Math.min(1, ratio)) / (before * ratio + 0.5 * Math.min(1, ratio)));
    const least = changes.every((each) => each > 1) ? Math.min(...changes) : changes.every((each) => each < 1) ? Math.max(...changes) : 1;
    const strength = Math.min(...ratios.map((ratio) => ofCounts(count, before, ratio / (1 + ratio)))) / crowding(group) || 0;
    const change = before === 0 ? Infinity : count / before / (byTime || suspects.count / baseline.count);
    const [now, then] = minutes ? [count / minutes[0], before / minutes[1]].map(figure) : [percent(count, suspects.count), percent(before, baseline.count)];
    return { group, change, least, strength, rates: `${then} → ${now}${minutes ? " a minute" : " of entries"}` };
  });
  const testable = all.filter(({ group }) => group.count + group.before >= 10);
  const [noise, bar] = [inflation(testable.map(({ strength }) => strength)), needed(all.length)];
  for (const shift of all) {
    const { group, least, strength } = shift;
    const isNewError = group.before === 0 && isError(group.first.level);
    const sure = strength / (isNewError ? 1 : noise);
    const isLarge = least >= LEAST_CHANGE || least <= 1 / LEAST_CHANGE;
    shift.score = sure >= bar && isLarge ? score(sure, least) * (least > 1 ? (WEIGHTS[group.first.level] ?? 1) : 0.7) : 0;
  }
  const growth = ({ change, group }) => (change === Infinity ? 1e9 + 1e8 * isError(group.first.level) + group.count : change || 0);
  return all.toSorted((a, b) => b.score - a.score || growth(b) - growth(a));
}

// All traffic together, which no one pattern shows.
function ofVolume(groups, sides, items) {
  const { minutes, suspects, baseline } = sides;
  const change = minutes && groups.length >= 3 ? usualRatio(groups, sides) / (minutes[0] / minutes[1]) : 1;
  const crowding = items[0].length / units(items[0]);
  const strength = minutes && ofCounts(suspects.count, baseline.count, minutes[0] / (minutes[0] + minutes[1])) / crowding;
  if (sides.hasOwnSource || !(Math.max(change, 1 / change) >= LEAST_CHANGE && strength >= needed(1))) return [];
  const text = `entries of all kinds: ${figure(baseline.count / minutes[1])} → ${figure(suspects.count / minutes[0])} a minute`;
  return [{ kind: change > 1 ? "more" : "fewer", text, score: score(strength, change) / 2, where: {}, example: items[0][0], members: [[], []] }];
}

// `items` are the sample of each side.
function patternFindings(groups, sides, items) {
  const byGroup = items.map((side) => Map.groupBy(side, ({ group }) => group.root));
  const membersOf = (group) => byGroup.map((side) => side.get(group) ?? []);
  const crowding = (group) => membersOf(group).flat().length / units(membersOf(group).flat()) || 1;
  const findings = shifts(groups, sides, crowding).filter((shift) => shift.score > 0).map((shift) => {
    const { group, least, rates, change } = shift;
    const kind = group.before === 0 ? "new" : group.count === 0 ? "gone" : least > 1 ? "more" : "fewer";
    const naming = `${group.first.level ? `${group.first.level} ` : ""}${quoted(group.pattern, 100)}`;
    const [now, then] = membersOf(group);
    return {
      kind,
      text: `${naming}: ${rates}${kind === "more" ? ` (${figure(change)} times as often)` : ""}`,
      brief: `${naming} (${rates})`,
      score: shift.score,
      where: {},
      record: kind === "gone" ? group.last : group.first,
      members: least > 1 ? [now, []] : [[], then],
      start: least > 1 ? group.first.time : undefined,
      span: sides.suspects.last - sides.suspects.first,
      shift,
    };
  });
  return [...findings, ...ofVolume(groups, sides, items)];
}

Object.assign(exports, { shifts, patternFindings });
