// The web's fetch. A response arrives whole, so its body is one chunk.
"use strict";

const { request: later } = require("runtime/bridge");
const { encode } = require("runtime/memory");
const { URLSearchParams } = require("runtime/url");
const { Headers, QUERY_ADVICE } = require("http/headers");

const isBinary = (body) => body instanceof ArrayBuffer || ArrayBuffer.isView(body);
const isBody = (body) => typeof body === "string" || isBinary(body) || body instanceof URLSearchParams;

// A body as bytes of its own, with its content type put in the headers unless they have one.
function outgoing(body, headers) {
  if (body === undefined || body === null) return undefined;
  if (body instanceof ArrayBuffer) return new Uint8Array(body.slice(0));
  if (isBinary(body)) return new Uint8Array(body.buffer, body.byteOffset, body.byteLength).slice();
  if (!isBody(body) && typeof body === "object") {
    throw new TypeError("A body is a string, bytes or URLSearchParams. For JSON: JSON.stringify");
  }
  const type = body instanceof URLSearchParams ? "application/x-www-form-urlencoded" : "text/plain";
  if (!headers.has("content-type")) headers.set("content-type", `${type};charset=UTF-8`);
  return encode(`${body}`);
}

// Other clients have these options. If one were ignored, the response would still look right.
const FOREIGN = ["params", "query", "searchParams", "qs", "json", "data", "form", "auth"];

function refuseForeign(options) {
  const name = FOREIGN.find((each) => options?.[each] !== undefined);
  if (name) throw new TypeError(`A request has no option "${name}" here. ${QUERY_ADVICE}. Data goes in the body`);
}

const MARKS = { efbb: "utf-8", fffe: "utf-16le", feff: "utf-16be" };
let contentOf, charsetOf;

class Body {
  #bytes;
  #charset;
  #used = false;

  static {
    contentOf = (body) => body.#bytes;
    charsetOf = (body) => body.#charset;
  }

  constructor(bytes, charset) {
    [this.#bytes, this.#charset] = [bytes, charset];
  }

  get bodyUsed() {
    return this.#used;
  }

  get body() {
    const chunks = (async function* (self) {
      yield await self.bytes();
    })(this);
    return Object.assign(chunks, { getReader: () => ({ read: () => chunks.next() }), cancel() {} });
  }

  bytes() {
    if (this.#used) return Promise.reject(new TypeError("The body has already been read"));
    this.#used = true;
    return Promise.resolve(this.#bytes ?? new Uint8Array(0));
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
    super(outgoing(init?.body ?? (base === input ? contentOf(base) : undefined), headers));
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
    super(outgoing(body, headers), init.charset);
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
  const { result, cancel } = later("http.bytes", args, contentOf(request));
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

Object.assign(exports, { fetch, Headers, Request, Response, isBody, outgoing, refuseForeign });
