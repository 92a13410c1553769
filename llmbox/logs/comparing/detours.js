// Steps that no longer follow each other. Only the first such in a request is to blame.
"use strict";

const { mean, needed, ofShares, percent, score, units } = require("comparing/statistics");

const WEIGHT = 3; // this is the surest sign of a cause
const LEAST_CHANGE = 3;
const UNREACHED = /connect|refused|time[sd]? ?out|unavailable|unreachable|no route|no healthy|\b50[234]\b|circuit/i;

const share = (link, side) => link.items[side].length / link.from.items[side].length;
const ratioOf = (link) => (share(link, 0) + 0.01) / (share(link, 1) + 0.01);

// A step can recur within a request, and those times are not quite separate evidence.
function strengthOf({ items, from }) {
  const test = (count) => ofShares(count(items[0]), count(from.items[0]), count(items[1]), count(from.items[1]));
  return Math.sqrt(Math.max(0, test(units) * test(({ length }) => length)));
}

// What used to follow a step, and what does now. Null if that is much the same.
function turnAt(step) {
  const links = [...step.links.values()];
  const fall = (link) => share(link, 1) - share(link, 0);
  const usual = links.reduce((one, other) => (fall(other) > fall(one) ? other : one));
  const odd = links.filter((link) => ratioOf(link) >= LEAST_CHANGE).toSorted((a, b) => fall(a) - fall(b));
  if (odd.length === 0 || fall(usual) <= 0) return null;
  const lost = Math.max(0, mean(usual.left[1]) - mean(odd[0].left[0]));
  // Another wording of the same step is no turn.
  if (odd[0].to?.isError === false && ratioOf(usual) > 0.5 && (lost < 1 || odd[0].to.place === usual.to?.place)) return null;
  const strength = Math.max(strengthOf(odd[0]), ratioOf(usual) < 1 / LEAST_CHANGE ? strengthOf(usual) : 0);
  return { step, usual, odd, strength, lost, first: [] };
}

// If a call to another place no longer arrives, and the caller goes on or says so, it is that place's fault.
function blamed({ step, usual, odd: [{ to }] }) {
  if (to?.items[1].length === 0 && to.place === usual.to?.place) return to;
  const isCall = usual.to !== null && usual.to.place !== step.place && to?.place === step.place;
  if (!isCall) return step;
  return (to.isError ? UNREACHED.test(to.pattern) : to.items[1].length > 0) ? usual.to : step;
}

function findingOf(turn) {
  const { step, usual, odd, strength, lost, first } = turn;
  const [{ to }, members] = [odd[0], odd.flatMap(({ items }) => items[0])];
  const harm = (0.5 + Math.min(1, Math.log2(1 + lost) / 3) + (to?.isError ? 0.3 : 0)) * (usual.to?.isError ? 0.3 : 1);
  const rates = [1, 0].map((side) => percent(usual.items[side].length, step.items[side].length)).join(" → ");
  const [culprit, [request, at]] = [blamed(turn), first[0]];
  const before = usual.to ? `${usual.to.nameAfter(step)} follows` : "the request ends";
  return {
    kind: "step",
    text: `after ${step.name}, ${before} less often (${rates}). Now ${to ? `${to.nameAfter(step)} follows` : "the request ends"}`,
    score: (WEIGHT * score(strength, ratioOf(odd[0])) * harm * first.length) / units(members),
    where: culprit.where,
    example: request[at + (to?.isError || culprit === to ? 1 : 0)] ?? request[at],
    members: [members, usual.items[1]],
  };
}

// The more ways in which a turn could have been found, the stronger it must be. Few lead to a new error.
exports.detourFindings = ({ steps, paths }) => {
  const tried = steps.filter(({ items }) => items.every((side) => units(side) >= 4));
  const turns = tried.map(turnAt).filter((turn) => turn?.strength >= needed(1));
  const byLink = new Map(turns.flatMap((turn) => turn.odd.map((link) => [link, turn])));
  for (const { path, request } of paths) {
    const at = path.findIndex((link) => byLink.has(link));
    byLink.get(path[at])?.first.push([request, at]);
  }
  const isNewError = ({ to }) => to?.isError && to.items[1].length === 0;
  const links = tried.flatMap((step) => [...step.links.values()]);
  const forks = tried.filter((step) => step.links.size > 1).flatMap((step) => [...step.links.values()]);
  const bar = ({ odd }) => needed(isNewError(odd[0]) ? links.filter(isNewError).length : forks.length);
  return turns.filter((turn) => turn.strength >= bar(turn) && 3 * turn.first.length >= units(turn.odd[0].items[0])).map(findingOf);
};
