// Read the times of one file's lines, in order, once its shape is known.
"use strict";

const { DAY, midnight } = require("times/calendar");
const { TimeField } = require("times/fields");
const { EPOCH } = require("times/sightings");
const { Stamp } = require("times/stamp");
const { fromDigits } = require("times/values");

// What both readers show. The flags say what the file leaves out, whatever was assumed for it.
class Reader {
  start = 0;
  end = 0;
  noYear = false;
  noZone = false;
  orderUnproven = false;
  timeOnly = false;
  dateOnly = false;
}

// For a time at a known place in the line.
class PlaceReader extends Reader {
  stamp = new Stamp();
  firstYear = 2000; // of the first line, if it has none
  firstDay = 0; // the same, for a time of day alone: midnight's wall time
  otherOrders = []; // spellings to turn to if a line rules this one out
  #before;
  #spelling;
  #zone;
  #year = NaN;
  #day = NaN;
  #previous = NaN;

  constructor(place, spelling, zone) {
    super();
    // A lazy place has to be told where to stop.
    const stop = /[+}]\?/.test(place) ? `(?<!\\d)(?=${spelling.source})` : "";
    this.#before = place ? new RegExp(`(?:${place})${stop}`, "y") : null;
    this.#spelling = spelling;
    this.#zone = zone;
  }

  // Forgets the lines that were read, for reading again from the file's first.
  restart() {
    this.#year = this.firstYear;
    this.#day = this.firstDay;
    this.#previous = NaN;
  }

  read(line) {
    let start = 0;
    if (this.#before !== null) {
      this.#before.lastIndex = 0;
      if (!this.#before.test(line)) return NaN;
      start = this.#before.lastIndex;
    }
    const spelling = this.#spelling;
    const { pattern } = spelling;
    pattern.lastIndex = start;
    if (!pattern.test(line)) return NaN;
    const end = pattern.lastIndex;
    this.start = start;
    this.end = end;
    if (spelling === EPOCH) return fromDigits(line.slice(start, end));
    this.stamp.take(line, start, end, spelling);
    const wall = this.#wall();
    return this.stamp.instant(Number.isNaN(wall) ? this.#inOtherOrder(line) : wall, this.#zone);
  }

  #wall() {
    const { stamp } = this;
    if (stamp.year >= 0) return stamp.wall();
    if (stamp.clock < 0) return NaN;
    const wall = stamp.month < 0 ? this.#onNearDay() : this.#inNearYear();
    if (!Number.isNaN(wall)) this.#previous = wall;
    return wall;
  }

  // A long step back is the year's end. Nearly a year forward is a late line from before it.
  #inNearYear() {
    const step = this.#inYear() - this.#previous;
    if (step < -180 * DAY) this.#year++;
    else if (step > 334 * DAY) this.#year--;
    return this.#inYear();
  }

  // A leap day in a year that was wrongly assumed still begins an entry.
  #inYear() {
    const { month, day, clock } = this.stamp;
    if (month === 2 && day === 29) return midnight(this.#year, 2, 28) + DAY + clock;
    return midnight(this.#year, month, day) + clock;
  }

  #onNearDay() {
    const step = this.#day + this.stamp.clock - this.#previous;
    if (step < -DAY / 2) this.#day += DAY;
    else if (step > (DAY * 23) / 24) this.#day -= DAY;
    return this.#day + this.stamp.clock;
  }

  #inOtherOrder(line) {
    for (const spelling of this.otherOrders) {
      this.stamp.take(line, this.start, this.end, spelling);
      const wall = this.#wall();
      if (Number.isNaN(wall)) continue;
      this.#spelling = spelling;
      this.otherOrders = [];
      return wall;
    }
    return NaN;
  }
}

const LOGFMT = /^[\w.@-]+=/;

// For JSON lines and logfmt, where a key says which time is the entry's.
class FieldReader extends Reader {
  field = new TimeField();
  values = null; // a reader for the field's text, where one value alone does not settle it
  #assume;

  constructor(assume) {
    super();
    this.#assume = assume;
  }

  restart() {
    this.values?.restart();
  }

  finds(line) {
    if (line.startsWith("{")) return this.field.inJson(line, 0, this.#assume);
    return LOGFMT.test(line) && this.field.inLogfmt(line, this.#assume);
  }

  read(line) {
    if (!this.finds(line)) return NaN;
    const { time, value, start, end } = this.field;
    this.start = start;
    this.end = end;
    return (typeof value === "string" && this.values?.read(value)) || time;
  }
}

Object.assign(exports, { FieldReader, PlaceReader });
