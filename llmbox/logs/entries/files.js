// One log: its shape, as a sample of it shows, and the times that it starts and ends at.
"use strict";

const { Export, exportOf } = require("shapes/documents");
const { cleaned, formatsOf, nameOf, readersOf, shapeOf } = require("shapes/layers");
const { Parser } = require("shapes/parser");
const { DAY } = require("times/calendar");

const { parse, stringify } = require("runtime/json").exactOnes;
const DATE_IN_NAME = /(?<!\d)(20\d\d)(?:[-_.]?(0[1-9]|1[0-2])(?:[-_.]?([0-3]\d)(?:\d\d)?)?)?(?!\d)/;
const GLANCE = 900; // lines

// A copy that does not keep alive the long text that it was cut from.
const detached = (value) => parse(stringify(value));

// No entry is later than this. A date in a rotation's name outlasts copying, and the file's own does not.
function latestOf(path, mtime) {
  const [, year, month, day] = DATE_IN_NAME.exec(path.slice(path.lastIndexOf("/") + 1)) ?? [];
  const end = day ? Date.UTC(year, month - 1, day) + DAY : Date.UTC(year, month ?? 12);
  return year && Date.UTC(year, 0) < Date.now() ? Math.min(end - 61_000, Date.now()) : (mtime ?? undefined);
}

class LogFile {
  #assume;
  #sample; // it is kept only while the order of day and month is open
  #tail;
  #family;

  // `head` and `tail` are text from its two ends. `feed` is from cursors.js.
  constructor({ path, short, mtime, head, tail }, { year, zone, dates }, feed = null) {
    this.#sample = head.split("\n").slice(0, -1);
    this.#tail = tail;
    this.#assume = { year, zone, dates, latest: latestOf(path, mtime) };
    Object.assign(this, { path, short, mtime, feed, firstLine: detached(this.#sample[0]?.slice(0, 200) ?? "") });
    this.#learn(this.#sample);
  }

  #learn(lines) {
    this.shape = exportOf(lines, this.#assume) ?? shapeOf(lines, this.#assume);
    const times = this.parsed(this.#sample.slice(0, GLANCE)).map(({ time }) => time).filter(Number.isFinite);
    this.first = times.length > 0 ? Math.min(...times) : -Infinity;
    if (!this.has("orderUnproven")) this.#sample = [];
  }

  // The name that it shares with its rotations.
  get family() {
    return (this.#family ??= this.short.replace(/\.(?:gz|bz2|xz|zst)$/, "").replace(/(?<=[a-z])(?:\.\d{1,4}|[._-]20\d\d[\d_-]{2,})(?=(?:\.[a-z]+)?$)/i, ""));
  }

  get readers() {
    return readersOf(this.shape);
  }

  get formats() {
    return formatsOf(this.shape);
  }

  get name() {
    return nameOf(this.shape) || "text with no times";
  }

  // Whether its times lack something, by one of the flags in times/readers.js.
  has(flag) {
    return this.readers.some((reader) => reader[flag]);
  }

  // The time of its last entry, if it is a file whose end could be sampled.
  get last() {
    const lines = this.shape instanceof Export ? [] : (this.#tail ?? "").split("\n").slice(0, -1);
    return this.parsed(lines).findLast(({ time }) => Number.isFinite(time))?.time ?? NaN;
  }

  // For reading it from its start.
  parser(onSplit) {
    for (const reader of this.readers) reader.restart();
    const first = this.first ?? -Infinity;
    return this.shape instanceof Export ? this.shape.begin(first) : new Parser(this.shape, first, onSplit);
  }

  parsed(lines) {
    const parser = this.parser();
    lines.forEach((line, at) => parser.add(line, at + 1));
    return parser.finish();
  }

  // Readies the readers for lines from further on, since they count years from the file's start.
  passStart() {
    this.parsed(this.feed.head.head.split("\n"));
  }

  setOrder(dates) {
    this.#assume = { ...this.#assume, dates };
    this.#learn(this.#sample);
  }

  // From the lines on either side of each change of date. `lines` are all of the file's.
  settleOrder(lines) {
    const turns = [];
    let [date, previous] = ["", ""];
    for (const line of lines) {
      const found = /\d+([-/.])\d+(?:\1\d+)?(?=,? +\d\d?:\d\d)/.exec(line.slice(0, 200))?.[0] ?? date;
      if (found !== date && turns.push(previous, line) > 100) break;
      [date, previous] = [found, line];
    }
    this.#learn([...this.#sample.slice(0, 200), ...turns.slice(2).map(cleaned), ...(turns.length > 100 ? [] : [previous])]);
  }
}

Object.assign(exports, { LogFile, detached });
