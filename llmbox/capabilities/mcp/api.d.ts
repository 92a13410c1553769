// Tools of MCP servers. Each gives its structured result, else its text, and throws if it fails.
declare const mcp: {
  // $members
};
