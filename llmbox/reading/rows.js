// Turns the parts that formats/parts.py describes into arrays of objects.
"use strict";

const slips = require("reading/slips");

const { parse, stringify } = JSON;
const compile = Function;

// Fields that are written out are several times faster than keys set in a loop. The names are
// quoted, and a class field is always the row's own, even "__proto__".
function rowMaker(names, width, prototype) {
  const key = (name) => (name === "constructor" ? `["${name}"]` : stringify(name));
  const cell = (index) => (index < width ? `cells[at + ${index}]${width === Infinity ? "" : ' ?? ""'}` : '""');
  const fields = names.map((name, index) => `${key(name)} = ${cell(index)};`).join(" ");
  const code = `let cells, at; class Row { ${fields} }
    return [Row, (given, start) => ((cells = given), (at = start), new Row())]`;
  const [Row, make] = compile(code)();
  Row.prototype.constructor = Object;
  Object.setPrototypeOf(Row.prototype, prototype);
  return make;
}

class Table {
  #makers = new Map();

  constructor(text) {
    this.text = text;
    this.names = parse(text);
    this.prototype = slips.forTable(this.names);
  }

  #maker(width) {
    if (!this.#makers.has(width)) this.#makers.set(width, rowMaker(this.names, width, this.prototype));
    return this.#makers.get(width);
  }

  fromLists(text) {
    const make = this.#maker(this.names.length);
    return parse(text).map((cells) => make(cells, 0));
  }

  fromValues(text) {
    const make = this.#maker(Infinity); // none is missing, and null is null
    return require("runtime/json").exactly(text).map((cells) => make(cells, 0));
  }

  fromRun(text, width) {
    const [cells, make, rows] = [text.split("\x1f"), this.#maker(width), []];
    for (let at = 0; at + width < cells.length; at += width) rows.push(make(cells, at));
    return rows;
  }
}

exports.rows = function* rows(results, onNames) {
  let table, watcher;
  let held = "";
  for (const { kind, value, body } of results) {
    const text = held + body;
    held = kind === "more" ? text : "";
    if (kind === "names") {
      table = text === table?.text ? table : new Table(text);
      onNames?.(table.names);
    } else if (kind === "lists") yield table.fromLists(text);
    else if (kind === "values") yield table.fromValues(text);
    else if (kind === "run") yield table.fromRun(text, value);
    else if (kind === "records" || kind === "bigints") {
      const batch = require("runtime/json").records(text, kind);
      (watcher ??= slips.forRecords()).watch(batch);
      yield batch;
      watcher.settle(text);
    }
  }
};
