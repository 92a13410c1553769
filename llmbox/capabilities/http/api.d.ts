// HTTP to: $hosts. GET is retried. A status outside 2xx throws, except in fetch.
type Ask = { method?; headers?: object; body?: string | object }; // an object goes as JSON
declare namespace http {
  function get(url: string, headers?: object): string;
  function post(url: string, body: string | object, headers?: object): string;
  function data(url, options?: Ask): any; // JSON, YAML, TOML or XML; or an HTML page's {title, text, links}
  // These stream any size, unpack, and follow Link: rel="next".
  function rows(url, options?: Ask & RowOptions): Iterator<object>;
  function logs(url, options?: Ask & LogOptions): Iterator<Entry>;
  function patterns(url, options?: Ask & LogOptions): { pattern; count; level; first: Entry; last }[];
  function compare(url, options?: Ask & LogOptions): { text; where; example: Entry }[]; // what went wrong: print it
  function sql(query: string, params?, options?: Ask): object[]; // one DuckDB SELECT: from 'https://…', or with params {rows}, from $rows
  function lines(url, options?: Ask & LineOptions): Iterator<string>; // streams one page
}
// For other methods, response headers, bytes, or many requests under Promise.all. A body comes whole, up to 64 MB.
declare function fetch(url: string, init?: RequestInit): Promise<Response>;
