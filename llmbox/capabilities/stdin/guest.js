"use strict";

const { sql, grep, ...readers } = require("reading/readers").readersOf("stdin");

// There is only one source, so a script does not name it.
const stdin = { sql, grep: (pattern, options) => grep(pattern, "stdin", options) };
for (const [name, reader] of Object.entries(readers)) stdin[name] = (...rest) => reader("stdin", ...rest);

exports.globals = { stdin };
