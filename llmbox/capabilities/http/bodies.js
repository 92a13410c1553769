// What a request's body can be, and its bytes.
"use strict";

const { concatenate, decode, encode } = require("runtime/memory");
const { URLSearchParams } = require("runtime/url");

const isBinary = (body) => body instanceof ArrayBuffer || ArrayBuffer.isView(body);
let contentOf;

// They are a copy, unless they are a blob's.
function bytesOf(part) {
  if (part instanceof Blob) return contentOf(part);
  if (part instanceof ArrayBuffer) return new Uint8Array(part.slice(0));
  return isBinary(part) ? new Uint8Array(part.buffer, part.byteOffset, part.byteLength).slice() : encode(`${part}`);
}

class Blob {
  #bytes;

  static {
    contentOf = (blob) => blob.#bytes;
  }

  constructor(parts = [], { type = "" } = {}) {
    if (typeof parts === "string" || isBinary(parts)) throw new TypeError("A Blob takes an array of parts, as in new Blob([text])");
    this.#bytes = concatenate(Array.from(parts, bytesOf));
    this.size = this.#bytes.length;
    this.type = /^[ -~]*$/.test(type) ? `${type}`.toLowerCase() : "";
  }

  slice(start, end, type) {
    return new Blob([this.#bytes.subarray(start, end)], { type });
  }

  async bytes() {
    return this.#bytes.slice();
  }

  async arrayBuffer() {
    return this.#bytes.slice().buffer;
  }

  async text() {
    return decode(this.#bytes).replace(/^\uFEFF/, "");
  }

  stream() {
    return require("http/streams").ReadableStream.from([this.#bytes.slice()]);
  }
}

class File extends Blob {
  constructor(parts, name, options = {}) {
    super(parts, options);
    Object.assign(this, { name: `${name}`, lastModified: options.lastModified ?? Date.now() });
  }
}

function field(name, value, filename) {
  if (isBinary(value)) throw new TypeError("FormData takes text or a Blob. For bytes: new Blob([bytes])");
  if (!(value instanceof Blob)) return [`${name}`, `${value}`];
  return [`${name}`, new File([value], filename ?? value.name ?? "blob", value)];
}

class FormData {
  #fields = [];

  append(...given) {
    this.#fields.push(field(...given));
  }

  set(name, ...rest) {
    const at = this.#fields.findIndex(([key]) => key === `${name}`);
    this.delete(name);
    this.#fields.splice(at < 0 ? Infinity : at, 0, field(name, ...rest));
  }

  delete(name) {
    this.#fields = this.#fields.filter(([key]) => key !== `${name}`);
  }

  getAll(name) {
    return this.#fields.filter(([key]) => key === `${name}`).map(([, value]) => value);
  }

  get(name) {
    return this.getAll(name)[0] ?? null;
  }

  has(name) {
    return this.getAll(name).length > 0;
  }

  entries() {
    return this.#fields.values().map((each) => [...each]);
  }

  keys() {
    return this.entries().map(([name]) => name);
  }

  values() {
    return this.entries().map(([, value]) => value);
  }

  forEach(visit) {
    for (const [name, value] of this) visit(value, name, this);
  }

  [Symbol.iterator]() {
    return this.entries();
  }
}

function multipart(form) {
  const boundary = `----llmbox${globalThis.crypto.randomUUID().replaceAll("-", "")}`;
  const quoted = (text) => `"${text.replace(/["\r\n]/g, encodeURIComponent)}"`;
  const parts = [...form].flatMap(([name, value]) => {
    const isFile = value instanceof File;
    const more = isFile ? `; filename=${quoted(value.name)}\r\nContent-Type: ${value.type || "application/octet-stream"}` : "";
    const head = `--${boundary}\r\nContent-Disposition: form-data; name=${quoted(name)}${more}\r\n\r\n`;
    return [head, isFile ? value : value.replace(/\r\n?|\n/g, "\r\n"), "\r\n"];
  });
  return [concatenate([...parts, `--${boundary}--\r\n`].map(bytesOf)), `multipart/form-data; boundary=${boundary}`];
}

const isBody = (body) => typeof body === "string" || isBinary(body) || [URLSearchParams, Blob, FormData].some((kind) => body instanceof kind);

// A body as bytes of its own, with its content type put in the headers unless they have one.
function outgoing(body, headers) {
  if (body === undefined || body === null) return undefined;
  if (!isBody(body) && typeof body === "object") {
    throw new TypeError("A body is a string, bytes, a Blob, FormData or URLSearchParams. For JSON: JSON.stringify");
  }
  if (body instanceof FormData) {
    const [bytes, type] = multipart(body);
    headers.set("content-type", type); // one that the script gave would lack the boundary
    return bytes;
  }
  const textual = body instanceof URLSearchParams ? "application/x-www-form-urlencoded" : "text/plain";
  const type = body instanceof Blob ? body.type : !isBinary(body) && `${textual};charset=UTF-8`;
  if (type && !headers.has("content-type")) headers.set("content-type", type);
  return body instanceof Blob ? bytesOf(body).slice() : bytesOf(body);
}

Object.assign(exports, { Blob, File, FormData, isBody, outgoing });
