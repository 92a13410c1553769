"use strict";

const { request } = require("runtime/bridge");

const run = async (name, task) => (await request("agents.run", { name, task }).result).body;

exports.globals = { agents: { run } };
