// What a script gets for a record. It behaves as a plain object, but its fields are made only when read.
"use strict";

const { ofGroups } = require("shapes/fields");

function fieldsOf(record) {
  const { extract } = record.file.reading;
  const fields = record.allFields();
  return extract ? ofGroups(extract.exec(record.text)?.groups, fields) : fields;
}

// Fills a proxy's target at its first use. A getter would be lost by {...entry}, unless it were the
// entry's own, and defining one of those takes as long as parsing the line.
class Filler {
  #record;

  constructor(record) {
    this.#record = record;
  }

  filled(target) {
    if (this.#record !== null) Object.assign(target, fieldsOf(this.#record));
    this.#record = null;
    return target;
  }

  get(target, key) {
    return this.filled(target)[key];
  }
}

for (const trap of ["set", "has", "ownKeys", "getOwnPropertyDescriptor", "defineProperty", "deleteProperty", "preventExtensions"]) {
  Filler.prototype[trap] = function forward(target, ...rest) {
    return Reflect[trap](this.filled(target), ...rest.slice(0, 2));
  };
}

class Entry {
  #record;
  #pattern;

  constructor(record, pattern = undefined) {
    this.#record = record.describe();
    this.#pattern = pattern;
    this.time = Number.isNaN(record.time) ? null : new Date(record.time);
    this.level = record.level;
    this.message = record.message;
    this.text = record.text;
    this.path = record.file.path;
    this.line = record.line;
    this.fields = record.fields === null ? new Proxy({}, new Filler(record)) : fieldsOf(record);
  }

  get pattern() {
    return (this.#pattern ??= this.#record.file.reading.patternOf(this.#record));
  }

  set pattern(pattern) {
    this.#pattern = pattern;
  }

  [Symbol.for("nodejs.util.inspect.custom")]() {
    return { ...this };
  }
}

Object.assign(exports, { Entry, fieldsOf });
