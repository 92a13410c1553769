// Formats whose lines name their own fields: JSON and logfmt. formats.js says what a format has.
"use strict";

const { ofWhole } = require("shapes/fields");
const { Record } = require("shapes/record");
const { Roles } = require("shapes/roles");
const { KeyClock } = require("times/keys");

const { raw } = String;
const PLAIN_PAIR = raw`"[^"\\\n]*": ?(?:"[^"\\\n]*(?:\\.[^"\\\n]*)*"|[^"{[,\n]+), ?`;

// Up to the value of a key at the top of a JSON object, if only plain values come before it.
const upTo = (key) => raw`\{(?:${PLAIN_PAIR})*?${RegExp.escape(JSON.stringify(key))}: ?`;

class Keyed {
  // `sample` has the fields of some records.
  constructor(name, sample, assume) {
    this.name = name;
    this.clock = new KeyClock(sample, assume);
    this.roles = new Roles(sample);
    this.reader = this.clock.values.reader;
    if (name !== "JSON") return;
    this.sure = raw`\{"`;
    if (this.clock.key) this.before = `${upTo(this.clock.key)}"?`;
    if (this.roles.levelKey) this.withLevel = (names) => `${upTo(this.roles.levelKey)}"(?:${names})"`;
  }

  // A line of JSON that was cut short is still an entry.
  start(text) {
    const fields = ofWhole(text);
    if (fields !== null) return this.of(fields, text);
    return text.startsWith('{"') ? this.of(mended(text), text) : null;
  }

  of(fields, text) {
    const record = new Record(this, this.clock.read(fields), text);
    record.fields = fields;
    return record;
  }

  describe(record) {
    this.roles.describe(record, record.fields, record.head);
  }

  fields(record) {
    return record.fields;
  }
}

// The pairs that it has whole, from its start.
function mended(text) {
  const whole = new RegExp(raw`^\{(?:${PLAIN_PAIR})*(?:"[^"\\]*": ?"[^"\\]*")?`).exec(text.slice(0, 4000))[0];
  return ofWhole(`${whole.replace(/, ?$/, "")}}`) ?? {};
}

exports.Keyed = Keyed;
