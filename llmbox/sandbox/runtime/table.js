// console.table.
"use strict";

const { inspect } = require("runtime/inspect");
const { width, padding, largest } = require("runtime/layout");

const isObject = (value) => typeof value === "object" && value !== null;

function cell(value) {
  const large = isObject(value) && !Array.isArray(value) && Object.keys(value).length > 2;
  return inspect(value, { depth: large ? -1 : 0, maxArrayLength: 3, oneLine: true });
}

function records(data, wanted) {
  const entries = Object.entries(data);
  const objects = entries.map(([, row]) => row).filter(isObject);
  const columns = wanted ?? [...new Set(objects.flatMap(Object.keys))];
  const hasPlain = objects.length < entries.length;
  const rows = entries.map(([index, row]) => [
    index,
    ...columns.map((name) => (isObject(row) && Object.hasOwn(row, name) ? cell(row[name]) : "")),
    ...(hasPlain ? [isObject(row) ? "" : cell(row)] : []),
  ]);
  return [["(index)", ...columns.map(String), ...(hasPlain ? ["Values"] : [])], ...rows];
}

function collection(data) {
  const paired = data instanceof Map;
  const rows = [...data].map((entry, index) => [`${index}`, ...(paired ? entry : [entry]).map(cell)]);
  return [["(iteration index)", ...(paired ? ["Key"] : []), "Values"], ...rows];
}

exports.table = (data, wanted) => {
  const rows = data instanceof Map || data instanceof Set ? collection(data) : records(data, wanted);
  const widths = rows[0].map((_, column) => largest(rows.map((row) => width(row[column]))));
  const rule = ([left, joint, right]) =>
    left + widths.map((columns) => "─".repeat(columns + 2)).join(joint) + right;
  const [head, ...body] = rows.map(
    (row) => `│ ${row.map((text, column) => text + padding(text, widths[column])).join(" │ ")} │`,
  );
  return [rule("┌┬┐"), head, rule("├┼┤"), ...body, rule("└┴┘")].join("\n");
};
