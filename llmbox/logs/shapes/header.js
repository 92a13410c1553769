// Learns what stands between a line's time and its message: whatever nearly every line has there.
"use strict";

const { LETTER, WORD } = require("shapes/levels");
const { PARTS } = require("times/spellings");

const { raw } = String;
const GAP = raw`(?:[ \t|]|[-:,;]+(?=[\s|]))*`;
const BRACKETS = raw`(?:\[[^[\]]*(?:\[[^[\]]*\][^[\]]*){0,9}\]|\([^()]{0,80}\)|<[^<>\s]{1,40}>)`;
const FIELD = raw`(?:${BRACKETS}|[^\s|]{1,120}(?![^\s|]))`;
const SECOND_TIME = raw`(?:${PARTS.NAME} +\d\d? )?${PARTS.SECONDS}(?=\s)`;
const MOST_PIECES = 10;
const NEARLY_ALL = 0.9;

const levelAfter = (count, names, end) =>
  raw`(?:${FIELD}${GAP}){${count}}(?:[[<(] ?|[\w-]+\.|\[[\w-]*:)?(${names})${end}`;
const LEVEL_PIECES = [0, 1, 2, 3, 4, 5, 6].flatMap((count) => [
  levelAfter(count, WORD, raw`(?: *[\]>)]|:|(?=[\s|[,]))`),
  levelAfter(count, LETTER, raw`(?:[\]>)/]|(?=[\s|]))`),
]);

// `when` is asked of the header so far. After a piece that is `last`, plain words are the message's.
const PIECES = [
  { source: BRACKETS + raw`(?=[\s|:[(])` },
  { source: raw`[^|]{0,80}\|`, when: (so) => so.hasBars },
  { source: raw`(?:\S+ +){0,3}${SECOND_TIME}`, when: (so) => !so.hasLevel && !so.isClosed },
  { source: raw`(?:#?\d+|-+)(?=[\s\]])\]?`, when: (so) => !so.isClosed },
  { source: raw`[^\s=]{1,120}(?: *\d+\))?(?::|(?<=:\d+)\])(?=\s|$)`, last: true },
  { source: raw`[^\s=]{1,120}(?= +(?:--?|:) |\t| {2})`, last: true },
  { source: raw`[\w$-]+(?:[.:/]+[\w$-]+)+(?= \[)`, when: (so) => !so.isClosed },
  { source: raw`[^\s=]+ (?:[^\s:=]+ ){0,2}?[^\s=]{1,120}:(?=\s|$)`, last: true, when: (so) => !so.hasLevel && so.hasHost },
  { source: raw`[^\s=]+(?: [^\s=]+)?(?= - )`, last: true, when: (so) => !so.hasLevel },
];

class Learner {
  source = raw`[\])"']?${GAP}`;
  upToLevel = null;
  isClosed = false;

  constructor(rests, hasLevel) {
    this.hasLevel = hasLevel;
    this.hasBars = this.#share(rests, raw`\]? ?\|`) >= NEARLY_ALL;
    this.rests = rests.map((rest) => rest.replace(new RegExp(`^${this.source}`), ""));
  }

  get hasHost() {
    return this.#share(this.rests, raw`[^\s=]+ [^\s=]+:(?=\s|$)`) >= 0.7;
  }

  #share(rests, source) {
    const pattern = new RegExp(`^(?:${source})`);
    return rests.filter((rest) => pattern.test(rest)).length / rests.length;
  }

  // A line that lacks a piece goes on without it.
  #take(source) {
    this.source += `(?:${source}${GAP})?`;
    const pattern = new RegExp(`^(?:${source})${GAP}`);
    this.rests = this.rests.map((rest) => rest.replace(pattern, ""));
  }

  takeLevel() {
    const source = LEVEL_PIECES.find((each) => this.#share(this.rests, each) >= 0.8);
    if (source) this.upToLevel = this.source + source;
    if (source) this.#take(source);
    this.hasLevel ||= Boolean(source);
  }

  takePiece() {
    const piece = PIECES.find(({ source, when, last }) => {
      if ((last && this.isClosed) || when?.(this) === false) return false;
      return this.#share(this.rests, raw`${source}(?=${GAP}\S)`) >= NEARLY_ALL;
    });
    if (piece) this.#take(piece.source);
    this.isClosed ||= Boolean(piece?.last);
    return Boolean(piece);
  }
}

// `rests` are what follows the time in each line. The pattern is sticky, and captures the level, as does
// the source `upToLevel`, which stops there.
exports.learnHeader = (rests, hasLevel) => {
  const learner = new Learner(rests.map((rest) => rest.slice(0, 600)), hasLevel);
  if (!hasLevel) learner.takeLevel();
  for (let count = 0; count < MOST_PIECES && learner.takePiece(); ) count++;
  return { header: new RegExp(learner.source, "y"), upToLevel: learner.upToLevel };
};
