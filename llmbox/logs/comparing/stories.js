// Joins findings that are one story: those about the same entries, requests or moments.
"use strict";

const MOST_FINDINGS = 150; // that are set against one another
const MOST_NAMED = 2;

function overlaps(one, other) {
  const [small, large] = one.size < other.size ? [one, other] : [other, one];
  if (small.size < 0.25 * large.size || small.size === 0) return false;
  return small.values().reduce((shared, unit) => shared + large.has(unit), 0) >= 0.7 * small.size;
}

// Patterns that rose at one moment and to one count, as when each service logs the same failure.
function areInStep({ shift: one, start, span }, { shift: other, start: otherStart }) {
  if (!(one?.least > 1 && other?.least > 1)) return false;
  const [gain, otherGain] = [one, other].map(({ group, least }) => group.count * (1 - 1 / least));
  return Math.max(gain / otherGain, otherGain / gain) < 1.3 && Math.abs(start - otherStart) <= Math.max(10_000, span / 30);
}

// One value has taken the place of another, as a new version does.
const areExchanged = (one, other) => one.column !== undefined && one.column === other.column && one.gain * other.gain < 0 && Math.abs(one.gain + other.gain) < 0.3 * Math.abs(one.gain);

const hitTheSame = (one, other) => one.affected !== undefined && one.affected.naming === other.affected?.naming && areOfOneKind(one, other);
const areOfOneKind = (one, other) => one.kind === other.kind && one.record.level === other.record.level;

const areOne = (one, other) =>
  (one.topic !== undefined && one.topic === other.topic) || hitTheSame(one, other) || overlaps(one.units[0], other.units[0]) || overlaps(one.units[1], other.units[1]) || areInStep(one, other) || areExchanged(one, other);

// Of patterns that go together, the one that is logged first is nearest to the cause.
function leadOf(story) {
  const [strongest] = story;
  if (!(strongest.shift?.least > 1)) return strongest;
  const isEarlier = (one, other) => {
    const times = new Map(other.members[0].map(({ id, time }) => [id, time]));
    const shared = one.members[0].filter(({ id }) => id !== undefined && times.has(id));
    return shared.length > 0 ? 2 * shared.filter(({ id, time }) => time < times.get(id)).length > shared.length : one.start < other.start;
  };
  const rivals = story.filter(({ shift, score }) => shift?.least > 1 && score > strongest.score / 2);
  return rivals.reduce((lead, other) => (isEarlier(other, lead) ? other : lead));
}

function told(story) {
  const lead = leadOf(story);
  const isNews = (each, at) => each !== lead && each.brief && each.topic !== (lead.topic ?? null) && story.findIndex(({ brief, topic }) => (topic ?? brief) === (each.topic ?? each.brief)) === at;
  const named = story.filter(isNews).slice(0, MOST_NAMED);
  const left = story.length - 1 - named.length;
  const { affected } = story.find((each) => each.affected) ?? {};
  const isSaid = !affected || [lead, ...named].some(({ topic }) => topic === affected.naming);
  const more = [...(isSaid ? [] : [`${affected.naming} (${affected.shares})`]), ...named.map(({ brief }) => brief), ...(left > 0 ? [`${left} related ${left === 1 ? "change" : "changes"}`] : [])];
  const risen = story.filter((each) => each.kind !== "step" && !each.shift && (each.members[0].length > 0 || lead.members[0].length === 0));
  const where = Object.assign({}, ...risen.toReversed().map((each) => each.where), affected?.where, lead.where);
  return { ...lead, where, score: story[0].score, text: lead.text + (more.length > 0 ? `. With it: ${more.join("; ")}` : "") };
}

// A finding's `members` are the items that it is about, on each side.
exports.stories = (findings) => {
  const stories = [];
  for (const finding of findings.toSorted((a, b) => b.score - a.score).slice(0, MOST_FINDINGS)) {
    finding.units = finding.members.map((items) => new Set(items.map(({ unit }) => unit)));
    const story = stories.find((each) => each.slice(0, 4).some((other) => areOne(finding, other)));
    if (story) story.push(finding);
    else stories.push([finding]);
  }
  // A program that logs no request's id is tied to the others only by when, and how often, it fails.
  const joined = [];
  for (const story of stories) {
    const earlier = joined.find((each) => each.some((other) => areInStep(story[0], other)));
    if (earlier) earlier.push(...story);
    else joined.push(story);
  }
  return joined.map(told);
};
