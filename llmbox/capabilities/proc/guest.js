"use strict";

const { call } = require("runtime/bridge");

function launch(method, program, given, options) {
  if (options === undefined && given?.constructor === Object) [given, options] = [[], given];
  const { cwd, input, timeout, ...unknown } = options ?? {};
  const [stranger] = Object.keys(unknown).filter((name) => name !== "encoding");
  if (stranger) throw new TypeError(`${method} has the options cwd, input and timeout, not ${stranger}`);
  if (input !== undefined && typeof input !== "string" && !(input instanceof Uint8Array)) {
    throw new TypeError(`${method}: input must be a string or a Uint8Array`);
  }
  const args = given?.map?.((each) => (typeof each === "number" ? String(each) : each)) ?? given;
  return call(method, { program, args, cwd, timeout }, input).body;
}

const proc = {
  run: (program, args, options) => JSON.parse(launch("proc.run", program, args, options)),
  start: (program, args, options) => JSON.parse(launch("proc.start", program, args, options)),
  jobs: () => JSON.parse(call("proc.jobs", {}).body),
  log: (id, options) => call("proc.log", { id, wait: options?.wait }).body,
  kill: (id) => void call("proc.kill", { id }),
};

exports.globals = { proc };
