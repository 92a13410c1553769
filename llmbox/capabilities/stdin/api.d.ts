// What the user piped in, if anything. Every script can read it from the start.
declare namespace stdin {
  function read(options?: { encoding: string }): string;
  function lines(options?: LineOptions): Iterator<string>;
  function rows(options?: RowOptions): Iterator<object>;
  function logs(options?: LogOptions): Iterator<Entry>;
  function compare(options?: LogOptions): { text; where; example: Entry }[]; // what went wrong: print it
  function patterns(options?: LogOptions): { pattern; count; level; first: Entry; last }[];
  function sql(query: string, params?): object[]; // one DuckDB SELECT: from stdin
  function data(options?: { format }): any; // JSON, YAML, TOML, XML or HTML
}
