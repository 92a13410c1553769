// Just enough of a readable stream for `data` events, `for await`, readline and gunzip.
"use strict";

const { failure } = require("runtime/errors");
const { EventEmitter } = require("node/events");
const { toBuffer } = require("node/buffer");
const { TextDecoder } = require("node/web");
const { lacking } = require("node/support");

// Emits each item of an iterable as an event, once the script has had time to add its listeners.
class Flow extends EventEmitter {
  #event;
  #started = false;
  stopped = false;

  constructor(event) {
    super();
    this.#event = event;
  }

  on(event, listener) {
    if (event === this.#event && !this.#started) {
      this.#started = true;
      void Promise.resolve().then(() => this.#flow());
    }
    return super.on(event, listener);
  }

  #flow() {
    try {
      for (const item of this.items()) {
        if (this.stopped) break;
        this.emit(this.#event, item);
      }
    } catch (error) {
      return void this.fail(error);
    }
    this.finish();
  }

  // `for await` takes a plain iterator, which is much faster than an async generator.
  [Symbol.iterator]() {
    const items = this.items();
    const next = () => {
      const step = this.stopped ? items.return() : items.next();
      if (step.done) this.finish();
      return step;
    };
    return { next, return: () => items.return() };
  }

  fail(error) {
    this.emit("error", error);
  }
}

// `source` has chunks(), lines(encoding) and unpacked(), which gives another source.
class Readable extends Flow {
  #encoding;

  constructor(source, encoding) {
    super("data");
    this.source = source;
    this.setEncoding(encoding);
  }

  setEncoding(encoding) {
    this.#encoding = encoding?.replace(/^(utf-?16le|ucs-?2)$/i, "utf-16le");
    return this;
  }

  *items() {
    const decoder = this.#encoding && new TextDecoder(this.#encoding);
    for (const chunk of this.source.chunks()) {
      const isText = typeof chunk === "string";
      if (!decoder) yield toBuffer(chunk);
      else yield isText ? chunk : decoder.decode(chunk, { stream: true });
    }
  }

  lines() {
    return this.source.lines(this.#encoding);
  }

  pipe(target) {
    if (!(target instanceof Readable)) {
      throw failure("ERR_UNSUPPORTED", "Only zlib.createGunzip() can be piped to. Use fs.lines.");
    }
    target.source = this.source.unpacked();
    return target;
  }

  resume() {
    return this.on("data", () => {});
  }

  destroy() {
    this.stopped = true;
  }

  close() {
    this.destroy();
  }

  finish() {
    if (!this.stopped) this.emit("end");
    this.emit("close");
  }
}

const LACKS = "pause isPaused read unpipe unshift push wrap write end map filter reduce forEach toArray take drop";
lacking(Readable.prototype, "stream", LACKS, "Use for await, or loop over fs.lines(path).");

// A stream over the host's methods: `space` is "fs" or "stdin".
exports.readable = (space, args, encoding) => {
  const { stream } = require("runtime/bridge");
  const source = (unpack) => ({
    chunks: () => stream(`${space}.pieces`, { ...args, unpack }).map(({ body }) => body),
    lines: (name) => require("reading/streams").lines(`${space}.lines`, args, name),
    unpacked: () => source(true),
  });
  return new Readable(source(false), encoding);
};

Object.assign(exports, { Flow, Readable });
