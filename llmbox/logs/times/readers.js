// Reads the times of one file's lines, in order, once their place and spelling are known.
"use strict";

const { DAY, midnight } = require("times/calendar");
const { Minute } = require("times/minute");
const { EPOCH } = require("times/sightings");
const { Stamp } = require("times/stamp");
const { fromDigits } = require("times/values");
const { zoneNamed } = require("times/zones");

const DISORDER = 5 * 60_000; // a step back that need not mean that the clocks were put back

// The flags say what the file leaves out, whatever was assumed for it.
class PlaceReader {
  start = 0;
  end = 0;
  noYear = false;
  noZone = false;
  orderUnproven = false;
  timeOnly = false;
  dateOnly = false;
  stamp = new Stamp();
  firstYear = 2000; // of the first line, if it has none
  firstDay = 0; // the same, for a time of day alone: midnight's wall time
  #before;
  #spelling;
  #zone;
  #minute = new Minute();
  #year = NaN;
  #day = NaN;
  #previous = NaN; // a wall time
  #latest = NaN; // and an instant

  constructor(place, spelling, zone) {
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
    this.#previous = this.#latest = NaN;
    this.#minute = new Minute();
  }

  // One that starts from the file's first line, and reads apart from this one.
  copy() {
    const copy = Object.assign(new PlaceReader("", this.#spelling, this.#zone), { firstYear: this.firstYear, firstDay: this.firstDay });
    copy.restart();
    return copy;
  }

  // Sources of patterns, for what stands before the time, and for the time.
  get before() {
    return this.#before?.source ?? "";
  }

  get written() {
    return this.#spelling.pattern.source;
  }

  // "dmy" or "mdy", if the spelling could be either.
  get order() {
    return this.#spelling.order;
  }

  // The time at that place in any text, if it is quick to tell. It changes nothing.
  peek(text, start) {
    if (this.#spelling !== EPOCH) return this.#minute.timeAt(text, start);
    EPOCH.pattern.lastIndex = start;
    return EPOCH.pattern.test(text) ? fromDigits(text.slice(start, EPOCH.pattern.lastIndex)) : NaN;
  }

  read(line) {
    let start = 0;
    if (this.#before !== null) {
      this.#before.lastIndex = 0;
      if (!this.#before.test(line)) return NaN;
      start = this.#before.lastIndex;
    }
    const quick = this.#minute.timeAt(line, start);
    if (Number.isNaN(quick)) return this.readAt(line, start);
    this.start = start;
    this.end = this.#minute.end;
    return quick;
  }

  readAt(line, start) {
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
    const time = this.#inOrder(wall, this.stamp.instant(wall, this.#zone));
    if (!Number.isNaN(time)) this.#minute.remember(line, this.stamp, (this.#latest = time));
    return time;
  }

  // An hour that happens twice is the second, once the log has been through the first.
  #inOrder(wall, time) {
    const isBack = time < this.#latest - DISORDER && this.#zone && !this.stamp.suffix.hasZone;
    return isBack ? time + zoneNamed(this.#zone).repeatOf(wall) : time;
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
}

exports.PlaceReader = PlaceReader;
