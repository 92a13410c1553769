// Cuts a message into constant words and values. This is the hot path of fs.patterns.
"use strict";

const [BREAK, LETTER, DIGIT, DOT, SLASH, COLON, AT, MARK, HEX] = [0, 1, 2, 4, 8, 16, 32, 64, 128];
const CLASSES = new Uint8Array(128);
for (let code = 0; code < 128; code++) {
  const character = String.fromCharCode(code);
  const others = { ".": DOT, "/": SLASH, "\\": SLASH, ":": COLON, "@": AT };
  const rest = /[-_$%+~*#?!&^]/.test(character) ? MARK : BREAK;
  const letter = /[a-f]/i.test(character) ? HEX : LETTER;
  CLASSES[code] = /[a-z]/i.test(character) ? letter : /\d/.test(character) ? DIGIT : (others[character] ?? rest);
}

const mix = (hash, code) => Math.imul(hash ^ code, 16_777_619); // FNV-1a
const hashOf = (word) => [...word].reduce((hash, each) => mix(hash, each.charCodeAt()), 0) >> 2;
const words = (text) => new Set(text.split(" ").map(hashOf));
const VALUES = words("true false True False TRUE FALSE Mon Tue Wed Thu Fri Sat Sun Jan Feb Mar Apr May Jun Jul Aug Sep Oct Nov Dec");
const UNITS = words("B kB KB MB GB TB KiB MiB GiB byte bytes ns us µs ms s sec secs second seconds min minutes UTC GMT AM PM");
const MAY_BE_LISTED = new Uint8Array(4096); // which is quicker to ask than a Set
for (const hash of [...VALUES, ...UNITS]) MAY_BE_LISTED[hash & 4095] = 1;
const IS_NAME = /\.[A-Z][\w$]*$/; // a class, such as java.io.IOException, and not a host
const EQUALS = 61;
const MAX_TOKENS = 60;
const MAX_LENGTH = 2000;

const classOf = (text, at) => {
  const code = text.charCodeAt(at);
  return code < 128 ? CLASSES[code] : LETTER;
};

function isValue(text, start, end, classes, hash, afterValue) {
  if (!(classes & (SLASH | DOT))) {
    if (end - start >= 8) return classes === HEX;
    return MAY_BE_LISTED[hash & 4095] === 1 && (VALUES.has(hash) || (afterValue && UNITS.has(hash)));
  }
  const word = text.slice(start, end);
  if (classes & SLASH) return classOf(text, start) === SLASH || (classes & DOT) !== 0 || /[/\\].*[/\\]/.test(word);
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
    const length = Math.min(text.length, MAX_LENGTH);
    let count = 0, hash = 0, at = 0, afterValue = false;
    while (at < length && count < MAX_TOKENS) {
      const start = at;
      let classes = 0, end = at, own = 0, running = 0, pending = 0;
      for (; at < length; at++) {
        const code = text.charCodeAt(at);
        const kind = code < 128 ? CLASSES[code] : LETTER;
        if (kind === BREAK && !(classes & SLASH && code === EQUALS)) { // a query has those
          at++;
          break;
        }
        // After a plain word, a colon ends a key. In an address, a time or a URL it is part of it.
        if (kind === COLON && !(classes & (DIGIT | SLASH)) && classOf(text, at + 1) !== SLASH) {
          at++;
          break;
        }
        running = mix(running, code);
        if (kind & (LETTER | HEX | DIGIT | SLASH)) {
          classes |= kind | pending;
          own = running;
          end = at + 1;
        } else pending |= kind;
      }
      if (!(classes & (LETTER | HEX | DIGIT))) continue;
      const value = (classes & (DIGIT | AT)) !== 0 || isValue(text, start, end, classes, own >> 2, afterValue && text.charCodeAt(end) !== EQUALS);
      if (!(value && afterValue)) {
        starts[count] = start;
        this.isValue[count++] = value;
        hash = (Math.imul(hash, 1_000_003) + (value ? 1 : own)) | 0;
        if (count === 1) this.#firstHash = ~hash;
      }
      hashes[count - 1] = value && afterValue ? mix(hashes[count - 1], own) : own;
      ends[count - 1] = end;
      afterValue = value;
    }
    this.count = count;
    this.hash = hash;
    this.isCut = at < text.length + (length < text.length) && (count === MAX_TOKENS || length < text.length);
  }

  // Leaves only its first word, or nothing.
  keepOnly(count) {
    this.count = Math.min(count, this.count);
    this.hash = this.count === 0 || this.isValue[0] ? this.count : this.#firstHash;
    this.isCut = true;
  }
}

exports.Tokens = Tokens;
