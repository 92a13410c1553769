// The web's fetch. A response arrives whole, so its body is one chunk.
"use strict";

const { request: later } = require("runtime/bridge");
const { URLSearchParams } = require("runtime/url");
const { Blob, FormData, outgoing } = require("http/bodies");
const { Headers, QUERY_ADVICE } = require("http/headers");

// Other clients have these options. If one were ignored, the response would still look right.
const FOREIGN = ["params", "query", "searchParams", "qs", "json", "data", "form", "auth"];

function refuseForeign(options) {
  const name = FOREIGN.find((each) => options?.[each] !== undefined);
  if (name) throw new TypeError(`A request has no option "${name}" here. ${QUERY_ADVICE}. Data goes in the body`);
}

const MARKS = { efbb: "utf-8", fffe: "utf-16le", feff: "utf-16be" };
let contentOf, charsetOf;

const isStream = (body) => Boolean(body?.[Symbol.asyncIterator]);

// A stream is gathered at once, so its content is a promise of the bytes.
function contentFor(body, headers) {
  if (!isStream(body)) return outgoing(body, headers);
  const bytes = Array.fromAsync(body).then((chunks) => new Blob(chunks).bytes());
  bytes.catch(() => {}); // whoever reads the body gets the failure
  return bytes;
}

class Body {
  #bytes;
  #charset;
  #stream;
  #used = false;

  static {
    contentOf = (body) => body.#bytes;
    charsetOf = (body) => body.#charset;
  }

  constructor(body, headers, charset) {
    [this.#bytes, this.#charset] = [body instanceof Promise ? body : contentFor(body, headers), charset];
  }

  get bodyUsed() {
    return this.#used;
  }

  get body() {
    const chunks = async function* (self) {
      yield await self.bytes();
    };
    return (this.#stream ??= require("http/streams").ReadableStream.from(chunks(this)));
  }

  bytes() {
    if (this.#used) return Promise.reject(new TypeError("The body has already been read"));
    this.#used = true;
    return Promise.resolve(this.#bytes ?? new Uint8Array(0));
  }

  blob() {
    return this.bytes().then((bytes) => new Blob([bytes], { type: this.headers.get("content-type") ?? "" }));
  }

  async formData() {
    if (/^multipart/i.test(this.headers.get("content-type"))) throw new TypeError("formData() cannot read a multipart body here. Use text()");
    const form = new FormData();
    for (const [name, value] of new URLSearchParams(await this.text())) form.append(name, value);
    return form;
  }

  arrayBuffer() {
    return this.bytes().then((bytes) => bytes.slice().buffer);
  }

  // Unlike the web's, which knows only UTF-8, this goes by the response's mark or charset.
  text() {
    const { TextDecoder } = require("node/web");
    return this.bytes().then((bytes) => {
      const marked = MARKS[bytes.subarray(0, 2).toHex()];
      return new TextDecoder(marked ?? this.#charset ?? "utf-8").decode(bytes);
    });
  }

  json() {
    return this.text().then((text) => JSON.parse(text));
  }
}

class Request extends Body {
  constructor(input, init) {
    refuseForeign(init);
    const base = input instanceof Request ? input : {};
    const headers = new Headers(init?.headers ?? base.headers);
    super(init?.body ?? (base === input ? contentOf(base) : undefined), headers);
    this.url = base.url ?? `${input}`;
    this.method = `${init?.method ?? base.method ?? "GET"}`.toUpperCase();
    this.headers = headers;
    this.signal = init?.signal ?? base.signal;
    this.redirect = init?.redirect ?? base.redirect ?? "follow";
    if (contentOf(this) && ["GET", "HEAD"].includes(this.method)) {
      throw new TypeError(`A ${this.method} request cannot have a body. Is the method missing?`);
    }
  }
}

class Response extends Body {
  static json(value, init) {
    const headers = { "content-type": "application/json", ...init?.headers };
    return new Response(JSON.stringify(value), { ...init, headers });
  }

  constructor(body, init = {}) {
    const headers = new Headers(init.headers);
    super(body, headers, init.charset);
    const { status = 200, statusText = "", url = "", redirected = false } = init;
    Object.assign(this, { status, statusText, ok: status >= 200 && status < 300, url, redirected });
    this.headers = headers;
  }

  clone() {
    return new Response(contentOf(this), { ...this, charset: charsetOf(this) });
  }
}

async function send(input, init) {
  const request = new Request(input, init);
  const { url, method, signal, redirect } = request;
  signal?.throwIfAborted();
  const headers = Object.fromEntries(request.headers);
  const args = { url: require("runtime/restored").inUrl(url), method, headers, follow: redirect === "follow" };
  const content = contentOf(request);
  const { result, cancel } = later("http.bytes", args, content instanceof Promise ? await content : content);
  const abort = () => cancel(signal.reason);
  signal?.addEventListener("abort", abort);
  try {
    const { value, body } = await result;
    const response = new Response(body, value);
    if (redirect !== "error" || !response.headers.has("location") || response.ok) return response;
    throw new Error(`${url} redirects, and redirect is "error"`);
  } catch (error) {
    if (signal?.aborted) throw signal.reason;
    throw Object.assign(new TypeError(`fetch failed: ${error.message}`), error);
  } finally {
    signal?.removeEventListener("abort", abort);
  }
}

// Through `then`, so that a failure that nobody handles is noticed (runtime/rejections.js).
const fetch = (input, init) => send(input, init).then();

Object.assign(exports, { fetch, Request, Response, refuseForeign });
