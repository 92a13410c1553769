// Most lines have the date, hour, minute and zone of the one before. Comparing is quicker than reading.
"use strict";

const [ZERO, COLON, POINT, COMMA, QUOTE, BRACKET] = [...'0:.,"]'].map((each) => each.charCodeAt(0));

const codeAt = (text, at) => (at < text.length ? text.charCodeAt(at) : 0);

class Minute {
  end = 0; // of the time that `timeAt` last gave
  #head = "\n"; // up to the seconds. No time starts like this one
  #suffix = ""; // what follows them
  #next = 0; // and the character after that
  #base = 0;

  // `time` is the instant that the stamp was found to be.
  remember(line, { start, end, secondsAt, suffixAt, clock }, time) {
    if (secondsAt < 0) return;
    this.#head = line.slice(start, secondsAt);
    this.#suffix = line.slice(suffixAt, end);
    this.#next = codeAt(line, end);
    this.#base = time - (clock % 60_000);
  }

  // NaN unless a time of this minute is written at `start`.
  timeAt(text, start) {
    const head = this.#head;
    let at = start + head.length;
    if (at + 2 > text.length || text.substring(start, at) !== head) return NaN; // startsWith is slower
    const tens = text.charCodeAt(at++) - ZERO, ones = text.charCodeAt(at++) - ZERO;
    if (tens >>> 0 > 5 || ones >>> 0 > 9) return NaN;
    let milliseconds = tens * 10_000 + ones * 1000;
    const mark = codeAt(text, at);
    if ((mark === POINT || mark === COMMA || mark === COLON) && (codeAt(text, at + 1) - ZERO) >>> 0 <= 9) {
      if (mark === COLON) return NaN;
      for (let worth = 100, digit; (digit = codeAt(text, ++at) - ZERO) >>> 0 <= 9; worth = (worth / 10) | 0) milliseconds += digit * worth;
    }
    const suffix = this.#suffix;
    for (let index = 0; index < suffix.length; index++) if (codeAt(text, at++) !== suffix.charCodeAt(index)) return NaN;
    const next = codeAt(text, at);
    this.end = at;
    return next === this.#next || next === QUOTE || next === BRACKET ? this.#base + milliseconds : NaN;
  }
}

exports.Minute = Minute;
