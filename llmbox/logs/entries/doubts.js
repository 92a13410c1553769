// What was guessed or left out, each said once for a whole call, with a count and an example.
"use strict";

const { remark, warn } = require("runtime/bridge");

const day = (time) => new Date(time).toISOString().slice(0, 10);
const plural = (count, one, many) => `${count.toLocaleString("en-US")} ${count === 1 ? one : many}`;

const OF_ENTRIES = {
  late: "came over 5 minutes or 100,000 entries late in the file, and so out of order",
  untimed: "had no time, and so were left out by since and until",
  unranked: "had no level, and so were left out by level. match can find them",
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

exports.sayGuesses = (files, { year, zone }) => {
  const about = (test, tell, say = remark) => {
    const some = files.filter((file) => file.firstLine !== "" || file.clock).filter(test);
    const others = some.length > 1 ? ` (and ${plural(some.length - 1, "more file", "more files")})` : "";
    if (some.length > 0) say(`${some[0].short}${others}: ${tell(some[0])}.`);
  };
  const has = (flag) => (file) => file.clock?.[flag];
  about(
    (file) => !file.clock,
    () => "no times were found, so each line or trace is an entry with time null, and comes first",
  );
  about(
    (file) => file.yearless && year === undefined,
    (file) => `times have no year. By the file's own date, it starts on ${day(file.first)}. If not, pass {year}`,
  );
  about(has("timeOnly"), (file) => `times have no date. By the file's own, it starts on ${day(file.first)}`);
  about(has("orderUnproven"), (file) => `day and month could be either way round. It was taken to start on ${day(file.first)}`, warn);
  about(
    (file) => file.clock?.noZone && zone === undefined,
    () => 'times have no zone, and were taken as UTC. For another, pass {zone: "Europe/Paris"}',
  );
};

exports.Doubts = Doubts;
