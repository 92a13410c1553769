// Turns the parts that formats/sending.py describes into arrays of objects.
"use strict";

const json = require("runtime/json");
const slips = require("reading/slips");

const { parse, stringify } = json.exactOnes;
const compile = Function;

// Fields that are written out are several times faster than keys set in a loop. The names are
// quoted, and a class field is always the row's own, even "__proto__".
function rowMaker(names, width, prototype, converters) {
  const key = (name) => (name === "constructor" ? `["${name}"]` : stringify(name));
  const text = (index) => (index < width ? `cells[at + ${index}]${width === Infinity ? "" : ' ?? ""'}` : '""');
  const cell = (index) => (converters[index] ? `convert[${index}](${text(index)})` : text(index));
  const fields = names.map((name, index) => `${key(name)} = ${cell(index)};`).join(" ");
  const code = `let cells, at; class Row { ${fields} }
    return [Row, (given, start) => ((cells = given), (at = start), new Row())]`;
  const [Row, make] = compile("convert", code)(converters);
  Row.prototype.constructor = Object;
  Object.setPrototypeOf(Row.prototype, prototype);
  return make;
}

// For a column that formats/cells has found to hold only numbers and missing values.
function converter([decimal, units]) {
  const others = decimal === "." ? /^[^\d.]+|\D+$|[^\d.eE+-]/g : /^[^\d,]+|\D+$|[^\d,eE+-]/g;
  return (cell) => {
    if (!/\d/.test(cell) || cell[0] === "#") return null;
    const bare = units.reduce((text, unit) => text.replace(unit, ""), cell).replace(others, "").replace(/^[+-]/, "");
    const number = Number(bare.replace(",", ".")) * (/^\D*[-\u2212\u2013(]|-\s*$/.test(cell) ? -1 : 1);
    return Number.isInteger(number) && !Number.isSafeInteger(number) && /^\d+$/.test(cell) ? BigInt(cell) : number;
  };
}

class Table {
  #makers = new Map();

  constructor(text, numbers) {
    this.text = text;
    this.names = parse(text);
    this.numbers = numbers;
    const known = parse(numbers);
    this.converters = this.names.map((name) => Object.hasOwn(known, name) && converter(known[name]));
    this.prototype = slips.forTable(this.names);
  }

  #maker(width) {
    if (!this.#makers.has(width)) this.#makers.set(width, rowMaker(this.names, width, this.prototype, this.converters));
    return this.#makers.get(width);
  }

  fromLists(text) {
    const make = this.#maker(this.names.length);
    return json.rounded(text).map((cells) => make(cells, 0));
  }

  fromValues(text, isExact) {
    const make = this.#maker(Infinity); // none is missing, and null is null
    return json.exactly(text).map((cells) => (isExact ? cells : cells.map(asNumber))).map((cells) => make(cells, 0));
  }

  fromRun(text, width) {
    const [cells, make, rows] = [text.split("\x1f"), this.#maker(width), []];
    for (let at = 0; at + width < cells.length; at += width) rows.push(make(cells, at));
    return rows;
  }
}

const asNumber = (value) => (typeof value === "bigint" ? Number(value) : value);

exports.rows = function* rows(results, { bigint, onNames }) {
  let table, watcher;
  let [held, numbers] = ["", "{}"];
  for (const { kind, value, body } of results) {
    const text = held + body;
    held = kind === "more" ? text : "";
    if (kind === "file") numbers = "{}";
    else if (kind === "names" || kind === "numbers") {
      if (kind === "numbers") numbers = text;
      const names = kind === "names" ? text : table?.text;
      if (names !== table?.text || (table && numbers !== table.numbers)) table = new Table(names, numbers);
      onNames?.(table.names);
    } else if (kind === "lists") yield table.fromLists(text);
    else if (kind === "values") yield table.fromValues(text, bigint !== false);
    else if (kind === "run") yield table.fromRun(text, value);
    else if (kind === "records") {
      const batch = bigint === false ? json.rounded(text) : parse(text);
      (watcher ??= slips.forRecords()).watch(batch);
      yield batch;
      watcher.settle(text);
    }
  }
};
