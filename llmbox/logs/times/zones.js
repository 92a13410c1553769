// Wall times in a named zone. Temporal takes microseconds to answer, so its answers are kept.
"use strict";

const { DAY, midnight, yearOf } = require("times/calendar");

const MINUTE = 60_000;
const MOST_KEPT = 50_000;

class Zone {
  #name;
  #days = new Map();
  #minutes = new Map();

  constructor(name) {
    this.#name = name;
  }

  // An hour that happens twice is the first. One that is skipped has the offset from before it.
  offsetAt(wall) {
    return (
      this.#steadyOffset(this.#days, DAY, wall) ??
      this.#steadyOffset(this.#minutes, MINUTE, wall) ??
      this.#ask(wall)
    );
  }

  // How much later that wall time happens again, when summer time ends. Usually 0.
  repeatOf(wall) {
    const shift = this.offsetAt(wall) - this.offsetAt(wall + 120 * MINUTE);
    return shift > 0 && this.offsetAt(wall + shift) !== this.offsetAt(wall) ? shift : 0;
  }

  // Whether this is its offset in the winter or the summer of that year.
  uses(offset, wall) {
    const year = yearOf(wall);
    return [1, 7].some((month) => this.offsetAt(midnight(year, month, 15)) === offset);
  }

  // The offset throughout the period of this length that holds `wall`, or null if it changes.
  #steadyOffset(kept, length, wall) {
    const period = Math.floor(wall / length);
    let offset = kept.get(period);
    if (offset === undefined) {
      offset = this.#ask(period * length);
      if (offset !== this.#ask((period + 1) * length - 1)) offset = null;
      if (kept.size === MOST_KEPT) kept.clear();
      kept.set(period, offset);
    }
    return offset;
  }

  #ask(wall) {
    const local = Temporal.PlainDateTime.from(new Date(wall).toISOString().slice(0, -1));
    return wall - local.toZonedDateTime(this.#name).epochMilliseconds;
  }
}

const zones = new Map();
let lastName, lastZone;

// If there is no such zone, using it throws Temporal's RangeError.
exports.zoneNamed = (name) => {
  if (name === lastName) return lastZone;
  if (zones.size === MOST_KEPT) zones.clear();
  if (!zones.has(name)) zones.set(name, new Zone(name));
  lastName = name;
  return (lastZone = zones.get(name));
};
