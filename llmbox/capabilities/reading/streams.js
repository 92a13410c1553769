// What a script sees of the streams that content.py and tables.py send.
"use strict";

const { stream } = require("runtime/bridge");
const { concatenate } = require("runtime/memory");

const encodingOf = (options) => (typeof options === "string" ? options : options?.encoding);

exports.text = (method, args, options) => {
  let text = "";
  for (const { body } of stream(method, { ...args, encoding: encodingOf(options) })) text += body;
  return text;
};

exports.bytes = (method, args) => concatenate(Array.from(stream(method, args), ({ body }) => body));

exports.lines = (method, args, options) => {
  const results = stream(method, { ...args, encoding: encodingOf(options) });
  return require("reading/lines").lines(results, options?.match);
};

exports.grep = (method, args, pattern, options) => {
  const results = stream(method, { ...args, encoding: encodingOf(options) });
  return require("reading/lines").grep(results, pattern);
};

exports.rows = (method, args, options) => {
  const { delimiter, sheet, header } = options ?? {};
  const settings = { encoding: encodingOf(options), delimiter, sheet, header: header === false ? 0 : header };
  return require("reading/rows").rows(stream(method, { ...args, ...settings }));
};
