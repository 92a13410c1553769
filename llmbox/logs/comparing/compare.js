// fs.compare: what sets some entries apart from others.
"use strict";

const { findAffected } = require("comparing/affected");
const { areRunsOfOneScript, buildFindings } = require("comparing/builds");
const { columnsOf, placesOf } = require("comparing/columns");
const { delayFindings } = require("comparing/delays");
const { detourFindings } = require("comparing/detours");
const { numberFindings } = require("comparing/numbers");
const { findOnset, findTrigger } = require("comparing/onset");
const { Sample } = require("comparing/sample");
const { patternFindings } = require("comparing/shifts");
const { walk } = require("comparing/steps");
const { stories } = require("comparing/stories");
const { valueFindings } = require("comparing/values");
const { Entry, fieldsOf } = require("entries/entry");
const { OPTIONS } = require("entries/reading");
const { Sides } = require("entries/sides");
const { Miner } = require("patterns/miner");
const { INSPECT, whenAndWhere } = require("patterns/patterns");
const { known } = require("reading/options");
const { warn } = require("runtime/bridge");

const MOST_FINDINGS = 12;

class Finding {
  constructor({ kind, text, score, where, record }) {
    Object.assign(this, { kind, text, score: Math.round(score * 10) / 10, where, example: new Entry(record) });
  }

  [INSPECT]() {
    return `${this.kind}: ${this.text.replace(". With it: ", "\n   with it: ")}\n   e.g. ${whenAndWhere(this.example)}`;
  }
}

function inspectList() {
  const start = this.onset ? [`It began at ${this.onset.toISOString()}.`] : [];
  const lines = this.map((finding, at) => `${at + 1}. ${finding?.[INSPECT]?.() ?? finding}`);
  return [...start, ...(lines.length > 0 ? lines : ["Nothing stands out."])].join("\n");
}

// From a sample alone, so that only the entries in it need be sorted into patterns.
function onsetOf(sides) {
  const [miner, sample] = [new Miner(), new Sample()];
  const groupOf = (record) => miner.add(record, true, false);
  sides.read((record) => sample.add(record, 0, groupOf));
  sample.finish();
  miner.finish(true);
  const { items } = sample.sides[0];
  if (sides.suspects.count > 0 && sides.suspects.first === Infinity) {
    warn('these logs have no times, so there is no onset to find. Compare them with others, as in {baseline: {source: "good.log"}}.');
  }
  return findOnset(items, sample.errors.items.filter(({ time }) => Number.isFinite(time)), columnsOf(items, miner, sample.requests.key));
}

function read(sides) {
  const [miner, sample] = [new Miner(), new Sample()];
  let group;
  const groupOf = () => group;
  sides.read((record, isSuspect) => {
    group = miner.add(record, isSuspect, !isSuspect);
    sample.add(record, isSuspect ? 0 : 1, groupOf);
  });
  sample.finish();
  return { miner, sample, groups: miner.finish(true) };
}

// Entries that were chosen by their level or their text differ in their patterns as a matter of course.
function everyFinding(sides, { miner, sample, groups }, placeOf) {
  const items = sample.sides.map((side) => side.items);
  const columns = columnsOf(items.flat(), miner, sample.requests.key);
  const errors = [0, 1].map((side) => (sides.isByKind ? [] : sample.errors.items.filter((item) => item.side === side)));
  const [rates, { minutes }] = [sample.sides.map(({ rate }) => rate), sides];
  const exposure = minutes && !sides.hasOwnSource ? (minutes[0] * rates[0]) / (minutes[1] * rates[1]) : null;
  const ofColumns = [...valueFindings(columns, { errors, rates, exposure }), ...numberFindings(columns)];
  if (sides.isByKind) return ofColumns;
  const requests = walk(items, placeOf);
  const ofPatterns = patternFindings(groups, sides, items);
  findAffected(ofPatterns, columns);
  return [...ofColumns, ...ofPatterns, ...detourFindings(requests), ...delayFindings(requests)];
}

const startOf = ({ start, members }) => start ?? members[0].reduce((first, { time }) => Math.min(first, time), Infinity);

function findingsOf(sides, onset) {
  const all = read(sides);
  if (sides.suspects.count === 0 || sides.baseline.count === 0) {
    warn(`no entry is ${sides.suspects.count === 0 ? "among the suspects" : "in the baseline"}, so there is nothing to compare.`);
    return [];
  }
  if (sides.hasOwnSource && areRunsOfOneScript(all.groups)) return buildFindings(all.groups);
  const placeOf = placesOf(all.sample.sides.flatMap(({ items }) => items));
  const found = stories(everyFinding(sides, all, placeOf));
  for (const each of found) {
    each.record ??= (each.example ?? each.members[0][0] ?? each.members[1].at(-1)).record;
    each.where = { ...commonPlace(each, placeOf), ...each.where };
  }
  if (found.length > 0 && !sides.hasOwnSource && !sides.isByKind) {
    const start = onset?.getTime() ?? Math.min(...found.slice(0, 3).map(startOf));
    const trigger = findTrigger(all.groups, start === Infinity ? sides.suspects.first : start, sides, found[0].score);
    if (trigger) found.push({ ...trigger, where: placeOf({ record: trigger.record, fields: fieldsOf(trigger.record) }) });
  }
  return found.toSorted((a, b) => b.score - a.score).slice(0, MOST_FINDINGS);
}

// The place that nearly all of a finding's entries are from, if there is one.
function commonPlace({ members }, placeOf) {
  const items = (members[0].length > 0 ? members[0] : members[1]).slice(0, 200);
  const [most] = [...Map.groupBy(items.map(placeOf), (place) => Object.values(place).join()).values()].toSorted((a, b) => b.length - a.length);
  return most?.length >= 0.8 * items.length ? most[0] : {};
}

exports.compare = (space, args, given) => {
  const options = known(`${space}.compare`, given, [...OPTIONS, "baseline"]);
  const all = new Sides(space, args, options);
  const isChosen = !all.now.isAll || all.hasBaseline;
  const span = isChosen ? null : onsetOf(all);
  const [onset, until] = [span?.since, span?.until].map((time) => (Number.isFinite(time) ? new Date(time) : null));
  const chosen = isChosen ? options : span && { ...options, since: onset, until, baseline: { until: onset } };
  const sides = chosen && new Sides(space, args, chosen, true);
  if (span) sides.reading.isQuiet = true; // the first reading said it all
  const findings = sides ? findingsOf(sides, onset).map((each) => new Finding(each)) : [];
  return Object.defineProperties(findings, { onset: { value: findings.length > 0 ? onset : null }, [INSPECT]: { value: inspectList } });
};
