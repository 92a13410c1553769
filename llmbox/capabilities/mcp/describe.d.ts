// The declarations of those of a server's tools that have all of the words in them.
declare namespace mcp {
  function describe(server: string, words?: string): string;
}
