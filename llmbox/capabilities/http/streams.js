// The web's streams, as far as a script needs them to read, unpack and decode a body.
"use strict";

const { concatenate } = require("runtime/memory");

const asBytes = (chunk) => (chunk instanceof ArrayBuffer ? new Uint8Array(chunk) : chunk);

// Chunks that one side puts in, and the other takes out.
class Queue {
  #chunks = [];
  #end = null; // { error }, once there will be no more
  #wake = () => {};

  enqueue(chunk) {
    this.#chunks.push(chunk);
    this.#wake();
  }

  close() {
    this.error();
  }

  error(error) {
    this.#end ??= { error };
    this.#wake();
  }

  async *take(pull) {
    while (this.#chunks.length > 0 || !this.#end) {
      if (this.#chunks.length > 0) yield* this.#chunks.splice(0);
      else await (pull ? pull(this) : new Promise((wake) => (this.#wake = wake)));
    }
    if (this.#end.error !== undefined) throw this.#end.error;
  }
}

class ReadableStream {
  #chunks;

  static from(chunks) {
    const stream = new ReadableStream();
    stream.#chunks = (async function* () {
      yield* chunks;
    })();
    return stream;
  }

  constructor(source = {}) {
    const queue = new Queue();
    Promise.try(() => source.start?.(queue)).catch((error) => queue.error(error));
    this.#chunks = queue.take(source.pull?.bind(source));
  }

  [Symbol.asyncIterator]() {
    return this.#chunks;
  }

  getReader() {
    return { read: () => this.#chunks.next(), cancel: () => this.cancel(), releaseLock() {} };
  }

  async cancel() {
    await this.#chunks.return();
  }

  async pipeTo(writable) {
    const writer = writable.getWriter();
    try {
      for await (const chunk of this) await writer.write(chunk);
    } catch (error) {
      await writer.abort(error);
      throw error;
    }
    await writer.close();
  }

  pipeThrough({ readable, writable }) {
    this.pipeTo(writable).catch(() => {}); // whoever reads gets the failure
    return readable;
  }
}

class TransformStream {
  readable;
  writable;

  constructor(transformer = {}) {
    const queue = new Queue();
    let last = Promise.try(() => transformer.start?.(queue));
    const inTurn = (act) => (last = last.then(act).catch((error) => queue.error(error)));
    const writer = {
      write: (chunk) => inTurn(() => (transformer.transform ? transformer.transform(chunk, queue) : queue.enqueue(chunk))),
      close: () => inTurn(() => transformer.flush?.(queue)).then(() => queue.close()),
      abort: async (error) => queue.error(error ?? new Error("The stream was aborted")),
      releaseLock() {},
    };
    this.readable = ReadableStream.from(queue.take());
    this.writable = { getWriter: () => writer };
  }
}

class TextDecoderStream extends TransformStream {
  constructor(label, options) {
    const decoder = new (require("node/web").TextDecoder)(label, options);
    const give = (text, queue) => text && queue.enqueue(text);
    super({
      transform: (chunk, queue) => give(decoder.decode(chunk, { stream: true }), queue),
      flush: (queue) => give(decoder.decode(), queue),
    });
  }
}

// A transformer that gives all its bytes at once to the function of zlib for that format.
function byZlib(format, functions) {
  if (!Object.hasOwn(functions, format)) {
    throw new TypeError(`The format must be gzip, deflate or deflate-raw. http.lines and http.rows also unpack zstd, bzip2 and xz`);
  }
  const chunks = [];
  return {
    transform: (chunk) => chunks.push(asBytes(chunk)),
    flush: (queue) => queue.enqueue(new Uint8Array(require("node/zlib").zlib[functions[format]](concatenate(chunks)))),
  };
}

class CompressionStream extends TransformStream {
  constructor(format) {
    super(byZlib(format, { gzip: "gzipSync", deflate: "deflateSync", "deflate-raw": "deflateRawSync" }));
  }
}

class DecompressionStream extends TransformStream {
  constructor(format) {
    super(byZlib(format, { gzip: "gunzipSync", deflate: "inflateSync", "deflate-raw": "inflateRawSync" }));
  }
}

Object.assign(exports, { ReadableStream, TransformStream, TextDecoderStream, CompressionStream, DecompressionStream });
