"use strict";

const { print } = require("runtime/bridge");

const BRIEFLY = { maxStringLength: 200, maxArrayLength: 10, oneLine: true };
const MAX_COLUMNS = 30;

function output(rows, options) {
  const { count, first, value: isForModel } = require("reading/tables").asFile("output", "out.take", {}, rows, options);
  if (!isForModel) return;
  const { inspect } = require("runtime/inspect");
  const sample = first.map((row) => inspect(Object.fromEntries(Object.entries(row).slice(0, MAX_COLUMNS)), BRIEFLY));
  const heading = `${count} ${count === 1 ? "row" : "rows"} will go to the user.${count > 0 ? " The first:" : ""}`;
  print("stdout", `${[heading, ...sample].join("\n")}\n`);
}

exports.globals = { output };
