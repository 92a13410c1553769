// A misspelt option would otherwise be ignored, and the result look right.
"use strict";

const { slip } = require("runtime/bridge");

// Gives the options that are known, by name. A string stands for the encoding, as in Node.
exports.known = (method, options, names) => {
  if (typeof options === "string") return { encoding: options };
  const isOdd = options instanceof RegExp || Array.isArray(options) || typeof options === "function";
  const has = `It has ${names.join(", ")}.`;
  if (isOdd) slip(`${method} takes an object of options, and ignored what it was given. ${has}`);
  for (const name of isOdd ? [] : Object.keys(options ?? {})) {
    if (!names.includes(name)) slip(`${method} has no option ${JSON.stringify(name)}, and ignored it. ${has}`);
  }
  return Object.fromEntries(names.map((name) => [name, options?.[name]]));
};
