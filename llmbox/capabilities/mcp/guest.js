"use strict";

const { call, request } = require("runtime/bridge");
const { whole } = require("runtime/json");

const holders = new Map();

async function callTool(server, tool, input = {}) {
  if (typeof input !== "object" || input === null || Array.isArray(input)) {
    throw new TypeError(`mcp.${server}.${tool} takes one object, of named arguments`);
  }
  const { value, body } = await request("mcp.call", { server, tool }, JSON.stringify(input, (_, each) => whole(each))).result;
  if (value.changed) listTools();
  return value.structured ? JSON.parse(body) : body;
}

// The name that the model was told is listed. The server's own spelling works too.
function define(holder, names, value) {
  Object.defineProperty(holder, names.identifier, { value, enumerable: true, configurable: true });
  if (Object.hasOwn(holder, names.name)) return;
  Object.defineProperty(holder, names.name, { value, configurable: true });
}

// In place, since the script may be holding a server's object.
function listTools() {
  const servers = call("mcp.list", {}).value;
  for (const server of servers) {
    const tools = holders.get(server.name) ?? {};
    holders.set(server.name, tools);
    for (const name of Object.getOwnPropertyNames(tools)) delete tools[name];
    for (const tool of server.tools) {
      define(tools, tool, (input) => callTool(server.name, tool.name, input));
    }
  }
  return servers;
}

function build() {
  const describe = (server, words) => call("mcp.describe", { server, words }).body;
  const mcp = Object.defineProperty({}, "describe", { value: describe });
  for (const server of listTools()) define(mcp, server, holders.get(server.name));
  return mcp;
}

exports.lazyGlobals = { mcp: build };
