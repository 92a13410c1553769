"use strict";

let parse;

exports.globals = {
  parseTime: (line, assume) => (parse ??= require("times/parse").parseTime)(line, assume),
};
