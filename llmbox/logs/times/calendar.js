// Dates as numbers. A "wall" time is what a clock shows, in milliseconds, as though it were UTC.
"use strict";

const DAY = 86_400_000;
const DAYS_BEFORE_MONTH = [0, 31, 59, 90, 120, 151, 181, 212, 243, 273, 304, 334, 365];
const DAYS_BEFORE_1970 = 719_528;

// Midnight's wall time, or NaN if there is no such date. Date.UTC is several times slower.
function midnight(year, month, day) {
  if (!(year >= 0 && year <= 9999 && month >= 1 && month <= 12 && day >= 1)) return NaN;
  const leap = year % 4 === 0 && (year % 100 !== 0 || year % 400 === 0) ? 1 : 0;
  const ofYear = DAYS_BEFORE_MONTH[month - 1] + (month > 2 ? leap : 0) + day - 1;
  if (ofYear >= DAYS_BEFORE_MONTH[month] + (month > 1 ? leap : 0)) return NaN;
  const leapDays = ((year + 3) >> 2) - (((year + 99) / 100) | 0) + (((year + 399) / 400) | 0);
  return (year * 365 + leapDays + ofYear - DAYS_BEFORE_1970) * DAY;
}

const lastAsked = { from: 0, year: 1970 };

function yearOf(wall) {
  if (!(wall >= lastAsked.from && wall < lastAsked.from + 365 * DAY)) {
    lastAsked.year = new Date(wall).getUTCFullYear();
    lastAsked.from = midnight(lastAsked.year, 1, 1);
  }
  return lastAsked.year;
}

// The wall time in the latest year that does not put it after `now`, with a day's grace for zones.
function latestWall(month, day, clock, now) {
  const limit = now + DAY;
  const last = yearOf(limit);
  // Leap days can be eight years apart.
  for (let year = last; year >= last - 8; year--) {
    const wall = midnight(year, month, day) + clock;
    if (wall <= limit) return wall;
  }
  return NaN;
}

Object.assign(exports, { DAY, midnight, yearOf, latestWall });
