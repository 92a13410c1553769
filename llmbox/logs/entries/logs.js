// fs.logs and stdin.logs.
"use strict";

const { Doubts } = require("entries/doubts");
const { merged, reordered } = require("entries/order");
const { entry, records, survey } = require("entries/records");
const { period, selector } = require("entries/selection");
const { known } = require("reading/options");
const { Items } = require("reading/streams");

const MOST_OPEN = 100;

exports.OPTIONS = ["since", "until", "level", "match", "year", "zone", "encoding"];

function* following(batches, files) {
  for (const batch of batches) {
    for (const record of batch) {
      record.file.feed.taken = record.line + record.lines - 1;
      yield entry(record);
    }
  }
  for (const { feed } of files()) feed.finish();
}

exports.logs = (space, args, given) => {
  const options = known(`${space}.logs`, given, space === "fs" ? [...exports.OPTIONS, "cursor"] : exports.OPTIONS);
  const [doubts, wanted] = [new Doubts(), period(options, options)];
  const keeps = selector(options, wanted, doubts);
  let files;
  // A cursor is one place in each file, so with one, a file's entries stay in its own order.
  const open = (file, count) => {
    const own = records(space, file, options, keeps, doubts, count > MOST_OPEN);
    return file.feed ? own : reordered(own, count, (record) => doubts.note("late", record));
  };
  function* batches() {
    files = survey(space, args, options, wanted);
    try {
      yield* files.length === 1 ? open(files[0], 1) : merged(files, open);
    } finally {
      doubts.say();
    }
  }
  if (options.cursor !== undefined) return following(batches(), () => files);
  return new Items(batches().map((batch) => batch.map(entry)));
};
