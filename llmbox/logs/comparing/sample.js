// A bounded sample of each side's entries. A request is in it whole, or not at all.
"use strict";

const { fieldsOf } = require("entries/entry");
const { detached } = require("entries/files");
const { keep } = require("patterns/groups");
const { isError } = require("shapes/levels");

const [MOST_ENTRIES, MOST_ERRORS] = [16_000, 4000];
const GLANCE = 1000; // entries, from which the key of a request's id is found
const FAR = 300_000; // lines. A record holds on to the text around it, so after so many it is copied
const LONGEST = 4000; // characters that are kept of an entry
const ID_KEY = /trace|req|corr|transaction|txn|^rid$|^x-?ray|^(?:job|task|op|operation|run|flow)[_.-]?id$/i;
const ID_VALUE = /^(?=.*\d)[\w:.=-]{6,80}$/;
const ID_IN_TEXT = /\b(?:req|request|trace|txn)[-_]?[\da-f][\da-f-]{3,}\b|\b[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}\b|\b[\da-f]{16,32}\b/i;

// A number from 0 to 1, which is the same for the same text.
function rankOf(text) {
  let hash = 0x811c9dc5;
  for (let at = 0; at < text.length; at++) hash = Math.imul(hash ^ text.charCodeAt(at), 16_777_619);
  return spread(hash);
}

function spread(number) {
  const mixed = Math.imul(number ^ (number >>> 16), 0x85ebca6b);
  const again = Math.imul(mixed ^ (mixed >>> 13), 0xc2b2ae35);
  return ((again ^ (again >>> 16)) >>> 0) / 2 ** 32;
}

function flattened(fields, flat = {}, start = "", depth = 0) {
  for (const key in fields) {
    const value = fields[key];
    if (typeof value !== "object") flat[start + key] = value;
    else if (value !== null && depth < 2 && !Array.isArray(value)) flattened(value, flat, `${start}${key}.`, depth + 1);
  }
  return flat;
}

// An id is on a few entries that are near one another. A user's or a host's name is spread over many.
function isRequestId(values, isNamedSo) {
  const places = Map.groupBy(values.keys().filter((at) => values[at] !== undefined), (at) => values[at]);
  const repeated = [...places.values()].filter((each) => each.length > 1);
  const spans = repeated.map((each) => each.at(-1) - each[0]).toSorted((a, b) => a - b);
  const isNear = spans[spans.length >> 1] < values.length / (isNamedSo ? 2 : 10);
  return repeated.length >= Math.max(3, places.size / 3) && isNear && (isNamedSo || places.keys().every((each) => ID_VALUE.test(each)));
}

// Gives the key, and a quick way to the id of a record.
function findRequests(records) {
  const all = records.map((record) => flattened(fieldsOf(record)));
  const keys = [...new Set(all.flatMap(Object.keys))].filter((key) => !/time|date|span|parent/i.test(key)).slice(0, 100);
  const isId = (key) => isRequestId(all.map((fields) => fields[key]), ID_KEY.test(key));
  const key = keys.toSorted((a, b) => ID_KEY.test(b) - ID_KEY.test(a)).find(isId);
  const inText = (record) => ID_IN_TEXT.exec(record.head)?.[0];
  if (key === undefined) return { idOf: isRequestId(records.map(inText), false) ? inText : () => undefined };
  const pair = new RegExp(`(?<![\\w.])${RegExp.escape(key)}="?([^\\s",;\\]]+)`);
  const idOf = (record) => record.fields?.[key] ?? pair.exec(record.head)?.[1] ?? flattened(fieldsOf(record))[key];
  return { key, idOf: (record) => `${idOf(record) ?? ""}`.replace(/^[-0]*$/, "") || undefined };
}

// Keeps the items of lowest rank: all at first, and half as many each time that it is full.
class Thinned {
  items = [];
  rate = 1;

  constructor(most) {
    this.most = most;
  }

  add(item) {
    if (this.items.push(item) <= this.most) return;
    this.rate /= 2;
    this.items = this.items.filter(({ rank }) => rank < this.rate);
  }
}

class Item {
  #fields = null;

  // `side` is 0 for a suspect, and 1 for the baseline.
  constructor(record, group, side, id, rank) {
    Object.assign(this, { record, group, side, id, rank, time: record.time, isError: isError(record.level) });
  }

  get fields() {
    return (this.#fields ??= flattened(fieldsOf(this.record)));
  }

  // What counts as one event.
  get unit() {
    return this.id ?? this;
  }
}

class Sample {
  sides = [new Thinned(MOST_ENTRIES), new Thinned(MOST_ENTRIES)];
  errors = new Thinned(MOST_ERRORS); // of both sides, since they may be too rare for the others
  requests = null;
  #early = [];
  #fresh = [];
  #count = 0;
  #line = 0;
  #distance = 0;

  // `groupOf` is called only if the record is kept.
  add(record, side, groupOf) {
    if (this.requests !== null) return this.#offer(record, side, groupOf);
    return this.#early.push([record, side, groupOf(record)]) < GLANCE ? undefined : this.finish();
  }

  finish() {
    this.requests ??= findRequests(this.#early.map(([record]) => record));
    for (const [record, side, group] of this.#early.splice(0)) this.#offer(record, side, () => group);
  }

  #offer(record, side, groupOf) {
    const id = this.requests.idOf(record);
    // One id can be on every entry, and must not fill the sample.
    const rank = id === undefined || this.sides[side].rate < 2 ** -24 ? spread(++this.#count) : rankOf(id);
    const [isUsual, isRare] = [rank < this.sides[side].rate, rank < this.errors.rate && isError(record.describe().level)];
    if (!(isUsual || isRare)) return;
    const item = new Item(record, groupOf(record), side, id, rank);
    if (isUsual) this.sides[side].add(item);
    if (isRare) this.errors.add(item);
    this.#fresh.push(item);
    this.#distance += Math.min(Math.abs(record.line - this.#line), 600) + (record.text.length >> 7);
    this.#line = record.line;
    if (this.#distance > FAR) this.#detach();
  }

  #detach() {
    for (const item of this.#fresh.splice(0)) {
      const { record, rank, side } = item;
      if (rank >= this.sides[side].rate && !(item.isError && rank < this.errors.rate)) continue;
      for (const part of ["text", "head", "more", "message"]) record[part] = record[part].slice(0, LONGEST);
      keep(record);
      item.id &&= detached(item.id);
    }
    this.#distance = 0;
  }
}

exports.Sample = Sample;
