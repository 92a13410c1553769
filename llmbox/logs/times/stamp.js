// Reads a written time's fields, and works out the instant. Capturing groups would cost more than
// all of this, so a spelling's pattern only checks the text, and the digits are read in place.
"use strict";

const { warn } = require("runtime/bridge");
const { offsetOf } = require("times/abbreviations");
const { latestWall, midnight } = require("times/calendar");
const { monthAt } = require("times/spellings");
const { NO_SUFFIX, suffixOf } = require("times/suffix");
const { zoneNamed } = require("times/zones");

const [ZERO, COLON, POINT, COMMA, LETTERS] = [..."0:.,A"].map((each) => each.charCodeAt(0));
const PLURAL = / [a-z]+s\b(?![[:=.-])/y;

// One is used again for every line. A year, month or day that is not written is -1.
class Stamp {
  spelling = null;
  start = 0;
  end = 0;
  year = -1;
  month = -1;
  day = -1;
  clock = 0; // milliseconds since midnight, or -1 if there is no such time
  isAmbiguous = false; // as 03/04/2026 is
  suffix = NO_SUFFIX;
  secondsAt = -1; // where they start, if they follow a colon
  suffixAt = 0;
  #at = 0;
  // The last text up to the character after its hour, which the next most often shares.
  #head = "";
  #headYear = -1;
  #hour = 0;

  // Says whether `text` has that spelling at `start`.
  read(text, start, spelling) {
    const { pattern } = spelling;
    pattern.lastIndex = start;
    if (!pattern.test(text)) return false;
    this.take(text, start, pattern.lastIndex, spelling);
    return true;
  }

  // The same, for text that is known to match.
  take(text, start, end, spelling) {
    const isSameHour = spelling === this.spelling && text.startsWith(this.#head, start);
    this.spelling = spelling;
    this.start = this.#at = start;
    this.end = end;
    this.suffix = NO_SUFFIX;
    this.clock = 0;
    this.secondsAt = -1;
    if (spelling.clock === "none") return this.#readDate(text, spelling.fields);
    if (isSameHour) {
      this.year = this.#headYear;
      this.#at = start + this.#head.length - 1;
    } else {
      this.#readDate(text, spelling.fields);
      this.#headYear = this.year;
      this.#hour = this.#number(text, 2);
      this.#head = text.slice(start, this.#at + 1);
    }
    this.#readClock(text, spelling.clock === "fixed");
  }

  // `year` is for a stamp that has none. Without either, it is the latest that is past.
  wall(year) {
    if (this.clock < 0 || this.isAmbiguous) return NaN;
    if (this.year >= 0) return midnight(this.year, this.month, this.day) + this.clock;
    if (year) return midnight(Math.trunc(year), this.month, this.day) + this.clock;
    return latestWall(this.month, this.day, this.clock, Date.now());
  }

  // `zone` is for a stamp that has none. Without either, it is UTC.
  instant(wall, zone) {
    const { suffix } = this;
    if (Number.isNaN(wall)) return NaN;
    if (suffix.offset !== null) return wall - suffix.offset;
    if (suffix.name !== null) return wall - offsetOf(suffix.name, wall, zone);
    if (suffix.zone !== null) return wall - suffix.zone.offsetAt(wall);
    return zone ? wall - zoneNamed(zone).offsetAt(wall) : wall;
  }

  // Warns if the offset may be a count, as in "+1000 widgets".
  doubtOffset(text) {
    PLURAL.lastIndex = this.end;
    if (!PLURAL.test(text)) return;
    warn(`"${this.suffix.text.trim()}" after a time was taken as its offset, but may be a count.`);
  }

  #readDate(text, fields) {
    this.year = this.month = this.day = -1;
    this.isAmbiguous = false;
    for (let index = 0; index < fields.length; index++) {
      const field = fields[index];
      if (field === "M") {
        this.month = this.#monthName(text);
        continue;
      }
      const number = this.#number(text, field === "y" ? 4 : 2);
      if (field === "d") this.day = number;
      else if (field === "m") this.month = number;
      else if (field === "y") this.year = number;
      else if (field === "Y") this.year = number + (number < 69 ? 2000 : 1900);
      else if (index === 0) this.month = number;
      else this.#settleOrder(number, fields[2] === "Y");
    }
  }

  #settleOrder(second, yearMayBeFirst) {
    const first = this.month;
    this.month = Math.min(first, second);
    this.day = Math.max(first, second);
    this.isAmbiguous = yearMayBeFirst || (first !== second && this.day <= 12);
  }

  #readClock(text, isFixed) {
    const { end } = this;
    let hour = this.#hour;
    const minute = this.#number(text, 2);
    const hasSeconds = isFixed || (this.#at < end && text.charCodeAt(this.#at) === COLON);
    if (hasSeconds && !isFixed) this.secondsAt = ++this.#at;
    const second = hasSeconds ? this.#number(text, 2) : 0;
    const milliseconds = this.#at < end ? this.#fraction(text) : 0;
    this.suffixAt = this.#at;
    if (this.#at < end) {
      const suffix = (this.suffix = suffixOf(text.slice(this.#at, end)));
      if (suffix.addedHours !== null && hour <= 12) hour = (hour % 12) + suffix.addedHours;
      if (this.year < 0) this.year = suffix.year;
    }
    const exists = hour <= 23 && minute <= 59 && second <= 60;
    this.clock = exists ? ((hour * 60 + minute) * 60 + second) * 1000 + milliseconds : -1;
  }

  // The next run of digits, or the first `most` of them.
  #number(text, most) {
    const { end } = this;
    let at = this.#at;
    let value;
    do value = text.charCodeAt(at++) - ZERO;
    while (value >>> 0 > 9);
    for (; --most > 0 && at < end; at++) {
      const digit = text.charCodeAt(at) - ZERO;
      if (digit >>> 0 > 9) break;
      value = value * 10 + digit;
    }
    this.#at = at;
    return value;
  }

  #monthName(text) {
    let at = this.#at;
    while (text.charCodeAt(at) < LETTERS) at++;
    if (at > this.start && (text.charCodeAt(at - 1) - ZERO) >>> 0 <= 9) at += 3; // as in 2nd March
    this.#at = at + 3;
    return monthAt(text, at);
  }

  // In milliseconds. After a colon they are a count, so :6 is 6 where .6 is 600.
  #fraction(text) {
    const mark = text.charCodeAt(this.#at);
    if (mark === COLON) return this.#number(text, 3);
    if (mark !== POINT && mark !== COMMA) return 0;
    const { end } = this;
    let at = this.#at + 1;
    let value = 0;
    for (let worth = 100; at < end; at++, worth = (worth / 10) | 0) {
      const digit = text.charCodeAt(at) - ZERO;
      if (digit >>> 0 > 9) break;
      value += digit * worth;
    }
    this.#at = at;
    return value;
  }
}

exports.Stamp = Stamp;
