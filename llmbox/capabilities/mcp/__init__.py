"""The tools of MCP servers, as functions."""
