// One log: its format, and the part of it that can hold a span of time.
"use strict";

const { containerFor } = require("entries/containers");
const { ofJson, ofPairs } = require("entries/fields");
const { formatFor } = require("entries/formats");
const { WINDOW } = require("entries/order");
const { learn } = require("times/learn");
const { COLOUR } = require("times/places");

const SAMPLE_LINES = 300;
const ESCAPE = 27;
const COLOURS = new RegExp(COLOUR, "g"); // which some loggers give to errors alone
const MOST_FORMATS = 4;
const MOST_ATTEMPTS = 50;
const STARTS_WITH_TIME = /^\[?(?:\d{4}[-/]\d\d[-/]\d\d[T ]|[A-Z][a-z]{2} +\d\d? |[IWEF]\d{4} )\d\d:\d\d:\d\d/;

function isOtherEntry(line) {
  const { level, severity } = line[0] === "{" ? (ofJson(line) ?? {}) : line.includes(" level=") ? ofPairs(line) : {};
  return (level ?? severity) !== undefined || STARTS_WITH_TIME.test(line);
}

function learnFormat(all, assume) {
  const lines = all.filter((line) => line.trim() !== "").map((line) => line.replace(/^\0+/, ""));
  let sample = lines.slice(0, SAMPLE_LINES);
  let clock = learn(sample, assume);
  if (clock === null && lines.length > SAMPLE_LINES) clock = learn((sample = lines.slice(-3 * SAMPLE_LINES)), assume);
  return containerFor(clock, sample, (inner) => learnFormat(inner, assume)) ?? formatFor(clock, sample);
}

class LogFile {
  others = []; // formats of lines that another program wrote among these
  #attempts = 0;
  #assume;

  // `probes` are [offset, text] from places through a large plain file.
  constructor({ path, short, mtime, head, probes }, { year, zone }, feed = null) {
    const lines = head.split("\n").slice(0, -1);
    Object.assign(this, { path, short, probes, feed, firstLine: detached(lines[0]?.slice(0, 200) ?? "") });
    this.#assume = { year, zone, latest: mtime ?? undefined };
    this.format = learnFormat(lines, this.#assume);
    this.clock = this.format.clock;
    this.first = Math.min(...this.#times(lines.slice(0, 3 * SAMPLE_LINES)));
    if (this.first === Infinity) this.first = -Infinity;
    this.clock?.restart();
  }

  get yearless() {
    const clock = this.clock?.values ?? this.clock;
    return clock?.noYear && !clock.timeOnly ? clock : null;
  }

  #times(lines) {
    return this.clock ? lines.map((line) => this.clock.read(line)).filter(Number.isFinite) : [];
  }

  start(line, previous) {
    let record = this.format.start(line.charCodeAt(0) === 0 ? line.replace(/^\0+/, "") : line, previous);
    if (record === null && line.charCodeAt(0) === ESCAPE) record = this.format.start(line.replace(COLOURS, ""), previous);
    if (record === null) return this.clock && line.charCodeAt(0) > 32 ? this.#inOtherFormat(line) : null;
    record.text = line;
    record.format = this.format;
    return record;
  }

  #inOtherFormat(line) {
    if (!isOtherEntry(line) || !Number.isNaN(this.clock.read(line))) return null;
    for (const format of this.others) {
      const record = format.start(line, null);
      if (record) return Object.assign(record, { format });
    }
    if (this.others.length === MOST_FORMATS || this.#attempts++ >= MOST_ATTEMPTS) return null;
    const format = learnFormat([line], this.#assume);
    const record = format.clock && format.start(line, null);
    if (record) this.others.push(format);
    return record && Object.assign(record, { format });
  }

  // Byte offsets, if the probes show it to be in time order. The clock is left ready for the first.
  span(since, until) {
    if (this.feed?.start > 0) {
      this.#times(this.feed.head.head.split("\n")); // it counts the years from its start
      return undefined;
    }
    const places = (this.probes ?? []).map(([offset, text]) => {
      const times = this.#times(text.split("\n"));
      return { offset, text, times, least: Math.min(...times), most: Math.max(...times) };
    });
    const timed = places.filter(({ times }) => times.length > 0);
    let newest = -Infinity;
    const isInOrder = timed.every(({ times }) => times.every((time) => time >= (newest = Math.max(newest, time)) - WINDOW));
    this.clock?.restart();
    this.probes = null;
    if (!isInOrder || 2 * timed.length <= places.length) return undefined;
    const end = timed.findIndex(({ least }) => least >= until + WINDOW);
    const passed = timed.findIndex(({ most }) => most >= since - WINDOW);
    const skipped = passed < 0 ? timed : timed.slice(0, passed);
    for (const { text } of skipped.slice(0, -1)) this.#times(text.split("\n")); // it counts the years
    return [skipped.at(-1)?.offset ?? 0, timed[end]?.offset ?? null];
  }
}

// A copy that does not keep alive the long text that it was cut from.
const detached = (text) => JSON.parse(JSON.stringify(text));

Object.assign(exports, { LogFile, detached });
