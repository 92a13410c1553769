// Files in: $paths
// Compressed files are unpacked, and zip and tar files are folders.
type Source = string | string[]; // paths, or globs such as "app.log*"
declare namespace fs {
  function lines(source: Source, options?: LineOptions): Iterator<string>;
  function rows(source: Source, options?: RowOptions): Iterator<object>;
  function grep(pattern: string | RegExp, sourceOrFolder, options?: { before?; after?; ignored? }): Iterator<{ path; line; text }>;
  function logs(sourceOrFolder, options?: LogOptions): Iterator<Entry>; // merged by time
  // Start an incident here, and print the result: what sets the chosen entries apart from the rest, or from baseline. With no options, it finds when the trouble began.
  function compare(sourceOrFolder, options?: LogOptions & { baseline?: LogOptions & { source? } }): { text; where; example: Entry }[];
  function patterns(sourceOrFolder, options?: LogOptions): { pattern; count; level; first: Entry; last }[];
  // One DuckDB SELECT. Prefer it for totals, groups and joins: from 'a.csv', 'ev/*.ndjson.gz', 'a.parquet', 'shop.db/items', 'book.xlsx/Sheet', or 'app.log*', with time, level, message, path, line and each field as columns
  function sql(query: string, params?): object[]; // with params {rows}, your own objects are a table: from $rows
  function data(path): any; // JSON, YAML, TOML, XML or HTML
  function tail(path, count): string[];
  function read(path, options?: { encoding }): string;
  function bytes(path): Uint8Array;
  function list(folder?): string[]; // names
  function glob(pattern): string[]; // paths
  function stat(path): { size; mtime: Date; isFile: boolean; isDirectory: boolean };
  function exists(path): boolean;
}
