// Makes a reader for one group of sightings, settling what it can by trying it on the sample.
"use strict";

const { DAY, latestWall, yearOf } = require("times/calendar");
const { isFirst, looseOutline } = require("times/places");
const { PlaceReader } = require("times/readers");
const { EPOCH, isDateOnly } = require("times/sightings");
const { spelling: makeSpelling } = require("times/spellings");
const { ATTACHED_SUFFIX } = require("times/suffix");

const ORDERS = { "??y": ["mdy", "dmy"], "??Y": ["mdY", "dmY", "Ymd"], "??": ["md", "dm"] };
const SURELY_A_ZONE = /[+-]0|:|UTC|GMT|[SDE]T\b/;
const MINUTE = 60_000;

const largest = (numbers) => numbers.reduce((a, b) => Math.max(a, b), -Infinity);

// What the reader finds: the time of each entry, and the line and the column of the first.
function readAll(reader, lines) {
  const trial = { reader, times: [], line: -1, start: 0, text: "" };
  reader.restart();
  lines.forEach((text, line) => {
    const time = reader.read(text);
    if (Number.isNaN(time)) return;
    if (trial.times.push(time) === 1) Object.assign(trial, { line, start: reader.start, text });
  });
  reader.restart();
  return trial;
}

// Notes what the times leave out. A year or day is the latest that puts no entry after `latest`.
function fillIn(reader, lines, { year, latest }) {
  const { text, times } = readAll(reader, lines);
  if (times.length === 0) return;
  reader.read(text);
  const { stamp } = reader;
  const { hasZone } = stamp.suffix;
  const last = () => largest(readAll(reader, lines).times);
  Object.assign(reader, { noYear: stamp.year < 0, timeOnly: stamp.month < 0, noZone: !hasZone });
  if (reader.timeOnly) {
    reader.firstDay = (Math.floor(latest / DAY) + 1) * DAY;
    while (last() > latest + MINUTE) reader.firstDay -= DAY;
  } else if (reader.noYear && year) {
    reader.firstYear = Math.trunc(year);
  } else if (reader.noYear) {
    reader.firstYear = yearOf(latestWall(stamp.month, stamp.day, stamp.clock, latest));
    for (let tries = 0; tries < 8 && last() > latest + DAY; tries++) reader.firstYear--;
  }
}

function attempt(where, spelling, lines, assume) {
  const reader = new PlaceReader(where, spelling, assume.zone);
  if (spelling !== EPOCH) fillIn(reader, lines, assume);
  reader.dateOnly = isDateOnly(spelling);
  return { ...readAll(reader, lines), spelling };
}

// Where few lines have one, "+1000" or "2024" after the clock belongs to the message.
function withTrueSuffix({ spelling, suffixes }) {
  const spaced = suffixes.filter((suffix) => /^[^Zz+-]/.test(suffix));
  const isReal = spaced.length >= suffixes.length / 2 || spaced.some((s) => SURELY_A_ZONE.test(s));
  if (isReal || spelling.clock === "none") return spelling;
  const { fields, source, clock } = spelling;
  return makeSpelling(fields, source, { clock, suffix: ATTACHED_SUFFIX });
}

// The number of fields before the time may vary: a thread's name can have spaces in it.
function widened(group, { spelling, times: few }, lines, assume) {
  const [before] = group.befores;
  if (isFirst(before) || /^\s/.test(before)) return group.place;
  const wide = `${group.place}|${looseOutline(group.befores)}`;
  if (before.endsWith("[")) return wide;
  const more = attempt(wide, spelling, lines, assume).times;
  const [from, to] = [-largest(few.map((time) => -time)), largest(few)];
  const margin = Math.max(to - from, DAY);
  const near = more.filter((time) => time >= from - margin && time <= to + margin);
  const gained = more.length - few.length;
  return gained > 0 && near.length - few.length >= gained * 0.9 ? wide : group.place;
}

const steps = ({ times }) => times.slice(1).map((time, index) => Math.abs(time - times[index]));

// Smaller is likelier, and the first difference decides. After these, the order in ORDERS does.
function doubts(trial, { year, latest }) {
  const last = largest(trial.times);
  return [
    -trial.times.length,
    year && yearOf(trial.times[0]) !== Number(year) ? 1 : 0,
    last > latest + DAY ? 1 : 0,
    Math.round(steps(trial).reduce((sum, step) => sum + step, 0) / DAY),
    Math.abs(latest - last) < 2 * DAY ? 0 : 1,
    trial.reader.noYear ? 0 : -yearOf(last),
  ];
}

function likeliestOrder(trials, assume) {
  const [best, ...rest] = trials
    .map((trial) => ({ ...trial, doubts: doubts(trial, assume) }))
    .toSorted((a, b) => a.doubts.map((each, index) => each - b.doubts[index]).find(Boolean) ?? 0);
  // Entries that run on through midnight rule out an order in which they would leap a month.
  const isSteady = largest(steps(best)) < DAY / 2;
  const open = rest.filter(
    (other) =>
      other.times.length === best.times.length && !(isSteady && largest(steps(other)) > 20 * DAY),
  );
  best.reader.orderUnproven = open.length > 0;
  return best;
}

exports.tryGroup = (group, lines, assume) => {
  const spelling = withTrueSuffix(group);
  const nameOf = (order) => ({ d: "dmy", m: "mdy" })[order[0]];
  const orders = ORDERS[spelling.fields.join("")]?.filter((order) => !assume.dates || nameOf(order) === assume.dates);
  const spellings = orders?.map((order) => ({ ...spelling, fields: [...order], order: nameOf(order) })) ?? [spelling];
  const attempts = (where) => spellings.map((each) => attempt(where, each, lines, assume));
  const best = (where) => (orders ? likeliestOrder(attempts(where), assume) : attempts(where)[0]);
  const strict = best(group.place);
  const where = widened(group, strict, lines, assume);
  const trial = where === group.place ? strict : best(where);
  return { ...trial, before: group.befores[0], isEpoch: spelling === EPOCH };
};
