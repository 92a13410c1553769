// Puts records in time order: a file's own, within a window, and then those of many files.
"use strict";

const WINDOW = 5 * 60_000;
const MOST_HELD = 100_000;
const LEAST_HELD = 2000;

const byKey = (a, b) => (a.key < b.key ? -1 : a.key > b.key ? 1 : 0);

function isSorted(batch) {
  for (let index = 1; index < batch.length; index++) if (batch[index].key < batch[index - 1].key) return false;
  return true;
}

function mergeInto(held, from, batch) {
  if (!isSorted(batch)) batch.sort(byKey);
  let old = held.length - 1;
  for (let index = 0; index < batch.length; index++) held.push(batch[index]);
  if (old < from || held[old].key <= batch[0].key) return;
  for (let to = held.length - 1, next = batch.length - 1; next >= 0; to--) {
    held[to] = old >= from && held[old].key > batch[next].key ? held[old--] : batch[next--];
  }
}

// How many entries each of so many open files may hold back.
exports.roomFor = (files) => Math.max(LEAST_HELD, MOST_HELD / files);

// Yields arrays. `onLate` is told of each record that comes after later ones have gone.
exports.reordered = function* reordered(batches, room, onLate) {
  let [held, from, gone] = [[], 0, -Infinity];
  for (const batch of batches) {
    if (batch.length === 0) continue;
    if (from === held.length && batch[0].key >= gone && batch.at(-1).key <= batch.floor && isSorted(batch)) {
      gone = batch.at(-1).key;
      yield batch;
      continue;
    }
    const horizon = batch.at(-1).key - WINDOW; // not the newest, which may be one wild time
    const waiting = batch.length;
    mergeInto(held, from, batch);
    for (let index = 0; index < waiting && batch[index].key < gone; index++) onLate(batch[index]);
    let to = from;
    while (to < held.length - waiting && (held[to].key <= horizon || held.length - to > room)) to++;
    while (to < held.length && held[to].key <= batch.floor) to++;
    if (to === from) continue;
    gone = Math.max(gone, held[to - 1].key);
    yield held.slice(from, to);
    from = to;
    if (from > held.length / 2) [held, from] = [held.slice(from), 0];
  }
  yield held.slice(from);
};

class Head {
  batch = [];
  index = 0;

  constructor(batches, rank) {
    this.batches = batches;
    this.rank = rank;
  }

  // Says whether there is a record at `index`.
  fill() {
    while (this.index === this.batch.length) {
      const { value, done } = this.batches.next();
      if (done) return false;
      [this.batch, this.index] = [value, 0];
    }
    this.key = this.batch[this.index].key;
    return true;
  }

  isBefore(other) {
    return this.key < other.key || (this.key === other.key && this.rank < other.rank);
  }
}

// A file is opened only once the others have come near its first time, so rotations take turns.
exports.merged = function* merged(files, open) {
  const waiting = files.toSorted((a, b) => (a.first < b.first ? -1 : a.first > b.first ? 1 : 0));
  const heads = []; // the earliest last
  let [opened, out] = [0, []];
  const place = (head) => {
    let [low, high] = [0, heads.length];
    while (low < high) {
      const middle = (low + high) >> 1;
      if (head.isBefore(heads[middle])) low = middle + 1;
      else high = middle;
    }
    heads.splice(low, 0, head);
  };
  try {
    while (heads.length > 0 || opened < waiting.length) {
      const due = opened < waiting.length ? waiting[opened].first - WINDOW : Infinity;
      if (heads.length === 0 || due < heads.at(-1).key) {
        const head = new Head(open(waiting[opened], heads.length + 1), opened++);
        if (head.fill()) place(head);
        continue;
      }
      const head = heads.at(-1);
      out.push(head.batch[head.index++]);
      if (head.index === head.batch.length || out.length > 500) {
        yield out; // before reading on, which may fail
        out = [];
      }
      if (!head.fill()) heads.pop();
      else if (heads.length > 1 && !head.isBefore(heads.at(-2))) place(heads.pop());
    }
  } finally {
    for (const head of heads) head.batches.return();
  }
};

exports.WINDOW = WINDOW;
