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
const IS_NAME = /\.[A-Z][\w$]*$/; // a class, such as java.io.IOException, and not a host
const EQUALS = 61;
const MAX_TOKENS = 60;
const MAX_LENGTH = 2000;

const classOf = (text, at) => {
  const code = text.charCodeAt(at);
  return code < 128 ? CLASSES[code] : LETTER;
};

function isValue(text, start, end, classes, hash, afterValue) {
  if (classes & (DIGIT | AT)) return true;
  if (!(classes & (SLASH | DOT))) {
    if (end - start >= 8) return classes === HEX;
    return VALUES.has(hash) || (afterValue && UNITS.has(hash));
  }
  const word = text.slice(start, end);
  if (classes & SLASH) return classOf(text, start) === SLASH || classes & DOT || /[/\\].*[/\\]/.test(word);
  return /\w\.[\w-]+\.\w/.test(word) && !IS_NAME.test(word);
}

// One is used again for every message. Values that follow one another are one token, and
// punctuation is none. `hash` is of the words, and of where the values stand among them.
class Tokens {
  count = 0;
  starts = new Int32Array(MAX_TOKENS);
  ends = new Int32Array(MAX_TOKENS);
  isValue = new Uint8Array(MAX_TOKENS);
  hash = 0;
  isCut = false;

  scan(text) {
    const { starts, ends } = this;
    const length = Math.min(text.length, MAX_LENGTH);
    let count = 0, hash = 0, at = 0, afterValue = false;
    while (at < length && count < MAX_TOKENS) {
      if (classOf(text, at) === BREAK) {
        at++;
        continue;
      }
      const start = at;
      let classes = 0, end = at, own = 0, pending = 0;
      for (; at < length; at++) {
        const code = text.charCodeAt(at);
        const kind = code < 128 ? CLASSES[code] : LETTER;
        if (kind === BREAK && !(classes & SLASH && code === EQUALS)) break; // as in a query
        // After a plain word, a colon ends a key. In an address, a time or a URL it is part of it.
        if (kind === COLON && !(classes & (DIGIT | SLASH)) && classOf(text, at + 1) !== SLASH) {
          at++;
          break;
        }
        if (kind & (LETTER | HEX | DIGIT | SLASH)) {
          classes |= kind | pending;
          own = mix(own, code);
          end = at + 1;
        } else pending |= kind;
      }
      if (!(classes & (LETTER | HEX | DIGIT))) continue;
      const value = Boolean(isValue(text, start, end, classes, own >> 2, afterValue));
      if (!(value && afterValue)) {
        starts[count] = start;
        this.isValue[count++] = value;
        hash = (Math.imul(hash, 1_000_003) + (value ? 1 : own)) | 0;
      }
      ends[count - 1] = end;
      afterValue = value;
    }
    this.count = count;
    this.hash = hash;
    this.isCut = at < text.length && (count === MAX_TOKENS || length < text.length);
  }
}

exports.Tokens = Tokens;
