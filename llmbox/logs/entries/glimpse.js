// For a query that needs only some of a log's rows. The others matter only for the columns' names and
// types, which one value of each shape decides: see sql/surveying.py.
"use strict";

const { fieldsOf } = require("entries/entry");
const { detached } = require("entries/files");
const { keep } = require("patterns/groups");
const { Miner } = require("patterns/miner");
const { stringify } = require("runtime/json").exactOnes;

const LEAST_ROWS = 1000;
const MOST_SHAPES = 5000; // a column with so many is text
const MAY_BE_DATE = /\d[-/. ]\w+[-/. ]\d|\d:\d/; // whether it is a real one depends on its digits

function shapeOf(value) {
  const text = typeof value === "string" ? value : `\0${stringify(value)}`;
  const date = MAY_BE_DATE.test(text) ? text.slice(0, 10) : "";
  return date + /^\D*0/.test(text) + text.replace(/\d/g, "9");
}

class Shapes {
  examples = []; // each is one field
  #byKey = new Map();

  add(fields) {
    for (const key in fields) {
      let met = this.#byKey.get(key);
      if (met === undefined) this.#byKey.set(key, (met = { shapes: new Set(), values: new Set() }));
      const value = fields[key];
      if (met.shapes.size > MOST_SHAPES || value === undefined || met.values.has(value)) continue;
      if (typeof value !== "object" && met.values.size < MOST_SHAPES) met.values.add(detached(value));
      const shape = shapeOf(value);
      if (met.shapes.has(shape)) continue;
      met.shapes.add(detached(shape));
      this.examples.push(detached({ [key]: value }));
    }
  }
}

// Reads `batches` of records once. Gives the first `count` or more, and examples of the others' fields.
exports.glimpse = (reading, batches, count, { hasPatterns, hasFields }) => {
  const [first, shapes, miner] = [[], new Shapes(), new Miner()];
  for (const batch of batches) {
    for (const record of batch) {
      if (hasPatterns) miner.add(record, true, false);
      if (first.length < Math.max(count, LEAST_ROWS)) first.push(keep(record.describe()));
      else if (hasFields) shapes.add(fieldsOf(record));
      else if (!hasPatterns) return { first, examples: [] };
    }
  }
  miner.finish(true);
  reading.patternOf = (record) => miner.patternOf(record);
  return { first, examples: shapes.examples };
};

// Yields the records that `meets` passes, with the first ones, and between them examples of the others' fields.
exports.sifted = function* sifted(batches, meets) {
  const shapes = new Shapes();
  let count = 0;
  for (const batch of batches) {
    let records = [];
    for (const record of batch) {
      const fields = fieldsOf(record);
      if (count++ < LEAST_ROWS || meets(record, fields)) records.push(record);
      else shapes.add(fields);
      if (shapes.examples.length === 0) continue;
      yield { records, examples: shapes.examples.splice(0) }; // now, so that the columns keep their order
      records = [];
    }
    yield { records, examples: [] };
  }
};
