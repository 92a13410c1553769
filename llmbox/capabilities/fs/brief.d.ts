declare namespace fs {
  function sql(query: string): object[]; // for .csv, .json and .xlsx files
  function logs(file: string): Iterator<{ time; level; text; fields }>; // for .log files
  function lines(file: string): Iterator<string>;
  function read(file: string): string;
  function list(): string[];
}
