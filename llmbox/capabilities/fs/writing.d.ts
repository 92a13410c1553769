// Only in: $paths. Parent folders are made as needed.
declare namespace fs {
  function write(path: string, data: string | Uint8Array, options?: { encoding }): void;
  function writeRows(path: string, rows: Iterable<object>, options?: { sheet?; encoding? }): void; // .csv, .tsv, .ndjson, .xlsx or .parquet
  function append(path: string, text: string): void;
  function edit(path: string, oldText: string, newText: string): void; // needs exactly one match
  function mkdir(path: string): void;
  function rename(from: string, to: string): void;
  function remove(path: string, options?: { recursive: boolean }): void;
}
