"use strict";

const { call, request } = require("runtime/bridge");

async function callTool(server, tool, input = {}) {
  if (typeof input !== "object" || input === null || Array.isArray(input)) {
    throw new TypeError(`mcp.${server}.${tool} takes one object, of named arguments`);
  }
  const { value, body } = await request("mcp.call", { server, tool }, JSON.stringify(input)).result;
  return value?.structured ? JSON.parse(body) : body;
}

// The name that the model was told is listed. The server's own spelling works too.
function define(holder, names, value) {
  Object.defineProperty(holder, names.identifier, { value, enumerable: true });
  if (!Object.hasOwn(holder, names.name)) Object.defineProperty(holder, names.name, { value });
}

function build() {
  const describe = (server, words) => call("mcp.describe", { server, words }).body;
  const mcp = Object.defineProperty({}, "describe", { value: describe });
  for (const server of call("mcp.list", {}).value) {
    const tools = {};
    for (const tool of server.tools) {
      define(tools, tool, (input) => callTool(server.name, tool.name, input));
    }
    define(mcp, server, tools);
  }
  return mcp;
}

exports.lazyGlobals = { mcp: build };
