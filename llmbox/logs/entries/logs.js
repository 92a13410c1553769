// fs.logs, and the same for any other source.
"use strict";

const { Entry } = require("entries/entry");
const { merged, reordered, roomFor } = require("entries/order");
const { OPTIONS, Reading } = require("entries/reading");
const { Selection } = require("entries/selection");
const { known } = require("reading/options");
const { Items } = require("reading/streams");

const MOST_OPEN = 100;

// A cursor is one place in each file, so with one, a file's entries stay in its own order.
function* inOrder(reading) {
  const open = (file, count) => {
    const room = file.feed ? 0 : roomFor(count);
    const own = reading.records(file, undefined, { atOnce: count > MOST_OPEN, room });
    return file.feed ? own : reordered(own, room, (record) => reading.doubts.note("late", record));
  };
  try {
    const { files } = reading;
    yield* files.length === 1 ? open(files[0], 1) : merged(files, open);
  } finally {
    reading.doubts.say();
  }
}

// A file's cursor stays before its first entry that is too late, which the next run then gets.
function* following(reading, until) {
  const stopped = new Set();
  for (const batch of inOrder(reading)) {
    for (const record of batch) {
      if (record.time >= until) stopped.add(record.file);
      if (stopped.has(record.file)) continue;
      const isUnbroken = record.envelope === null; // by the lines of another source
      record.file.feed.taken = record.line + (isUnbroken ? record.lines - 1 : 0);
      yield new Entry(record);
    }
  }
  for (const file of reading.files) if (!stopped.has(file)) file.feed.finish();
}

exports.logs = (space, args, given) => {
  const options = known(`${space}.logs`, given, space === "fs" ? [...OPTIONS, "cursor"] : OPTIONS);
  if (options.cursor === undefined) return new Items(inOrder(new Reading(space, args, options)), (record) => new Entry(record));
  return following(new Reading(space, args, { ...options, until: undefined }), new Selection(options, options).until);
};

exports.inOrder = inOrder;
