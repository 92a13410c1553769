"use strict";

const { failure } = require("runtime/errors");
const { encode, decode, concatenate } = require("runtime/memory");
const { lacking } = require("node/support");

function fromCodes(codes) {
  let text = "";
  for (let at = 0; at < codes.length; at += 8192) {
    text += String.fromCharCode.apply(null, codes.subarray(at, at + 8192));
  }
  return text;
}

const toCodes = (Codes, text) => new Codes(text.length).map((_, at) => text.charCodeAt(at));

function fromBase64(text) {
  const clean = text.split("=")[0].replaceAll("-", "+").replaceAll("_", "/").replace(/[^\w+/]/g, "");
  return Uint8Array.fromBase64(clean.length % 4 === 1 ? clean.slice(0, -1) : clean);
}

const CODECS = {
  utf8: { encode, decode },
  hex: {
    encode: (text) => Uint8Array.fromHex(/^(?:[\da-f]{2})*/i.exec(text)[0]),
    decode: (bytes) => bytes.toHex(),
  },
  base64: { encode: fromBase64, decode: (bytes) => bytes.toBase64() },
  base64url: {
    encode: fromBase64,
    decode: (bytes) => bytes.toBase64({ alphabet: "base64url", omitPadding: true }),
  },
  latin1: { encode: (text) => toCodes(Uint8Array, text), decode: fromCodes },
  ascii: {
    encode: (text) => toCodes(Uint8Array, text),
    decode: (bytes) => fromCodes(bytes.map((byte) => byte & 0x7f)),
  },
  utf16le: {
    encode: (text) => new Uint8Array(toCodes(Uint16Array, text).buffer),
    decode: (bytes) => fromCodes(new Uint16Array(new Uint8Array(bytes).buffer, 0, bytes.length >> 1)),
  },
};
Object.assign(CODECS, { binary: CODECS.latin1, ucs2: CODECS.utf16le });

function codec(encoding) {
  const name = (encoding ?? "utf8").toLowerCase().replace("-", "");
  if (Object.hasOwn(CODECS, name)) return CODECS[name];
  const message = `Unknown encoding: ${encoding}. Use new TextDecoder("${encoding}").`;
  throw failure("ERR_UNKNOWN_ENCODING", message, TypeError);
}

const wrap = (bytes) => new Buffer(bytes.buffer, bytes.byteOffset, bytes.byteLength);
const asLatin1 = (value) => fromCodes(Buffer.from(typeof value === "number" ? [value] : value));

class Buffer extends Uint8Array {
  static from(value, encodingOrOffset, length) {
    if (typeof value === "string") return wrap(codec(encodingOrOffset).encode(value));
    if (value instanceof ArrayBuffer) return new Buffer(value, encodingOrOffset, length);
    if (typeof value?.length === "number") return new Buffer(value);
    throw failure("ERR_INVALID_ARG_TYPE", "Buffer.from takes a string, array or buffer", TypeError);
  }
  static alloc = (size, fill = 0) => {
    const pattern = typeof fill === "number" ? [fill] : Buffer.from(fill);
    return new Buffer(size).map((_, at) => pattern[at % pattern.length]);
  };
  static allocUnsafe = (size) => new Buffer(size);
  static concat = (list, size) => wrap(concatenate(list)).subarray(0, size);
  static byteLength = (value, encoding) => value.byteLength ?? Buffer.from(value, encoding).length;
  static isBuffer = (value) => value instanceof Buffer;

  toString(encoding, start, end) {
    return codec(encoding).decode(this.subarray(start, end));
  }
  toJSON() {
    return { type: "Buffer", data: [...this] };
  }
  slice(start, end) {
    return this.subarray(start, end);
  }
  equals(other) {
    return this.length === other.length && this.every((byte, at) => byte === other[at]);
  }
  indexOf(value, from = 0) {
    if (typeof value === "number") return super.indexOf(value, from);
    return fromCodes(this).indexOf(asLatin1(value), from < 0 ? this.length + from : from);
  }
  includes(value, from) {
    return this.indexOf(value, from) >= 0;
  }
  [Symbol.for("nodejs.util.inspect.custom")]() {
    const more = this.length > 50 ? ` ... ${this.length - 50} more bytes` : "";
    return `<Buffer ${this.toString("hex", 0, 50).replace(/..(?!$)/g, "$& ")}${more}>`;
  }
}

// readUInt8, readInt32BE, writeDoubleLE and the like.
const NUMBERS = { Float: "Float32", Double: "Float64", BigInt64: "BigInt64", BigUInt64: "BigUint64" };
for (const bits of [8, 16, 32]) {
  Object.assign(NUMBERS, { [`Int${bits}`]: `Int${bits}`, [`UInt${bits}`]: `Uint${bits}` });
}
for (const [name, type] of Object.entries(NUMBERS)) {
  for (const order of name.endsWith("8") ? [""] : ["LE", "BE"]) {
    const view = (bytes) => new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
    Buffer.prototype[`read${name}${order}`] = function (at = 0) {
      return view(this)[`get${type}`](at, order === "LE");
    };
    Buffer.prototype[`write${name}${order}`] = function (number, at = 0) {
      view(this)[`set${type}`](at, number, order === "LE");
      return at + globalThis[`${type}Array`].BYTES_PER_ELEMENT;
    };
  }
}

const LACKS = "write copy compare swap16 swap32 swap64 readIntBE readIntLE readUIntBE readUIntLE writeUIntBE writeUIntLE";
lacking(Buffer.prototype, "buffer", LACKS, "Use the methods of Uint8Array, or a DataView.");
lacking(Buffer, "Buffer", "compare isEncoding", "Use Buffer.from, alloc or concat.");

exports.Buffer = Buffer;
exports.wrap = wrap;
// Any string, view or ArrayBuffer as a Buffer, without a copy where none is needed.
exports.toBuffer = (data, encoding) =>
  ArrayBuffer.isView(data) ? wrap(data) : Buffer.from(data, encoding);
