// Joins groups that differ only in words that turn out to be values, such as users' names.
"use strict";

const { STEP } = require("patterns/gist");
const { ERROR_CODE } = require("patterns/tokens");

const MANY = 4; // different words at one place
const MANY_AT_THE_START = 8;
const MOST_ROUNDS = 12;
const MANY_ROUTES = 20;
const MANY_IN_TWO_PLACES = 8;
// To join "connection refused" to "connection accepted" would hide what the person is looking for.
const OUTCOME = /^(?:[a-z]{3,}(?:ed|ing)|ok|up|down|on|off|not?|lost|done|start|stop|reset|full|success\w*|fail\w*|time?out|(?:un|in)?(?:available|healthy|reachable|valid)|\S*(?:error|exception))$/i;
const METHOD = /^(?:GET|PUT|POST|HEAD|PATCH|DELETE|OPTIONS)$/;

function unite(groups) {
  const united = new Map();
  for (const group of groups) {
    const { key } = group;
    if (united.has(key)) united.get(key).absorb(group);
    else united.set(key, group);
  }
  return [...united.values()];
}

const mayVary = (word) => word === null || !(OUTCOME.test(word) || METHOD.test(word) || ERROR_CODE.test(word));

// The groups that are the same but for the places that `choose` gives for each.
function alike(groups, choose) {
  const buckets = new Map();
  for (const group of groups) {
    for (const places of choose(group)) {
      const key = `${group.kind} ${places} ${group.words.map((word, at) => (places.includes(at) ? "" : word)).join(" ")}`;
      if (buckets.has(key)) buckets.get(key).members.push(group);
      else buckets.set(key, { places, members: [group] });
    }
  }
  return [...buckets.values()].filter(({ members }) => members.length > 1).toSorted((a, b) => b.members.length - a.members.length);
}

const open = ({ words }) => words.keys().filter((at) => mayVary(words[at])).toArray();
const constants = ({ words }, places) => words.filter((word, at) => word !== null && !places.includes(at)).length;

function isOneValue({ places: [at], members }) {
  const [{ gaps }] = members;
  if (gaps[at].endsWith(STEP)) return members.length >= MANY_ROUTES;
  const left = constants(members[0], [at]);
  if (at === 0 || left < 2) return left > 0 && members.length >= MANY_AT_THE_START;
  const isQuoted = /["'`]$/.test(gaps[at]) && /^["'`]/.test(gaps[at + 1]);
  return members.length >= MANY || isQuoted || (left > 2 && members.some(({ words }) => words[at] === null));
}

function areTwoValues({ places, members }) {
  const kinds = (at) => new Set(members.map(({ words }) => words[at])).size;
  return constants(members[0], places) >= 2 && places.every((at) => kinds(at) >= MANY_IN_TWO_PLACES);
}

function pass(groups, choose, isValue) {
  const changed = new Set();
  for (const bucket of alike(groups, choose)) {
    if (bucket.members.some((group) => changed.has(group)) || !isValue(bucket)) continue;
    for (const group of bucket.members) {
      changed.add(group);
      group.loosen(bucket.places);
    }
  }
  return changed.size > 0 ? unite(groups) : groups;
}

const singles = (group) => open(group).map((at) => [at]);

function pairs(group) {
  const places = group.count + group.before > 2 || group.words.length > 14 ? [] : open(group);
  return places.flatMap((at, index) => places.slice(index + 1).map((other) => [at, other]));
}

// Free text is not worth a `thorough` search, which takes long and finds little.
exports.merge = (given, thorough) => {
  let groups = unite(given);
  for (let size = Infinity, rounds = thorough ? MOST_ROUNDS : 0; groups.length < size && rounds > 0; rounds--) {
    size = groups.length;
    groups = pass(groups, singles, isOneValue);
    if (groups.length === size) groups = pass(groups, pairs, areTwoValues);
    if (groups.length > 5000 && groups.length > 0.9 * size) break;
  }
  return groups;
};

// Keeps only the first words of the rarest, until there are few enough.
exports.squeeze = (given, most) => {
  let groups = given;
  for (const keep of [3, 1, 0]) {
    if (groups.length <= most) break;
    groups.sort((a, b) => b.count + b.before - a.count - a.before);
    for (const group of groups.slice(most / 2)) {
      group.loosen([...group.words.keys()].slice(keep));
      group.gaps[group.words.length] = "";
    }
    groups = unite(groups);
  }
  return groups;
};
