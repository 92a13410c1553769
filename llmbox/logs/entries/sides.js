// The two sides that fs.patterns and fs.compare set against each other: suspects, and a baseline.
"use strict";

const { OPTIONS, Reading } = require("entries/reading");
const { Selection, invalid } = require("entries/selection");
const { known } = require("reading/options");

// How many entries a side has, and the time that they span.
class Side {
  count = 0;
  first = Infinity;
  last = -Infinity;

  add({ time }) {
    this.count++;
    if (time < this.first) this.first = time;
    if (time > this.last) this.last = time;
  }
}

const isFiltered = ({ level, match }) => (level ?? match ?? null) !== null;

class Sides {
  suspects = new Side();
  baseline = new Side();
  #other = null; // the reading of a baseline that has a source of its own

  // With no `baseline` among the options, `restIsBaseline` makes one of every entry that they leave out.
  constructor(space, args, options, restIsBaseline = false) {
    const { source, ...own } = known("baseline", options.baseline, [...OPTIONS, "source"]);
    const given = Object.fromEntries(Object.entries(own).filter(([, value]) => value !== undefined));
    const inherited = { ...options, since: undefined, until: undefined, ...(isFiltered(own) && { level: undefined, match: undefined }), ...given };
    this.now = new Selection(options, options);
    this.usual = options.baseline ? new Selection(inherited, inherited) : null;
    if (options.baseline && source === undefined && !this.usual.hasWindow && !isFiltered(own)) {
      throw invalid('baseline needs a source or a choice of entries, as in {baseline: {until: start}} or {baseline: {source: "good.log"}}');
    }
    this.hasBaseline = restIsBaseline || this.usual !== null;
    this.isByKind = source === undefined && (this.usual === null ? isFiltered(options) && !this.now.hasWindow : isFiltered(own) && !this.usual.hasWindow);
    this.reading = new Reading(space, args, options, [this.now, this.usual].filter(Boolean));
    if (source !== undefined) this.#other = new Reading(space, { source: [source].flat() }, inherited, [this.usual]);
    this.hasOwnSource = this.#other !== null;
    this.#both = this.#other || !this.hasBaseline ? this.now : this.#covering(options, own);
    if (this.#both !== this.now) this.reading.earliest = Math.min(this.now.earliest, this.usual?.earliest ?? -Infinity);
  }

  #both;

  // What has to be read, to find both sides in one source.
  #covering(options, own) {
    const { now, usual } = this;
    if (usual === null) return new Selection({}, options);
    const window = now.hasWindow ? { since: Math.min(now.since, usual.since), until: Math.max(now.until, usual.until) } : {};
    const [since, until] = [window.since, window.until].map((time) => (Number.isFinite(time) ? new Date(time) : undefined));
    return new Selection({ ...(isFiltered(own) ? {} : options), since, until }, options);
  }

  // Calls `take(record, isSuspect, isBaseline)` for each entry that is either.
  read(take) {
    const { now, usual, reading } = this;
    const give = (record, isSuspect, isBaseline) => {
      if (isSuspect) this.suspects.add(record);
      if (isBaseline) this.baseline.add(record);
      if (isSuspect || isBaseline) take(record, isSuspect, isBaseline);
    };
    if (this.#both === now) each(reading, now, (record) => give(record, true, false));
    else {
      each(reading, this.#both, (record) => {
        const isChosen = now.keeps(record);
        const isBaseline = usual === null ? !isChosen && !(now.hasWindow && Number.isNaN(record.time)) : usual.keeps(record);
        give(record, isChosen && (now.hasWindow || !isBaseline), isBaseline);
      });
    }
    if (this.#other) each(this.#other, usual, (record) => give(record, false, true));
  }

  // How long each side lasted, or null if rates a minute would mean nothing.
  get minutes() {
    const { suspects, baseline, now } = this;
    const span = (side) => side.last - side.first;
    const isAround = !this.hasOwnSource && baseline.first < suspects.first && baseline.last > suspects.last;
    const lengths = [span(suspects), span(baseline) - (isAround && now.hasWindow ? span(suspects) : 0)];
    if (!this.hasOwnSource && now.since > baseline.first) lengths[0] = Math.min(now.until, Math.max(suspects.last, baseline.last)) - now.since;
    return !this.isByKind && lengths.every((each) => each >= 1000) ? lengths.map((each) => each / 60_000) : null;
  }
}

function each(reading, selection, take) {
  for (const file of reading.files) {
    for (const batch of reading.records(file, selection)) for (let at = 0; at < batch.length; at++) take(batch[at]);
  }
  if (!reading.isQuiet) reading.doubts.say();
}

Object.assign(exports, { Sides, each });
