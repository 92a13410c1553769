"use strict";

const streams = require("reading/streams");

exports.globals = {
  stdin: {
    read: (options) => streams.text("stdin.read", {}, options),
    lines: (options) => streams.lines("stdin.lines", {}, options),
    rows: (options) => streams.rows("stdin.rows", {}, options),
  },
};
