// Where the lines break when inspect.js shows an object: one line, a grid, or an entry a line.
"use strict";

const LINE_WIDTH = 80;
const WIDE = /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Hangul}\p{Emoji_Presentation}]/gu;

// How many terminal columns a text takes.
function width(text) {
  return [...text.replace(/\p{Mn}/gu, "").replace(WIDE, "  ")].length;
}

const padding = (text, columns) => " ".repeat(Math.max(0, columns - width(text)));
const sum = (numbers) => numbers.reduce((total, number) => total + number, 0);
const largest = (numbers) => numbers.reduce((most, number) => Math.max(most, number), 0);

// Short entries of a long list go in a grid that looks about square. Returns 1 if they do not.
function columnCount(cells, entryCount, indent) {
  const widths = cells.map((cell) => width(cell) + 2);
  const [total, widest] = [sum(widths), largest(widths)];
  const even = total / widest > 5 || widest <= 8;
  if (!even || widest * 3 + indent >= LINE_WIDTH) return 1;
  const typical = Math.max(widest - 3 - Math.sqrt(widest - total / entryCount), 1);
  const square = Math.round(Math.sqrt(2.5 * typical * cells.length) / typical);
  return Math.min(square, Math.floor((LINE_WIDTH - indent) / widest), 12);
}

function grid(entries, { list, truncated, indent }) {
  const cells = truncated ? entries.slice(0, -1) : entries;
  const count = columnCount(cells, entries.length, indent);
  if (count <= 1) return entries;
  const rows = Object.values(Object.groupBy(cells, (_, index) => Math.floor(index / count)));
  const widths = rows[0].map((_, column) => largest(rows.map((row) => width(row[column] ?? ""))));
  const numeric = entries.every((_, index) => ["number", "bigint"].includes(typeof list[index]));
  const lines = rows.map((row) =>
    row.map((cell, column) => {
      const gap = padding(cell, widths[column]);
      if (column === row.length - 1) return numeric ? gap + cell : cell;
      return numeric ? `${gap}${cell}, ` : `${cell}, ${gap}`;
    }),
  );
  return [...lines.map((line) => line.join("")), ...entries.slice(cells.length)];
}

exports.arrange = (entries, shape) => {
  const { open, close, indent, list, shallow, oneLine } = shape;
  const start = [...shape.label, open].join(" ");
  const lines = list && entries.length > 6 && !oneLine ? grid(entries, shape) : entries;
  const around = indent + open.length + shape.label.join(" ").length + 10;
  const fits = around + sum(entries.map((entry) => entry.length + 2)) <= LINE_WIDTH;
  const flat = ![start, ...entries].some((text) => text.includes("\n"));
  if (oneLine || (lines === entries && shallow && fits && flat)) {
    return `${start} ${entries.join(", ")} ${close}`;
  }
  const newline = `\n${" ".repeat(indent)}`;
  return `${start}${newline}  ${lines.join(`,${newline}  `)}${newline}${close}`;
};

Object.assign(exports, { LINE_WIDTH, width, padding, largest });
