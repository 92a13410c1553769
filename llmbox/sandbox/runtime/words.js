// Shortens text without leaving half an address or a card number, which redaction would not know.
"use strict";

const LONGEST_WORD = 56; // one that is longer is cut where it is

exports.head = (text, width) => {
  if (text.length <= width) return text;
  const end = text.slice(Math.max(0, width + 1 - LONGEST_WORD), width + 1);
  const [word] = /(?:[\w.%+@'-]|(?<=\b[\dA-Z]{4,6}) )*$/.exec(end);
  return text.slice(0, word && word.length < LONGEST_WORD ? width + 1 - word.length : width);
};
