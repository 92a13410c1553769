// A misspelt option would otherwise be ignored, and the result look right.
"use strict";

const { failure } = require("runtime/errors");

// Gives the options by name. A string stands for the encoding, as in Node.
exports.known = (method, options, names) => {
  if (typeof options === "string") return { encoding: options };
  const refuse = (fault) => {
    throw failure("ERR_INVALID_ARG_VALUE", `${method} ${fault}. It has ${names.join(", ")}.`, TypeError);
  };
  if (options instanceof RegExp || Array.isArray(options) || typeof options === "function") refuse("takes an object of options");
  for (const name of Object.keys(options ?? {})) if (!names.includes(name)) refuse(`has no option ${JSON.stringify(name)}`);
  return Object.fromEntries(names.map((name) => [name, options?.[name]]));
};
