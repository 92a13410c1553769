"use strict";

const { call } = require("runtime/bridge");

exports.globals = { env: { get: (name) => call("env.get", { name }).value } };
