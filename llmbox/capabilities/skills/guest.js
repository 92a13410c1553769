"use strict";

const { call } = require("runtime/bridge");

exports.globals = { skills: { load: (name, file) => call("skills.load", { name, file }).body } };
