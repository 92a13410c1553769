// Where in a request the time now goes.
//
// A hop is all the links from one place to another, or one link. A place that is slow delays every hop
// into it and out of it, while its neighbours' other hops are as they were.
"use strict";

const { movement } = require("comparing/numbers");
const { figure, needed, ofShares, quantile, score, sorted, units } = require("comparing/statistics");

const WEIGHT = 3;
const FLOOR = 2; // milliseconds, below which times are mostly rounding
const LEAST_DELAY = 5;
const FAR_OUT = 5; // times the usual gap
const MOST_FINDINGS = 3;

const median = (numbers) => quantile(sorted(numbers), 0.5);
const gapsOf = (links, side) => links.flatMap(({ gaps }) => gaps[side]);
const countFrom = (list, least) => list.length - 1 - list.findLastIndex((each) => each < least);

class Hop {
  constructor(links) {
    this.links = links;
    this.places = [...new Set([links[0].to.place, links[0].from.place])];
    this.gaps = [0, 1].map((side) => gapsOf(links, side));
    [this.to, this.from] = this.gaps.map((side) => median(side.map(({ gap }) => gap)));
    this.stretches = this.gaps.map((side) => sorted(side.map(({ gap }) => (gap + FLOOR) / (this.from + FLOOR))));
  }

  // By its own baseline; or, if that is too small, by how rarely any hop is stretched so far.
  test(allStretches) {
    const crowding = Math.sqrt(this.gaps[0].length / units(this.gaps[0].map(({ item }) => item)));
    const moved = movement(this.gaps.map((side) => side.map(({ gap }) => gap + FLOOR)));
    const ratio = (this.to + FLOOR) / (this.from + FLOOR);
    const [limit, [now, then]] = [Math.max(FAR_OUT, ratio / 2), this.stretches];
    const isFarOut = ratio >= FAR_OUT && then.at(-1) < limit && now.length > 1;
    const byAll = isFarOut ? ofShares(countFrom(now, limit), now.length, countFrom(allStretches, limit) + 1, allStretches.length) : 0;
    const byOwn = moved?.to - moved?.from >= LEAST_DELAY ? moved.strength : 0;
    Object.assign(this, { name: "median", ratio }, byOwn > byAll && { name: moved.name, ratio: moved.ratio, to: moved.to - FLOOR, from: moved.from - FLOOR });
    this.strength = Math.max(byOwn, byAll) / crowding;
  }

  get weight() {
    return (score(this.strength, this.ratio) * Math.log2(2 + this.to - this.from)) / 8;
  }
}

function hopsOf(steps) {
  const links = steps.flatMap((step) => [...step.links.values()]).filter(({ to }) => to !== null);
  const pairOf = (link) => (link.from.place === link.to.place ? link : [link.from.place, link.to.place].toSorted().join("\n"));
  const pairs = [...Map.groupBy(links, pairOf).values()];
  const alone = pairs.filter(({ length }) => length > 1).flatMap((own) => own.map((link) => [link]));
  const made = (groups) => groups.filter((own) => [0, 1].every((side) => own.some(({ gaps }) => gaps[side].length > 0))).map((own) => new Hop(own));
  return [made(pairs), made(alone)];
}

function findingOf(place, own, blame) {
  const [worst] = own.toSorted((a, b) => b.weight - a.weight);
  const added = ({ gaps }) => gaps[0].reduce((sum, { gap }) => sum + gap - worst.from, 0);
  const link = worst.links.reduce((one, other) => (added(other) > added(one) ? other : one));
  const slow = gapsOf(own.flatMap(({ links }) => links), 0).filter(({ gap }) => gap > (worst.from + worst.to) / 2);
  const times = `${worst.name} ${figure(worst.from)} → ${figure(worst.to)} ms`;
  return {
    kind: "step",
    text: `${place ? `time now goes to ${place}` : "a step is slower"}: ${times} from ${link.from.name} to ${link.to.nameAfter(link.from)}`,
    score: WEIGHT * Math.min(blame, 2 * worst.weight),
    where: (link.to.place === place ? link.to : link.from).where,
    example: link.gaps[0].reduce((one, other) => (other.gap > one.gap ? other : one)).item,
    members: [slow.map(({ item }) => item), []],
  };
}

exports.delayFindings = ({ steps }) => {
  const [pairs, alone] = hopsOf(steps);
  const allStretches = sorted(pairs.flatMap(({ stretches }) => [...stretches[1]]));
  for (const hop of [...pairs, ...alone]) hop.test(allStretches);
  const isSlow = ({ strength }) => strength >= needed(pairs.length + alone.length);
  const covered = new Set(pairs.filter(isSlow).flatMap(({ links }) => links));
  let slow = [...pairs, ...alone.filter(({ links }) => !covered.has(links[0]))].filter(isSlow);
  const blame = (place) => {
    const crossings = pairs.filter(({ places }) => places.length > 1 && places.includes(place));
    const share = (0.5 + crossings.filter(({ ratio }) => ratio >= 2).length) / (0.5 + crossings.length);
    return slow.filter(({ places }) => places.includes(place)).reduce((sum, hop) => sum + hop.weight * (hop.places.length > 1 ? share : 1), 0);
  };
  const findings = [];
  while (slow.length > 0 && findings.length < MOST_FINDINGS) {
    const place = slow.flatMap(({ places }) => places).reduce((one, other) => (blame(other) > blame(one) ? other : one));
    const own = slow.filter(({ places }) => places.includes(place)).toSorted((a, b) => b.weight - a.weight).slice(0, place ? Infinity : 1);
    findings.push(findingOf(place, own, blame(place)));
    slow = slow.filter((hop) => !own.includes(hop));
  }
  return findings;
};
