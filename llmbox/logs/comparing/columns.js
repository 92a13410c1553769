// The sample by column: one for each field, and for each wildcard of each pattern.
"use strict";

const { clipped, quoted } = require("patterns/patterns");

const MOST_COLUMNS = 400;
const LEAST_VALUES = 10;
const NUMBER = /^(-?\d{1,12}(?:\.\d+)?) ?(ns|[µu]s|ms|s|[kKMG]i?B|B|bytes|%)?$/;
const FACTORS = { ns: 1e-6, µs: 1e-3, us: 1e-3, ms: 1, s: 1000 };
const TIME = /\d\d:\d\d:\d\d|^\d{4}-\d\d-\d\d|^1\d{9}(?:\d{3})*(?:\.\d+)?$/;
const NAMES_ONLY = /status|code|version|release|build|shard|partition|port|(?:^|[_.-])[a-z]?id$|[a-z]Id$|tenant|node|worker|line/i;
const NO_FINDING = /^(?:(?:log[._]?)?level.*|severity.*|lvl|priority|[pt]id|thread.*|caller|stream|(?:client_)?port)$/i;
// The earlier tells better where an entry comes from.
const PLACES = [/^(?:service|svc)(?:[._-]?name)?$/i, /^(?:source|app(?:lication)?|component|container(?:_?name)?|job|unit)$/i, /^(?:pod|host(?:name)?|instance|node)$/i];

class Column {
  items = [[], []];
  values = [[], []];
  #byItem = null;

  // `key` is null for a wildcard, which has a `pattern`.
  constructor(name, key, pattern = null) {
    Object.assign(this, { name, key, pattern });
  }

  add(item, value) {
    this.items[item.side].push(item);
    this.values[item.side].push(value);
  }

  // Decides whether it holds names, numbers, or neither, as with ids and times.
  classify() {
    const all = this.values.flat();
    const distinct = new Set(all).size;
    const some = all.filter((_, at) => at % Math.ceil(all.length / 50) === 0);
    const most = (form) => some.filter((value) => form.test(value)).length >= 0.9 * some.length;
    const isTime = most(TIME);
    this.hasNumbers = !isTime && most(NUMBER) && !NAMES_ONLY.test(this.key ?? "");
    this.hasNames = !isTime && distinct <= all.length / 3 && (!this.hasNumbers || distinct <= 3);
    this.distinct = distinct;
  }

  valueIn(item) {
    if (this.key !== null) return item.fields[this.key];
    this.#byItem ??= new Map(this.items.flatMap((items, side) => items.map((each, at) => [each, this.values[side][at]])));
    return this.#byItem.get(item);
  }

  where(value) {
    return this.key === null ? {} : { [this.key]: value };
  }

  naming(value) {
    return this.key === null ? `${clipped(`${value}`, 60)} in ${quoted(this.pattern, 70)}` : `${this.key}=${clipped(`${value}`, 60)}`;
  }
}

// Durations are in milliseconds, whatever their unit.
function numberOf(value) {
  const found = typeof value === "number" ? null : NUMBER.exec(value);
  return found ? found[1] * (FACTORS[found[2]] ?? 1) : typeof value === "number" ? value : NaN;
}

// Calls `take` with a name for each of the entry's wildcards, and its text.
function wildcards({ record, group }, miner, take) {
  const { root } = group;
  if (!root.shown.includes("<*>") || record.message === record.head) return;
  miner.scan(record);
  const { gist, tokens } = miner;
  for (let at = 0, place = 0; at < tokens.count; at++) {
    const text = gist.slice(tokens.starts[at], tokens.ends[at]);
    if (!tokens.isValue[at] && root.words.indexOf(text, place) >= 0) place = root.words.indexOf(text, place) + 1;
    else if (gist[tokens.starts[at] - 1] !== "=") take(place, root.words[place - 1], text); // a pair is a field
  }
}

// Files that are written side by side, as each host's are, and not one after another.
function areSideBySide(items) {
  const timed = items.filter(({ time }) => Number.isFinite(time));
  const firstOf = (some) => some.reduce((first, { time }) => Math.min(first, time), Infinity);
  const [first, last] = [firstOf(timed), timed.reduce((latest, { time }) => Math.max(latest, time), -Infinity)];
  const starts = [...Map.groupBy(timed, ({ record }) => record.file.family).values()].map(firstOf);
  return starts.length > 2 && starts.filter((start) => start < first + (last - first) / 20).length >= 0.8 * starts.length;
}

exports.columnsOf = (items, miner, idKey) => {
  const namesFiles = !Object.keys(items[0]?.fields ?? {}).some((key) => PLACES.some((form) => form.test(key))) && areSideBySide(items);
  const [fields, ofPatterns] = [new Map(), new Map()];
  for (const item of items) {
    if (namesFiles) item.fields.file ??= item.record.file.family;
    for (const key in item.fields) {
      const value = item.fields[key];
      if (value === item.record.message || value === undefined || value === "" || key === idKey) continue;
      if (!fields.has(key) && fields.size < 10 * MOST_COLUMNS) fields.set(key, NO_FINDING.test(key) ? null : new Column(key, key));
      fields.get(key)?.add(item, value);
    }
    const { root } = item.group;
    const own = ofPatterns.get(root) ?? ofPatterns.set(root, []).get(root);
    wildcards(item, miner, (place, word, text) => {
      own[place] ??= new Column(`the number ${word ? `after "${word}" ` : ""}in ${quoted(root.pattern, 70)}`, null, root.pattern);
      own[place].add(item, text);
    });
  }
  const size = (column) => column.values[0].length + column.values[1].length;
  const all = [...fields.values(), ...ofPatterns.values().flatMap((each) => each)].filter((column) => column && size(column) >= LEAST_VALUES);
  const largest = all.toSorted((a, b) => size(b) - size(a)).slice(0, MOST_COLUMNS);
  for (const column of largest) column.classify();
  return largest;
};

// Gives a function from an item to the fields that say which program wrote it.
exports.placesOf = (items) => {
  const keys = [...new Set(items.filter((_, at) => at % 16 === 0).flatMap(({ fields }) => Object.keys(fields)))];
  const varies = (key) => new Set(items.map(({ fields }) => fields[key])).size > 1;
  const named = PLACES.flatMap((form) => keys.filter((key) => form.test(key)));
  const key = named.find(varies) ?? named[0];
  const stem = ({ record }) => record.file.family;
  const areFiles = new Set(items.filter(({ side }) => side === 0).map(stem)).size > 1;
  return (item) => (item.fields[key] === undefined ? (areFiles ? { file: stem(item) } : {}) : { [key]: item.fields[key] });
};

exports.isPlace = (key) => PLACES.slice(0, 2).some((form) => form.test(key));
exports.numberOf = numberOf;
