// fs.patterns: many entries as a page of templates.
"use strict";

const { Doubts } = require("entries/doubts");
const { Group } = require("patterns/groups");
const { LEVELS } = require("entries/levels");
const { OPTIONS } = require("entries/logs");
const { merge, squeeze } = require("patterns/merging");
const { entry, records, survey } = require("entries/records");
const { period, selector } = require("entries/selection");
const { Tokens } = require("patterns/tokens");
const { known } = require("reading/options");
const { warn } = require("runtime/bridge");

const MOST_PATTERNS = 5000;
const WIDTH = 140;

class Pattern {
  #place;

  constructor({ pattern, count, before, first, last }, hasBaseline) {
    const isRequest = first.status > 0 && !pattern.endsWith(` ${first.status}`);
    Object.assign(this, { pattern: isRequest ? `${pattern} ${first.status}` : pattern, count, level: first.level });
    Object.assign(this, { first: entry(first), last: entry(last) }, hasBaseline && { before });
    this.#place = `${first.file.short}:${first.line}`;
  }

  [Symbol.for("nodejs.util.inspect.custom")]() {
    const before = this.before === undefined ? "" : this.before ? ` (was ${this.before})` : " (new)";
    const pattern = this.pattern.length > WIDTH ? `${require("runtime/words").head(this.pattern, WIDTH)}…` : this.pattern;
    const time = this.first.time?.toISOString().slice(0, 19).concat(" ") ?? "";
    return `${this.count}×${before} ${this.level ?? "-"}: ${pattern} | first ${time}${this.#place}`;
  }
}

class Miner {
  #tokens = new Tokens();
  #byHash = new Map();
  #groups = [];
  #added = 0;
  hadToSqueeze = false;

  add(record, isNow, isBefore) {
    const { message } = record;
    const tokens = this.#tokens;
    const kind = record.status || LEVELS.indexOf(record.level);
    tokens.scan(message);
    const hash = (tokens.hash + kind) & 0x3fffffff;
    let group = this.#byHash.get(hash) ?? null;
    while (group !== null && !group.fits(kind, message, tokens)) group = group.next;
    if (group === null) {
      group = Object.assign(new Group(kind, message, tokens), { next: this.#byHash.get(hash) ?? null });
      this.#byHash.set(hash, group);
      this.#groups.push(group);
    }
    group.add(record, isNow, isBefore);
    if (this.#groups.length >= 2 * MOST_PATTERNS) this.settle();
    if (++this.#added % 100_000 === 0) for (const each of this.#groups) each.keepExamples();
  }

  // Later messages start groups afresh, which join these the next time.
  settle() {
    const merged = merge(this.#groups);
    this.hadToSqueeze ||= merged.length > MOST_PATTERNS;
    this.#groups = squeeze(merged, MOST_PATTERNS);
    this.#byHash.clear();
    return this.#groups;
  }
}

const growth = ({ count, before }) => (before === 0 ? Infinity : count / (before + 1));
const byCount = (a, b) => b.count - a.count || b.before - a.before;
const byGrowth = (a, b) => (growth(a) === growth(b) ? byCount(a, b) : growth(b) - growth(a));
const holds = ({ since, until }, { time }) => time >= since && time < until;

exports.patterns = (space, args, given) => {
  const options = known(`${space}.patterns`, given, [...OPTIONS, "baseline"]);
  const now = period(options, options);
  const then = options.baseline && period(known("baseline", options.baseline, ["since", "until"]), options);
  if (then?.isAll) throw new RangeError("baseline needs since or until, as in {baseline: {until: incidentStart}}");
  const both = then && !now.isAll ? { since: Math.min(now.since, then.since), until: Math.max(now.until, then.until) } : now;
  const [doubts, miner] = [new Doubts(), new Miner()];
  const keeps = selector(options, both, doubts);
  for (const file of survey(space, args, options, both)) {
    for (const batch of records(space, file, options, keeps, doubts)) {
      for (const record of batch) {
        const isBefore = Boolean(then) && holds(then, record);
        const isNow = now.isAll ? !isBefore : holds(now, record);
        if (isNow || isBefore) miner.add(record, isNow, isBefore);
      }
    }
  }
  doubts.say();
  const groups = miner.settle().toSorted(then ? byGrowth : byCount);
  if (miner.hadToSqueeze) {
    warn(`there were over ${MOST_PATTERNS} patterns, so the rarest were merged by their first words. The counts still add up. Narrow it with level, match or since.`);
  }
  if (then && groups.length > 0 && !groups.some(({ before }) => before > 0)) warn("no entry is in the baseline, so every pattern seems new.");
  return groups.map((group) => new Pattern(group, Boolean(then)));
};
