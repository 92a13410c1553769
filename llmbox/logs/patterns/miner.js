// Sorts entries into groups, in bounded memory.
"use strict";

const { gistOf } = require("patterns/gist");
const { Group } = require("patterns/groups");
const { merge, squeeze } = require("patterns/merging");
const { Tokens } = require("patterns/tokens");
const { warn } = require("runtime/bridge");
const { LEVELS } = require("shapes/levels");

const MOST_PATTERNS = 5000;
const MOST_KNOWN = 30_000; // groups that were merged, and still take their messages directly
const SEEN_BITS = 22;
const KINDS = new Map(LEVELS.map((level, at) => [level, at]));

class Miner {
  tokens = new Tokens();
  gist = ""; // of the record at hand
  #byHash = new Map();
  #groups = [];
  #known = 0;
  #added = 0;
  #seen = null; // once the messages prove to be free text: which hashes have been met
  #hadToSqueeze = false;
  #byStart = null;

  // Scans the record, and gives its kind.
  scan(record) {
    this.tokens.scan((this.gist = gistOf(record)));
    return record.status ? 8 * record.status + (KINDS.get(record.level) ?? 7) : (KINDS.get(record.level) ?? -1);
  }

  #find(kind) {
    let group = this.#byHash.get((this.tokens.hash + kind) & 0x3fffffff) ?? null;
    while (group !== null && !group.fits(kind, this.tokens)) group = group.next;
    return group;
  }

  #create(kind) {
    const hash = (this.tokens.hash + kind) & 0x3fffffff;
    const group = Object.assign(new Group(kind, this.gist, this.tokens), { next: this.#byHash.get(hash) ?? null });
    this.#byHash.set(hash, group);
    this.#groups.push(group);
    this.#known++;
    return group;
  }

  // In free text, a message gets a group of its own only if it recurs. Errors are always kept apart.
  #isWorthAGroup(kind) {
    if (this.#seen === null || (kind >= KINDS.get("error") && kind < 8 && this.#groups.length < 1.5 * MOST_PATTERNS)) return true;
    const at = (this.tokens.hash + kind) & ((1 << SEEN_BITS) - 1);
    if (++this.#seen[at] < 3) return false;
    this.#seen[at] = 0;
    return true;
  }

  // Gives its group. After `settle`, that group's `root` is its pattern.
  add(record, isNow, isBefore) {
    const kind = this.scan(record);
    let group = this.#find(kind);
    if (group === null && !this.#isWorthAGroup(kind)) {
      this.tokens.keepOnly(this.#groups.length < 1.5 * MOST_PATTERNS ? 1 : 0);
      group = this.#find(kind);
    }
    group ??= this.#create(kind);
    group.root.add(record, isNow, isBefore);
    if (this.#groups.length >= 2 * MOST_PATTERNS) this.settle();
    if (++this.#added % 100_000 === 0) for (const each of this.#groups) each.keepExamples();
    if (this.#added % 500_000 === 0) this.#seen?.fill(0);
    return group;
  }

  settle() {
    const merged = merge(this.#groups, this.#seen === null);
    if (merged.length > MOST_PATTERNS) [this.#hadToSqueeze, this.#seen] = [true, this.#seen ?? new Uint8Array(1 << SEEN_BITS)];
    this.#groups = squeeze(merged, MOST_PATTERNS);
    if (this.#known > MOST_KNOWN) [this.#byHash, this.#known] = [new Map(), 0];
    return this.#groups;
  }

  finish(isQuiet = false) {
    const groups = this.settle();
    if (this.#hadToSqueeze && !isQuiet) {
      warn(`there were over ${MOST_PATTERNS} patterns, so the rarest were merged by their first words. The counts still add up. Narrow it with level, match or since.`);
    }
    return groups;
  }

  // After `finish`: the pattern of a record like those that were added.
  patternOf(record) {
    const kind = this.scan(record);
    const found = this.#find(kind);
    if (found) return found.root.pattern;
    this.#byStart ??= Map.groupBy(this.#groups.toSorted((a, b) => b.words.length - a.words.length), ({ words }) => words[0] ?? null);
    const own = new Group(kind, this.gist, this.tokens);
    const covering = (start) => this.#byStart.get(start)?.find((group) => group.covers(own));
    return (covering(own.words[0]) ?? covering(null) ?? own).pattern;
  }
}

exports.Miner = Miner;
