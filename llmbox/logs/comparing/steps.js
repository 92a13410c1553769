// The requests of a sample, as steps.
//
// A step is a pattern, or a line of code if the log names it, at one place such as a service.
// A link is one step straight after another.
"use strict";

const { quoted } = require("patterns/patterns");
const { isError } = require("shapes/levels");

const STATEMENT = /^[A-Za-z][\w.$/-]*(?:#|\.[a-z]{1,5}:)\d+(?=:? )/; // as in Cart#42 or cart.go:42

class Step {
  items = [[], []];
  links = new Map(); // by the step that comes next, which is null at a request's end

  constructor({ pattern, first }, where) {
    Object.assign(this, { pattern, where, isError: isError(first.level), place: Object.values(where).join() });
  }

  // `left` is how many entries each request still had to come, and `gaps` are in milliseconds.
  linkTo(next) {
    if (!this.links.has(next)) this.links.set(next, { from: this, to: next, items: [[], []], gaps: [[], []], left: [[], []] });
    return this.links.get(next);
  }

  get name() {
    return this.nameAfter(null);
  }

  // It leaves out a place that has just been named.
  nameAfter(step) {
    return quoted(this.pattern, 60) + (this.place && this.place !== step?.place ? ` in ${this.place}` : "");
  }
}

// The items of each request, in order.
const requestsOf = (items) => [...Map.groupBy(items.filter(({ id }) => id !== undefined), ({ id }) => id).values()].map((each) => each.toSorted((a, b) => a.time - b.time || 0));

exports.requestsOf = requestsOf;

// Gives all the steps, and the links of each suspect request in order.
exports.walk = (sides, placeOf) => {
  const [byGroup, paths] = [new Map(), []];
  const stepOf = (item) => {
    const [where, { root }] = [placeOf(item), item.group];
    const key = item.fields.caller ?? STATEMENT.exec(item.record.message)?.[0] ?? root;
    const [own, place] = [byGroup.get(key) ?? byGroup.set(key, new Map()).get(key), Object.values(where).join()];
    return own.get(place) ?? own.set(place, new Step(root, where)).get(place);
  };
  sides.forEach((items, side) => {
    const end = items.reduce((last, { time }) => (time > last ? time : last), -Infinity);
    const requests = requestsOf(items);
    const longest = requests.map((each) => each.at(-1).time - each[0].time).toSorted((a, b) => a - b)[Math.floor(requests.length * 0.9)];
    for (const request of requests) {
      const steps = request.map(stepOf);
      const count = request.length - (request.at(-1).time + longest > end ? 1 : 0); // it may not have ended
      const path = request.slice(0, count).map((item, at) => {
        const link = steps[at].linkTo(steps[at + 1] ?? null);
        steps[at].items[side].push(item);
        link.items[side].push(item);
        link.left[side].push(request.length - at);
        if (request[at + 1]?.time >= item.time) link.gaps[side].push({ item, gap: request[at + 1].time - item.time });
        return link;
      });
      if (side === 0) paths.push({ path, request });
    }
  });
  return { paths, steps: [...byGroup.values()].flatMap((own) => [...own.values()]) };
};
