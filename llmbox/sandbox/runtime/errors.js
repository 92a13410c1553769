// Errors with a code, and stack traces that show the script's own lines and nothing of the runtime.
"use strict";

const { hints, max_memory: maxMemory } = require("host").setup;

const MAX_FRAMES = 5;
const HALF_REPORT = 400_000; // so that the whole is within what sandbox.py keeps
const ARRAY_METHOD = /\.(sort|toSorted|slice|join|reverse|includes|at|pop|shift) is not a function$/;
const NO_MATCH = /^Cannot read properties of null \(reading '(\d+|groups)'\)|^object null is not iterable/;

Error.stackTraceLimit = 25;
Error.prepareStackTrace = (error, sites) => {
  const frames = new Map(); // one for each line, however deep the recursion
  for (const site of sites) {
    if (site.getScriptNameOrSourceURL() !== "script.js") continue;
    // Columns are left out, because worker/rewrite.py moves them.
    const place = `script.js:${site.getLineNumber()}`;
    const name = site.getFunctionName();
    if (!frames.has(place)) frames.set(place, name ? `${name} (${place})` : place);
  }
  const shown = [...frames.values()].slice(0, MAX_FRAMES);
  return [Error.prototype.toString.call(error), ...shown].join("\n    at ");
};

function hintFor(error) {
  const missing = error instanceof ReferenceError && /^(\w+) is not defined$/.exec(error.message);
  if (missing && Object.hasOwn(hints, missing[1])) return hints[missing[1]];
  if (missing) return require("runtime/missing").insteadOf(missing[1]);
  if (error instanceof RangeError && error.message === "Array buffer allocation failed") {
    return `The memory limit is ${maxMemory} MB (--max-memory).`;
  }
  if (!(error instanceof TypeError)) return undefined;
  if (ARRAY_METHOD.test(error.message)) return "If that is an iterator, call .toArray() on it first.";
  if (NO_MATCH.test(error.message)) return "A pattern may not match every line: use match(...)?.[1].";
  return undefined;
}

function describe(thrown) {
  const { inspect, errorLabel } = require("runtime/inspect");
  const show = (value) => inspect(value, { maxStringLength: 1000 });
  if (!Error.isError(thrown)) return `Uncaught ${show(thrown)}`;
  const label = errorLabel(thrown);
  const said = (value) => Object(value) !== value && label.includes(String(value));
  const details = Object.getOwnPropertyNames(thrown)
    .filter((key) => Object.keys(thrown).includes(key) || key === "cause" || key === "errors")
    .filter((key) => !said(thrown[key]))
    .map((key) => `  ${key}: ${show(thrown[key]).replaceAll("\n", "\n  ")}`);
  return [label, ...details, hintFor(thrown)].filter(Boolean).join("\n");
}

exports.failure = (code, message, Kind = Error) => Object.assign(new Kind(message), { code });

// What to say about a value that was thrown and never caught.
exports.report = (thrown) => {
  try {
    const whole = describe(thrown);
    const gap = whole.length - 2 * HALF_REPORT;
    if (gap <= 0) return whole;
    return `${whole.slice(0, HALF_REPORT)}\n[${gap} characters left out]\n${whole.slice(-HALF_REPORT)}`;
  } catch {
    return "The script threw a value that cannot be shown.";
  }
};
