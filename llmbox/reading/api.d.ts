type LineOptions = { match?: string | RegExp; encoding? }; // a string is literal
// Rows come from CSV, TSV, xlsx or HTML, as strings (or numbers, if Number() would fail), without totals; or from JSON, Parquet or SQLite.
type RowOptions = { delimiter?; header?: number; sheet?; path?; raw?; decimal?; encoding? }; // header: its line, or 0. path: JSON's key, as "data.items"
type LogOptions = { since?: string | Date; until?; level?: "warn" | "error"; match?; extract?: RegExp; year?; zone? }; // since: a full ISO time. level: that or worse. extract: named groups become fields
// From any log format. text has the stack trace too. For claims about logs, cite path:line in your answer.
type Entry = { time: Date | null; level: "debug" | "info" | "warn" | "error" | "fatal" | null; message; text; path; line; fields };
declare function parseTime(line: string, assume?: { year?; zone? }): Date | null; // use this, not new Date
