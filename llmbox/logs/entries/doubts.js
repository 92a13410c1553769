// What was guessed or left out. Each is mentioned once for a whole call, and only if it could matter.
"use strict";

const { remark, warn } = require("runtime/bridge");
const { DAY } = require("times/calendar");

const NEAR = 20 * 60_000; // to a file's own date: closer than any other zone would be

const day = (time) => new Date(time).toISOString().slice(0, 10);
const plural = (count, one, many) => `${count.toLocaleString("en-US")} ${count === 1 ? one : many}`;

const OF_ENTRIES = {
  late: "came over 5 minutes or 100,000 entries late in the file, and so out of order",
  untimed: "had no time, and so were left out by since and until",
  traced: "had a stack trace but a lower level, and so were left out by level",
  split: "had over 10,000 lines or 4 MB, and so were cut into several",
};

class Doubts {
  #found = new Map();

  note(kind, { file, line }) {
    const found = this.#found.get(kind);
    if (found) found.count++;
    else this.#found.set(kind, { count: 1, place: `${file.short}:${line}` });
  }

  say() {
    for (const [kind, { count, place }] of this.#found) {
      const say = kind === "late" || kind === "split" ? remark : warn; // those lose no entry
      say(`${plural(count, "entry", "entries")}, such as ${place}, ${OF_ENTRIES[kind]}.`);
    }
    this.#found.clear();
  }
}

// A file that was last written at its last entry's time shows that it and its rotations are in UTC.
function confirmed(files) {
  const names = new Set(files.filter((file) => Math.abs(file.last - file.mtime) < NEAR).map(({ family }) => family));
  return (file) => names.has(file.family);
}

// Whether the window would find other entries if the file were from another year.
function missesByYears(file, { since, until }) {
  const end = file.last >= file.first ? file.last : (file.mtime ?? file.first);
  const isRecent = Date.now() - file.first < 300 * DAY && Math.max(since, until === Infinity ? since : until) > Date.now() - 300 * DAY;
  return !isRecent && (since > end + DAY || until < file.first - DAY);
}

exports.sayGuesses = (all, { year, zone }, selections) => {
  const files = all.filter((file) => file.firstLine !== "" || file.readers.length > 0);
  const about = (test, tell, say = remark) => {
    const some = files.filter(test);
    const others = some.length > 1 ? ` (and ${plural(some.length - 1, "more file", "more files")})` : "";
    if (some.length > 0) say(`${some[0].short}${others}: ${tell(some[0])}.`);
  };
  const windows = selections.filter(({ hasWindow }) => hasWindow);
  const timed = files.filter(({ first }) => first > -Infinity);
  const unlike = (flag) => timed.filter((file) => !file.has(flag));
  if (timed.length > 0) about((file) => file.first === -Infinity, () => "no times were found, so its entries come first");
  if (year === undefined) {
    const isApart = (file) => unlike("noYear").length > 0 && unlike("noYear").every(({ first }) => Math.abs(first - file.first) > 300 * DAY);
    about(
      (file) => file.has("noYear") && !file.has("timeOnly") && (isApart(file) || windows.some((each) => missesByYears(file, each))),
      (file) => `times have no year. By the file's own date, it starts on ${day(file.first)}. If not, pass {year}`,
      warn,
    );
  }
  const isCompared = windows.length > 0 || timed.length > 1;
  about((file) => isCompared && file.has("timeOnly"), (file) => `times have no date. By the file's own, it starts on ${day(file.first)}`);
  about(
    (file) => file.has("orderUnproven"),
    (file) => `day and month could be either way round. It was taken to start on ${day(file.first)}. If not, pass {dates: "dmy"} or {dates: "mdy"}`,
    warn,
  );
  if (zone === undefined && (windows.some(({ hasInstants }) => hasInstants) || unlike("noZone").length > 0)) {
    const isConfirmed = confirmed(timed.filter((file) => file.has("noZone")));
    about((file) => file.has("noZone") && !isConfirmed(file), () => 'times have no zone, and were taken as UTC. For another, pass {zone: "Europe/Paris"}');
  }
  for (const file of files) {
    const scale = file.formats.map(({ roles }) => roles?.scale).find((each) => each && !each.isSure);
    if (scale) return warn(`${file.short}: levels are numbers, and were taken to be ${scale.name}. If they are not, test entry.fields yourself.`);
  }
  return undefined;
};

exports.Doubts = Doubts;
