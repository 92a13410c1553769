// Lists the logs of a source, and settles what their times leave open.
"use strict";

const { LogFile } = require("entries/files");
const { every } = require("reading/lines");
const { remark, stream } = require("runtime/bridge");

const HALF_A_YEAR = 183 * 86_400_000;

function* heads(space, args, encoding) {
  let text = "";
  for (const { kind, body } of stream(`${space}.logHeads`, { ...args, encoding })) {
    text += body;
    if (kind !== "head") continue;
    yield JSON.parse(text);
    text = "";
  }
}

// Once for all of the files: by one that shows it, or else by reading on in those that do not.
function settleOrder(space, files, encoding) {
  const open = () => files.filter((file) => file.has("orderUnproven"));
  const shown = () => new Set(files.flatMap((file) => file.readers.filter((each) => each.order && !each.orderUnproven).map((each) => each.order)));
  for (const file of open()) {
    if (shown().size === 1) break;
    file.settleOrder(every(stream(`${space}.logLines`, { path: file.path, encoding, isGlance: true })));
  }
  const [order, other] = shown();
  if (order && !other) for (const file of open()) file.setOrder(order);
}

// Of files that begin in December and in January, the given year is the first ones'.
function acrossNewYear(files) {
  const sorted = files.filter((file) => file.has("noYear") && !file.has("timeOnly")).toSorted((a, b) => a.first - b.first);
  const gap = sorted.findIndex((file, index) => file.first - sorted[index - 1]?.first > HALF_A_YEAR);
  for (const file of sorted.slice(0, Math.max(gap, 0))) {
    for (const reader of file.readers) reader.firstYear++;
    file.first = new Date(file.first).setUTCFullYear(file.readers[0].firstYear);
  }
  if (gap > 0) remark(`${sorted[0].short} was taken to be from the year after ${sorted[gap].short}, in ${sorted[0].readers[0].firstYear}.`);
}

// `since` is a time before which no entry is wanted.
exports.survey = (space, args, options, since) => {
  const files =
    options.cursor === undefined
      ? heads(space, { ...args, since: Math.floor(since / 1000) }, options.encoding).map((head) => new LogFile(head, options)).toArray()
      : require("entries/cursors").feeds(args, options).map((feed) => new LogFile(feed.head, options, feed));
  if (files.some((file) => file.has("orderUnproven"))) settleOrder(space, files, options.encoding);
  if (options.year !== undefined) acrossNewYear(files);
  return files;
};

// The name that a file has now, if it was rotated since it was listed.
exports.renamed = (space, args, file, encoding) =>
  heads(space, args, encoding).find(({ path, head }) => path !== file.path && head.startsWith(file.firstLine))?.path;
