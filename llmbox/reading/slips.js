// Says so when a script reads a column that the table does not have. That is done by the rows'
// prototype, so a column that exists costs nothing.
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

// `onMiss` is told of each name once.
function watching(onMiss) {
  const seen = new Set(PROBES);
  return new Proxy({}, {
    get(target, key, row) {
      if (typeof key === "string" && !(key in target) && seen.size < seen.add(key).size) onMiss(key);
      return Reflect.get(target, key, row);
    },
  });
}

exports.forTable = (names) => watching((key) => complain(key, names));

// A record may lack a key that others have, so only one that none had is a slip. The first
// records of each batch stand for the rest.
exports.forRecords = () => {
  const [keys, missed] = [new Set(), new Set()];
  const prototype = watching((key) => missed.add(key));
  const isRecord = (value) => typeof value === "object" && value !== null && !Array.isArray(value);
  let watched = 0;
  require("runtime/main").beforeEnd(() => {
    for (const key of missed) if (!keys.has(key)) complain(key, [...keys]);
  });
  return {
    watch(batch) {
      for (const record of batch.slice(0, 200).filter(isRecord)) {
        if (keys.size < 1000) for (const key of Object.keys(record)) keys.add(key);
        if (watched++ < 1000) Object.setPrototypeOf(record, prototype);
      }
    },
    // After the script has had the batch: a rare key may be further on.
    settle(text) {
      for (const key of missed) if (!keys.has(key) && text.includes(`${stringify(key)}:`)) keys.add(key);
    },
  };
};
