// The time that one field's value stands for.
"use strict";

const { search } = require("times/search");
const { WHOLE_DATES } = require("times/spellings");
const { Stamp } = require("times/stamp");

// A number outside the years 2000 to 2099 is more likely a duration or an id.
const [FIRST_SECOND, LAST_SECOND] = [946_684_800, 4_102_444_800];
const NUMBER = /^\d+(?:\.\d+)?(?:[eE]\+?\d+)?$/;
const TO_MICROSECONDS = /^\d{16}(?=\d{3}$)|^\d{10}\.\d{6}(?=\d+$)/;

const stamp = new Stamp();

// Seconds, milliseconds, microseconds or nanoseconds since 1970, told apart by size.
function fromEpoch(number) {
  for (let perSecond = 1; perSecond <= 1e9; perSecond *= 1000) {
    if (number < FIRST_SECOND * perSecond) break;
    if (number >= LAST_SECOND * perSecond) continue;
    // Rounding to microseconds first undoes binary fractions: .123 may be held as .12299990.
    return Math.floor(Math.round(number * (1e6 / perSecond)) / 1000);
  }
  return NaN;
}

// Drops what is finer than a microsecond, which a double could round up to the next millisecond.
function fromDigits(text) {
  const microseconds = text.length > 17 && TO_MICROSECONDS.exec(text);
  return fromEpoch(Number(microseconds ? microseconds[0] : text));
}

// MongoDB's {$date}, and the seconds and nanoseconds of protobuf and java.time.
function fromObject(value, assume) {
  if (value.$date) return timeOfValue(value.$date.$numberLong ?? value.$date, assume);
  const nanoseconds = Number(value.nanos ?? value.nanoOfSecond ?? 0);
  return fromEpoch(Number(value.seconds ?? value.epochSecond)) + Math.floor(nanoseconds / 1e6);
}

// Milliseconds since 1970, or NaN.
function timeOfValue(value, assume) {
  if (typeof value === "number") return fromEpoch(value);
  if (typeof value === "object") return value === null ? NaN : fromObject(value, assume);
  const text = String(value);
  if (NUMBER.test(text)) return fromDigits(text);
  const found = search(stamp, text, 0) || WHOLE_DATES.some((each) => stamp.read(text, 0, each));
  return found ? stamp.instant(stamp.wall(assume?.year), assume?.zone) : NaN;
}

Object.assign(exports, { fromDigits, timeOfValue });
