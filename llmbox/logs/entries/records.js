// Reads logs into records: every line of a file is in exactly one.
"use strict";

const { sayGuesses } = require("entries/doubts");
const { ofPairs } = require("entries/fields");
const { LogFile } = require("entries/files");
const { Record, withMessage } = require("entries/formats");
const { texts } = require("reading/lines");
const { stream, warn } = require("runtime/bridge");

const [MAX_LINES, MAX_SIZE] = [10_000, 4 << 20];
const HALF_A_YEAR = 183 * 86_400_000;

// Of files that begin in December and in January, the given year is the first ones'.
function acrossNewYear(files) {
  const sorted = files.filter((file) => file.yearless).toSorted((a, b) => a.first - b.first);
  const gap = sorted.findIndex((file, index) => file.first - sorted[index - 1]?.first > HALF_A_YEAR);
  for (const file of sorted.slice(0, Math.max(gap, 0))) {
    file.first = new Date(file.first).setUTCFullYear(++file.yearless.firstYear);
    file.clock.restart();
  }
  if (gap > 0) warn(`${sorted[0].short} was taken to be from the year after ${sorted[gap].short}, in ${sorted[0].yearless.firstYear}.`);
}

function* heads(space, args, options, period) {
  let text = "";
  for (const { kind, body } of stream(`${space}.logHeads`, { ...args, encoding: options.encoding, probe: !period.isAll })) {
    text += body;
    if (kind !== "head") continue;
    yield JSON.parse(text);
    text = "";
  }
}

// `space` is fs or stdin.
exports.survey = (space, args, options, period) => {
  const files =
    options.cursor === undefined
      ? heads(space, args, options, period).map((head) => new LogFile(head, options)).toArray()
      : require("entries/cursors").feeds(args, options).map((feed) => new LogFile(feed.head, options, feed));
  if (options.year !== undefined) acrossNewYear(files);
  for (const file of files) file.bytes = file.span(period.since, period.until);
  sayGuesses(files, options);
  return files;
};

// Yields arrays of those that `keeps` wants, in the file's order. With `atOnce`, its text is taken
// whole, which frees its place among the open calls.
exports.records = function* records(space, file, { encoding }, keeps, doubts, atOnce = false) {
  let [line, open, key] = [file.feed?.start ?? 0, null, file.first];
  const results = stream(`${space}.logLines`, { path: file.path, encoding, span: file.bytes }).filter(({ kind, value }) => {
    if (kind === "skipped") line = value;
    return kind !== "skipped";
  });
  const isPart = file.bytes?.[0] > 0;
  const all = file.feed?.texts() ?? texts(results);
  for (const [whole, ends, from] of atOnce ? [...all] : all) {
    const batch = [];
    for (let index = from, at = from ? ends[from - 1] + 1 : 0; index < ends.length; at = ends[index++] + 1) {
      const text = whole.substring(at, ends[index]);
      if (++line === 1 && !text.startsWith(file.firstLine)) warn(`${file.short} was rotated meanwhile, so entries may be missed. Read again.`);
      let record = file.start(text, open);
      if (record === null) {
        if (open === null && isPart) continue;
        if (open !== null && open.lines < MAX_LINES && open.text.length < MAX_SIZE) {
          open.text += `\n${text}`;
          open.lines++;
          continue;
        }
        if (open !== null) doubts.note("split", open);
        record = withMessage(new Record(open?.time ?? NaN, text), text);
      }
      if (!Number.isNaN(record.time)) key = record.time;
      record.key = key;
      record.line = line;
      record.file = file;
      if (open !== null && keeps(open)) batch.push(open);
      open = record;
    }
    yield batch;
  }
  if (open !== null && keeps(open)) yield [open];
};

exports.entry = (record) => {
  const own = record.fields ?? (record.status ? {} : ofPairs(record.message));
  const named = record.format?.fields?.(record);
  const { level, message, text, line } = record;
  const time = Number.isNaN(record.time) ? null : new Date(record.time);
  return { time, level, message, text, path: record.file.path, line, fields: named ? { ...named, ...own } : own };
};
