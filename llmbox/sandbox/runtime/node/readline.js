"use strict";

const { failure } = require("runtime/errors");
const { Flow, Readable } = require("node/streams");
const { lacking, partial } = require("node/support");

class Interface extends Flow {
  #input;

  constructor(input) {
    super("line");
    this.#input = input;
  }

  items() {
    return this.#input.lines();
  }

  close() {
    if (this.stopped) return;
    this.stopped = true;
    this.emit("close");
  }

  finish() {
    this.close();
  }

  fail(error) {
    (this.#input.listeners("error").length > 0 ? this.#input : this).emit("error", error);
  }
}

lacking(Interface.prototype, "readline", "pause resume question prompt setPrompt write", "Use for await, or loop over fs.lines(path).");

function createInterface(options) {
  const input = options?.input ?? options;
  if (input instanceof Readable) return new Interface(input);
  const message = "The input must be fs.createReadStream(path) or process.stdin. Or use fs.lines.";
  throw failure("ERR_INVALID_ARG_TYPE", message, TypeError);
}

exports.readline = partial("readline", { createInterface }, "Loop over fs.lines(path).");
