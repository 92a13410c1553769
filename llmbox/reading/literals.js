// Strings of which every match of a pattern must hold one, so that the reader can skip the rest.
// When in doubt there are none, which is only slower.
"use strict";

const TOKEN = /\\[^]|\[(?:\\[^]|[^\]\\])*\]|\((?:\?(?::|<?[=!]|<[^>]+>|[^:]*:))?|(?:[*+?]|\{\d+,?\d*\})\??|[^]/g;
const REPEAT = /^(?:[*+?]|\{\d)/;
const GROUP = /^\((?:\?:|\?<[^=!].*)?$/;

const shortest = (strings) => Math.min(...strings.map((each) => each.length));

class Parser {
  constructor(pattern) {
    this.tokens = pattern.source.match(TOKEN);
    this.at = 0;
    this.plain = pattern.ignoreCase ? /^[ -~]$/ : /^[ -\ud7ff\ue000-\uffff]$/;
  }

  alternatives() {
    const all = [this.sequence()];
    while (this.tokens[this.at++] === "|") all.push(this.sequence());
    return all.flat();
  }

  // The best of its runs of plain characters and its groups. [""] says nothing.
  sequence() {
    let [best, run] = [[""], ""];
    const offer = (strings) => void (shortest(strings) > shortest(best) && (best = strings));
    while (![undefined, "|", ")"].includes(this.tokens[this.at])) {
      const token = this.tokens[this.at++];
      const group = token[0] === "(" && this.alternatives();
      const repeat = REPEAT.test(this.tokens[this.at] ?? "") ? this.tokens[this.at++] : "";
      const isNeeded = !repeat || repeat[0] === "+";
      const character = this.character(token);
      if (isNeeded) offer(group && GROUP.test(token) ? group : [(run += character)]);
      if (repeat || !character) run = "";
    }
    return best;
  }

  character(token) {
    const character = /^\\\W$/.test(token) ? token[1] : token.replace(/^[.^$(]$/, "");
    return this.plain.test(character) ? character : "";
  }
}

// With u, case folding joins ASCII letters to others; other escapes go on past their first letter.
const isPlain = (pattern) =>
  !(pattern.unicodeSets || (pattern.unicode && pattern.ignoreCase)) &&
  pattern.source.length < 2000 &&
  pattern.source.match(TOKEN).every((token) => !/^\\[^\WdDwWsSbBtnr]$/.test(token));

exports.literals = (pattern) => {
  if (typeof pattern === "string") return { needles: [/^[^\ud800-\udfff]{0,64}/.exec(pattern)[0]] };
  if (!(pattern instanceof RegExp && isPlain(pattern))) return {};
  return { needles: new Parser(pattern).alternatives(), anyCase: pattern.ignoreCase };
};
