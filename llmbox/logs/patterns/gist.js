// The text by which an entry is grouped: what a person would read to tell it from others.
"use strict";

const { exceptionIn } = require("shapes/traces");

const STEP = "\x01"; // stands for / in a route, whose parts are then words and not one value
const ID = /^(?=.*\d)(?!v\d{1,2}$)|^[\da-f]{8,}$|[%@]/i;

function route(request) {
  const [, method = "", path] = /^([A-Z]+ )?(?:\w+:\/\/[^/]*)?([^?#;]*)/.exec(request);
  const parts = path.split("/", 9).map((part) => (ID.test(part) ? part.replace(/^\D/, "0$&") : part));
  return method + parts.join(STEP);
}

exports.gistOf = (record) => {
  const { message, request, thrown, status } = record.describe();
  let gist = message;
  if (request !== null) gist = message === `${request} ${status}` || message.startsWith(request) ? route(request) : `${message} ${route(request)}`;
  const exception = thrown || (record.more === "" ? "" : exceptionIn(record));
  if (exception && !message.includes(exception)) return `${gist} | ${exception}`;
  const isOnlyHeader = record.more !== "" && (gist.length < 2 || (/[:\]]$/.test(gist) && gist.split(" ", 4).length < 4));
  return isOnlyHeader ? `${gist} ${record.more.trim().split("\n", 1)[0]}` : gist;
};

exports.STEP = STEP;
