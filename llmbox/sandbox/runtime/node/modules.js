// `require`, and through it `import`.
"use strict";

const { failure } = require("runtime/errors");
const { partial } = require("node/support");

const MODULES = {
  fs: () => require("node/fs").fs,
  "fs/promises": () => require("node/fs").fs.promises,
  path: () => partial("path", { ...require("node/path") }),
  readline: () => require("node/readline").readline,
  "readline/promises": () => require("node/readline").readline,
  zlib: () => require("node/zlib").zlib,
  crypto: () => require("node/crypto").crypto,
  events: () => partial("events", { ...require("node/events") }),
  url: () => partial("url", { ...require("runtime/url") }),
  buffer: () => partial("buffer", { Buffer: require("node/buffer").Buffer }),
  process: () => require("node/process").process,
};

const ADVICE = [
  [/^(https?|net|axios|node-fetch|undici|got)$/, "For HTTP use `fetch` or `http` (they need --http)."],
  [/csv|papaparse|xlsx|exceljs/, "For tables use fs.rows(path)."],
  [/glob/, "Use fs.glob(pattern)."],
  [/^(moment|dayjs|date-fns|luxon)/, "Use parseTime(line), Date or Temporal."],
  [/^stream/, "Loop over fs.lines(path)."],
  [/^[./]/, "Files cannot be loaded as code; for data use JSON.parse(fs.read(path))."],
  [/^/, "Use plain JavaScript and the globals."],
];

function load(specifier) {
  const name = String(specifier).replace(/^node:/, "");
  if (Object.hasOwn(MODULES, name)) return MODULES[name]();
  const [, advice] = ADVICE.find(([pattern]) => pattern.test(name));
  const all = Object.keys(MODULES).join(", ");
  throw failure("MODULE_NOT_FOUND", `Cannot find module '${specifier}'. ${advice} Modules: ${all}.`);
}

exports.main = load.main = { exports: {} };
exports.require = load;
