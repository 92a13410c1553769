// Formats whose lines are cells: CSV exports, W3C's logs and those of load balancers.
"use strict";

const { ofRequest, typed } = require("shapes/fields");
const { Keyed } = require("shapes/keyed");
const { Record } = require("shapes/record");

const DIRECTIVE = /^#[A-Za-z-]+:? ?/;
const FIELDS = /^#[Ff]ields:?[ \t]+(.*)/;
const HEADING = /^[^\d\s{[][^\n]{0,60}$|^$/u;
const FLOW_HEADER = /^(?=.*\bsrcaddr\b)[a-z\d-]+(?: [a-z\d-]+)+$/; // of a VPC's flow log
const MOST_LINES = 1000; // in one row, after which a quote is taken to be a stray one
// So that a request has the same fields in any log.
const USUAL_NAMES = { "c-ip": "ip", "cs-method": "method", "cs-uri-stem": "url", "sc-status": "status", elb_status_code: "status" };

function cutter(delimiter) {
  const mark = RegExp.escape(delimiter);
  const inner = delimiter === " " ? String.raw`(?:[^"\\]|\\.)*` : '(?:[^"]|"")*';
  const cell = new RegExp(`(?:"(${inner})"|([^${mark}]*))(${mark}|$)`, "y");
  return (text) => {
    const cells = [];
    cell.lastIndex = 0;
    for (let found; (found = cell.exec(text)); ) {
      cells.push(found[2] ?? found[1].replaceAll('""', '"'));
      if (found[3] === "") break;
    }
    return cells;
  };
}

const isInQuotes = (text) => (text.match(/"/g)?.length ?? 0) % 2 === 1 && /(?:^|[,;\t])"(?:[^"]|"")*$/.test(text);

// `row` is one of known.js. Without one, the file names its own columns.
class Columns {
  spansLines = true;
  #names;
  #cut;
  #keyed;
  #pattern;
  #header;

  constructor({ name, pattern = null, delimiter, columns, header = null }, lines, assume) {
    [this.#names, this.#cut] = [Array.isArray(columns) ? columns : columns.split(/\s+/), cutter(delimiter)];
    [this.#pattern, this.#header] = [pattern, header];
    const rows = lines.filter((line) => !this.isNoEntry(line) && (pattern?.test(line) ?? true));
    this.#keyed = new Keyed(name, rows.map((line) => this.#fields(line)), assume);
    if (header) this.#names = columns; // the sample may have named others
    Object.assign(this, { name, reader: this.#keyed.reader, roles: this.#keyed.roles, hasTimes: this.#keyed.clock.path !== null });
    if (delimiter !== " ") this.joins = (_, entry) => entry.lines < MOST_LINES && isInQuotes(entry.head + entry.more);
  }

  #fields(text) {
    const fields = {};
    this.#cut(text).forEach((cell, at) => {
      const name = this.#names[at] || `column_${at + 1}`;
      fields[name] = cell === "" || cell === "-" ? null : typed(cell);
      if (Object.hasOwn(USUAL_NAMES, name)) fields[USUAL_NAMES[name]] = fields[name];
    });
    if (this.#pattern && fields.request) Object.assign(fields, ofRequest(fields.request));
    if (this.#pattern && fields.client) fields.ip = fields.client.replace(/:\d+$/, "");
    return fields;
  }

  // A header, or one of W3C's directives, which can name other columns.
  isNoEntry(text) {
    if (this.#header !== DIRECTIVE) return text === this.#header;
    const named = text[0] === "#" && FIELDS.exec(text);
    if (named) this.#names = named[1].trim().split(/\s+/);
    return DIRECTIVE.test(text);
  }

  start(text) {
    if (text === "" || this.#pattern?.test(text) === false) return null;
    const record = new Record(this, NaN, text);
    record.time = this.#keyed.clock.read((record.fields = this.#fields(text)));
    return record;
  }

  // Its time may be in a cell that comes after one of several lines.
  describe(record) {
    if (record.more !== "") record.fields = this.#fields((record.head + record.more).trimEnd());
    if (record.more !== "" && this.hasTimes) record.time = this.#keyed.clock.read(record.fields) || record.time;
    this.#keyed.describe(record);
  }

  fields(record) {
    return record.fields;
  }
}

// The format of a file that names its columns and has times in one of them, or null.
function withHeader(lines, assume) {
  const named = lines.slice(0, 20).map((line) => FIELDS.exec(line)).find(Boolean);
  if (named) {
    const delimiter = lines.some((line) => line[0] !== "#" && line.includes("\t")) ? "\t" : " ";
    return new Columns({ name: "W3C", delimiter, columns: named[1].trim().split(/\s+/), header: DIRECTIVE }, lines, assume);
  }
  const [header, first] = lines;
  for (const delimiter of first === undefined ? [] : FLOW_HEADER.test(header) ? " " : ",;\t|") {
    const columns = cutter(delimiter)(header).map((each) => each.trim());
    const fits = (line) => isInQuotes(line) || cutter(delimiter)(line).length === columns.length;
    if (columns.length < 2 || !columns.every((each) => HEADING.test(each) && !/\d:\d\d/.test(each)) || !fits(first)) continue;
    const format = new Columns({ name: "CSV", delimiter, columns, header }, lines.filter(fits), assume);
    if (format.hasTimes) return format;
  }
  return null;
}

Object.assign(exports, { Columns, withHeader });
