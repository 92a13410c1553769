// What CEST, PDT and their kin mean.
"use strict";

const { warn } = require("runtime/bridge");
const { zoneNamed } = require("times/zones");

const HOUR = 3_600_000;

// Hours east of UTC. Where there are several, the commonest in logs comes first.
const HOURS = {
  __proto__: null,
  WET: [0], WEST: [1], BST: [1, 6], CET: [1], CEST: [2], MET: [1], MEST: [2], MEZ: [1], MESZ: [2],
  EET: [2], EEST: [3], MSK: [3], MSD: [4], TRT: [3],
  WAT: [1], CAT: [2], SAST: [2], EAT: [3],
  IST: [5.5, 1, 2], IDT: [3], IRST: [3.5], IRDT: [4.5], GST: [4], PKT: [5], NPT: [5.75], ICT: [7],
  WIB: [7], WITA: [8], WIT: [9], HKT: [8], SGT: [8], MYT: [8], PHT: [8], JST: [9], KST: [9],
  AWST: [8], ACST: [9.5], ACDT: [10.5], AEST: [10], AEDT: [11], ChST: [10], NZST: [12], NZDT: [13],
  NST: [-3.5], NDT: [-2.5], AST: [-4, 3], ADT: [-3], EST: [-5], EDT: [-4], CST: [-6, 8], CDT: [-5],
  MST: [-7], MDT: [-6], PST: [-8, 8], PDT: [-7], AKST: [-9], AKDT: [-8], HST: [-10], HDT: [-9],
  SST: [-11, 8], BRT: [-3], BRST: [-2], ART: [-3], UYT: [-3], CLT: [-4], CLST: [-3], COT: [-5],
  PET: [-5],
};
// Their other meanings are too rare to warn of.
const SAFE = new Set(["PST"]);
// These may be a message's first word.
const WORDS = new Set(["WET", "WEST", "MET", "CAT", "EAT", "WIT", "ART", "COT", "PET", "GST"]);

const warned = new Set();

function sayGuess(name, hours) {
  if (warned.has(name)) return;
  warned.add(name);
  const [taken, ...others] = hours.map((each) => {
    const clock = new Date(Math.abs(each) * HOUR).toISOString().slice(11, 16);
    return `UTC${each < 0 ? "-" : "+"}${clock}`;
  });
  const doubt = others.join(" or ") || "just a word";
  warn(
    `"${name}" after a time was taken as ${taken}, but it can also be ${doubt}. ` +
      `Give the log's zone, as in {zone: "Area/City"}, to settle it.`,
  );
}

exports.ABBREVIATIONS = Object.keys(HOURS);

// The offset, in milliseconds. `zone` is the script's, if it gave one, and settles any doubt.
exports.offsetOf = (name, wall, zone) => {
  const hours = HOURS[name];
  const isWord = WORDS.has(name);
  if (hours.length === 1 && !isWord) return hours[0] * HOUR;
  if (zone) {
    const agreed = hours.find((each) => zoneNamed(zone).uses(each * HOUR, wall));
    if (agreed !== undefined) return agreed * HOUR;
    if (isWord) {
      warn(`"${name}" after a time was taken as a word, since ${zone} has no such offset.`);
      return zoneNamed(zone).offsetAt(wall);
    }
  }
  if (!SAFE.has(name)) sayGuess(name, hours);
  return hours[0] * HOUR;
};
