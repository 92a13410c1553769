// What the preview says of a log. This runs in the reader: see preview/log_samples.py.
"use strict";

const { LogFile } = require("entries/files");

const GLANCE = 200; // entries

const written = (time) => (Number.isFinite(time) ? `${new Date(time).toISOString().slice(0, 19)}Z` : null);

exports.answer = (question) => {
  const given = JSON.parse(question);
  const lines = given.head.split("\n").slice(0, -1);
  const file = new LogFile({ ...given, head: `${lines.slice(0, 120).join("\n")}\n`, tail: given.isWhole ? given.head : given.tail }, {});
  const records = file.parsed(lines.slice(0, GLANCE));
  const fields = [...new Set(records.flatMap((record) => Object.keys(record.allFields())))];
  const zone = (time) => (file.has("noZone") ? time?.slice(0, -1) : time);
  const [first, last] = [file.first, file.last].map((time) => zone(written(time)) ?? null);
  return JSON.stringify({ format: file.name, first, last, fields, isLevelled: file.shape.isLevelled ?? true });
};
