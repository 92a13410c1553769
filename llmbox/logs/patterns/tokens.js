// Cuts a message into constant words and values. This is the hot path of fs.patterns.
"use strict";

const { STEP } = require("patterns/gist");
const { codes, toCodes } = require("runtime/memory");

const [BREAK, LETTER, DIGIT, DOT, SLASH, COLON, AT, MARK, HEX] = [0, 1, 2, 4, 8, 16, 32, 64, 128];
const CLASSES = new Uint8Array(128);
for (let code = 0; code < 128; code++) {
  const character = String.fromCharCode(code);
  const others = { ".": DOT, "/": SLASH, "\\": SLASH, ":": COLON, "@": AT };
  const rest = /[-_$%+~*#?!&^]/.test(character) ? MARK : BREAK;
  const letter = /[a-f]/i.test(character) ? HEX : LETTER;
  CLASSES[code] = /[a-z]/i.test(character) ? letter : /\d/.test(character) ? DIGIT : (others[character] ?? rest);
}

// A hash is a shift register, fed a random number for each character. Math.imul is not compiled inline.
const RANDOM = Int32Array.from({ length: 512 }, (_, at) => Math.sin(at + 1) * 2 ** 45);
const stir = (hash) => (hash << 1) ^ ((hash >> 31) & 0x04c11db7);
const mix = (hash, code) => stir(hash) ^ RANDOM[code & 255] ^ RANDOM[256 + (code >> 8)];
const hashOf = (word) => [...word].reduce((hash, each) => mix(hash, each.charCodeAt()), 0) >> 2;
const words = (text) => new Set(text.split(" ").map(hashOf));
const VALUES = words("true false True False TRUE FALSE Mon Tue Wed Thu Fri Sat Sun Jan Feb Mar Apr May Jun Jul Aug Sep Oct Nov Dec");
const UNITS = words("B kB KB MB GB TB KiB MiB GiB byte bytes ns us µs ms s sec secs second seconds min minutes UTC GMT AM PM");
const MAY_BE_LISTED = new Uint8Array(4096); // which is quicker to ask than a Set
for (const hash of [...VALUES, ...UNITS]) MAY_BE_LISTED[hash & 4095] = 1;
const IS_NAME = /\.[A-Z][\w$]*$/; // a class, such as java.io.IOException, and not a host
const ERROR_CODE = /^(?:(?:ORA|TNS|PLS|RMAN)-\d{5}|(?:TS|CS|MSB|LNK)\d{4})$/;
const [STEP_CODE, EQUALS, UPPER_A, UPPER_Z, LOWER_V] = [STEP.charCodeAt(), 61, 65, 90, 118];
const MAX_TOKENS = 60;
const MAX_LENGTH = 2000;

const classOf = (code) => (code < 128 ? CLASSES[code] : LETTER);

// The version in a route, and a database's or a compiler's code for an error.
function isNumberedName(text, start, end) {
  if (codes[start] === LOWER_V) return start > 0 && codes[start - 1] === STEP_CODE && end - start <= 3;
  return codes[start] >= UPPER_A && codes[start] <= UPPER_Z && end - start <= 9 && ERROR_CODE.test(text.slice(start, end));
}

function isValue(text, start, end, classes, hash, afterValue) {
  if (!(classes & (SLASH | DOT))) {
    if (end - start >= 8) return classes === HEX;
    return MAY_BE_LISTED[hash & 4095] === 1 && (VALUES.has(hash) || (afterValue && UNITS.has(hash)));
  }
  const word = text.slice(start, end);
  if (classes & SLASH) return classOf(codes[start]) === SLASH || (classes & DOT) !== 0 || /[/\\].*[/\\]/.test(word);
  return /\w\.[\w-]+\.\w/.test(word) && !IS_NAME.test(word);
}

// One is used again for every message. Values that follow one another are one token, and
// punctuation is none. `hash` is of the words, and of where the values stand among them.
class Tokens {
  count = 0;
  starts = new Int32Array(MAX_TOKENS);
  ends = new Int32Array(MAX_TOKENS);
  isValue = new Uint8Array(MAX_TOKENS);
  hashes = new Int32Array(MAX_TOKENS); // of each one's characters
  hash = 0;
  isCut = false;
  #firstHash = 0;

  scan(text) {
    const { starts, ends, hashes } = this;
    const length = toCodes(text.length > MAX_LENGTH ? text.slice(0, MAX_LENGTH) : text);
    codes[length] = 0;
    let count = 0, hash = 0, at = 0, afterValue = false;
    while (at < length && count < MAX_TOKENS) {
      const start = at;
      let classes = 0, end = at, own = 0, running = 0, pending = 0;
      for (;;) {
        const from = at;
        for (let code, kind; (kind = classOf((code = codes[at]))) & (LETTER | HEX | DIGIT | SLASH); at++) {
          classes |= kind;
          running = mix(running, code);
        }
        if (at > from) {
          classes |= pending;
          own = running >> 2;
          end = at;
        }
        const code = codes[at++], kind = classOf(code);
        if (kind === BREAK && !(classes & SLASH && code === EQUALS)) break; // a query has those
        // After a plain word, a colon ends a key. In an address, a time or a URL it is part of it.
        if (kind === COLON && !(classes & (DIGIT | SLASH)) && classOf(codes[at]) !== SLASH) break;
        running = mix(running, code);
        pending |= kind;
      }
      if (!(classes & (LETTER | HEX | DIGIT))) continue;
      const value = classes & (DIGIT | AT) ? !isNumberedName(text, start, end) : isValue(text, start, end, classes, own, afterValue && codes[end] !== EQUALS);
      if (!(value && afterValue)) {
        starts[count] = start;
        this.isValue[count++] = value;
        hash = stir(stir(stir(hash))) ^ (value ? RANDOM[0] : own);
        if (count === 1) this.#firstHash = ~hash >> 2;
      }
      hashes[count - 1] = value && afterValue ? (stir(hashes[count - 1] << 2) >> 2) ^ own : own;
      ends[count - 1] = end;
      afterValue = value;
    }
    this.count = count;
    this.hash = hash >> 2;
    this.isCut = length < text.length || at < length;
  }

  // Leaves only its first word, or nothing.
  keepOnly(count) {
    this.count = Math.min(count, this.count);
    this.hash = this.count === 0 || this.isValue[0] ? this.count : this.#firstHash;
    this.isCut = true;
  }
}

Object.assign(exports, { Tokens, ERROR_CODE });
