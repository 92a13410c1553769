// Answers for a column that a row does not have: with the one of that name in another letter case,
// or else with a warning. That is done by the rows' prototype, so a column that exists costs nothing.
"use strict";

const { slip } = require("runtime/bridge");

const { stringify } = JSON;
const PROBES = new Set(["toJSON", "then", "length", "inspect", "href"]); // asked of any object
const [MAX_WARNINGS, MAX_NAMES] = [3, 30];
let warnings = 0;

const plain = (name) => name.toLowerCase().replace(/[^\p{L}\p{N}]/gu, "");

function complain(key, names) {
  if (warnings++ >= MAX_WARNINGS) return;
  const near = names.find((name) => plain(name) === plain(key));
  const more = names.length > MAX_NAMES ? `, and ${names.length - MAX_NAMES} more` : "";
  const all = `${names.slice(0, MAX_NAMES).map((name) => stringify(name)).join(", ")}${more}`;
  slip(`rows have no column ${stringify(key)}.${near ? ` Is it ${stringify(near)}?` : ""} They have ${all}.`);
}

// `onMiss` is told of each name once. `names` gives those that there are.
function watching(names, onMiss) {
  const seen = new Set(PROBES);
  const meant = new Map(); // for each name that was asked for, those that differ only in case
  let known = 0;
  return new Proxy({}, {
    get(target, key, row) {
      if (typeof key !== "string" || key in target) return Reflect.get(target, key, row);
      if (known !== (known = names.size)) meant.clear();
      if (!meant.has(key)) meant.set(key, [...names].filter((name) => name.toLowerCase() === key.trim().toLowerCase()));
      for (const name of meant.get(key)) if (Object.hasOwn(row, name)) return row[name];
      if (seen.size < seen.add(key).size) onMiss(key);
      return undefined;
    },
  });
}

exports.forTable = (names) => watching(new Set(names), (key) => complain(key, names));

// A record may lack a key that others have, so only one that none had is a slip. The first
// records of each batch stand for the rest.
exports.forRecords = () => {
  const [keys, missed] = [new Set(), new Set()];
  const prototype = watching(keys, (key) => missed.add(key));
  const isRecord = (value) => typeof value === "object" && value !== null && !Array.isArray(value);
  require("runtime/main").beforeEnd(() => {
    for (const key of missed) if (![...keys].some((name) => name.toLowerCase() === key.toLowerCase())) complain(key, [...keys]);
  });
  return {
    watch(batch) {
      for (const record of batch.slice(0, 200).filter(isRecord)) {
        if (keys.size < 1000) for (const key of Object.keys(record)) keys.add(key);
      }
      for (const record of batch) if (isRecord(record)) Object.setPrototypeOf(record, prototype);
    },
    // After the script has had the batch: a rare key may be further on.
    settle(text) {
      for (const key of missed) if (!keys.has(key) && text.includes(`${stringify(key)}:`)) keys.add(key);
    },
  };
};
