// Learns from a sample of one file how its entries' times are spelled, and where they stand.
"use strict";

const { DAY } = require("times/calendar");
const { isFirst } = require("times/places");
const { sightings } = require("times/sightings");
const { tryGroup } = require("times/trial");

const MOST_TRIED = 6;
const YEAR = 365.25 * DAY;

const distinct = ({ times }) => new Set(times).size;
const isPartial = ({ reader }) => reader.timeOnly || reader.dateOnly;
const recursBeside = (count, most) => count >= most || count >= Math.max(2, most / 10);
const median = (times) => times.toSorted((a, b) => a - b)[times.length >> 1];

// Ids have ten digits too, but they scatter over decades, or lie in the future.
function areEpochs({ times }, latest) {
  const middle = median(times);
  const near = times.filter((time) => Math.abs(time - middle) < 3 * YEAR);
  return middle <= latest + DAY && near.length >= times.length * 0.9;
}

// Whether it is more than a date that some lines happen to mention.
function isPlausible(trial, lines, latest) {
  const count = trial.times.length;
  if (count === 0 || (trial.isEpoch && !areEpochs(trial, latest))) return false;
  const isIndented = /^\s/.test(trial.before);
  const peers = lines.filter((line) => (isIndented ? /\S/ : /^\S/).test(line)).length;
  const isWeak = isIndented || trial.isEpoch || isPartial(trial);
  if (isFirst(trial.before) && !isWeak) return true;
  if (!isFirst(trial.before) && isWeak) return count >= peers / 2;
  return count >= peers / 3 || (count >= 2 && trial.line === 0) || count >= Math.max(5, peers / 10);
}

// Whether the same lines have a better time in `other`.
function isOutdone(trial, other) {
  if (other === trial || isPartial(other) || other.times.length < trial.times.length * 0.9) {
    return false;
  }
  if (trial.isEpoch) {
    const gap = Math.abs(median(trial.times) - median(other.times));
    const apart = other.reader.noYear ? Math.abs(gap - Math.round(gap / YEAR) * YEAR) : gap;
    return !other.isEpoch && apart > 2 * DAY && distinct(other) > 1;
  }
  if (isPartial(trial)) return !other.isEpoch && distinct(other) >= distinct(trial) / 2;
  const isInFileName = /\w[-_./]$/.test(trial.before);
  return isInFileName && distinct(other) >= distinct(trial);
}

// An entry comes before its continuation lines, and its own time before those in its message. So
// of the times that recur, the first is the entries'.
function bestByPlace(lines, assume) {
  const groups = sightings(lines);
  const plausible = groups
    .filter(({ befores }, rank) => rank < MOST_TRIED || isFirst(befores[0]))
    .map((group) => tryGroup(group, lines, assume))
    .filter((trial) => isPlausible(trial, lines, assume.latest));
  const trials = plausible.filter((trial) => !plausible.some((other) => isOutdone(trial, other)));
  const most = Math.max(...trials.map(({ times }) => times.length));
  const recurs = ({ times, before }) =>
    recursBeside(times.length, most) || (isFirst(before) && times.length > 2);
  return trials.filter(recurs).toSorted((a, b) => a.line - b.line || a.start - b.start)[0];
}

// Returns a reader, or null if the sample has no times. `year` is the first line's, `zone` is for
// times that have none, `dates` is the order of day and month, and `latest` is when the file was
// last written, in milliseconds.
exports.learn = (lines, { latest = Date.now(), ...assume } = {}) => bestByPlace(lines, { latest, ...assume })?.reader ?? null;
