// Logs of two runs of one script, such as a build. There a line that occurs once is no accident.
"use strict";

const { clipped } = require("patterns/patterns");
const { isError } = require("shapes/levels");

const NEAR = 12; // lines
const MOST_FINDINGS = 12;
// What any failed build ends with, whatever its cause.
const GENERIC = /process completed|exit(?:ed)? (?:with )?(?:code|status)|marked build|^finished:|build (?:has )?(?:failed|failure)|^\W*error\W*$|re-run|stack trace of|for more information|help 1/i;
const VERDICT = /\b(?:FAILED|FAILURE)\W*$/; // says that a step failed, but not why

// Whether the patterns that occur once on each side come in the same order, which traffic's do not.
exports.areRunsOfOneScript = (groups) => {
  const once = groups.filter(({ count, before }) => count === 1 && before === 1).toSorted((a, b) => a.first.line - b.first.line);
  const swaps = once.filter(({ lastBefore }, at) => lastBefore.line < once[at - 1]?.lastBefore.line).length;
  if (once.length >= 10) return swaps <= 0.15 * once.length;
  const isMostlyOnce = 2 * groups.filter(({ count, before }) => count <= 1 && before <= 1).length >= groups.length;
  return swaps === 0 && isMostlyOnce && (once.length >= 4 || groups.every(({ first }) => Number.isNaN(first.time)));
};

function weightOf({ level, message, lines }) {
  if (!isError(level)) return level === "warn" ? 0.3 : 0.02;
  return GENERIC.test(message) ? 0.5 : VERDICT.test(message) && lines === 1 ? 3 : 4 + Math.min(2, lines - 1);
}

// Each is a run of lines that the baseline lacks, and its example is the first that tells of a failure.
exports.buildFindings = (groups) => {
  const fresh = groups.filter(({ before, count }) => before === 0 && count > 0).toSorted((a, b) => a.first.line - b.first.line);
  const last = groups.reduce((line, group) => Math.max(line, group.count > 0 ? group.last.line : 0), 1);
  const runs = [];
  for (const group of fresh) {
    const previous = runs.at(-1)?.findLast(({ first }) => isError(first.level)) ?? runs.at(-1)?.at(-1);
    const isNear = previous && previous.first.file === group.first.file && group.first.line - previous.first.line - previous.first.lines <= NEAR;
    if (isNear) runs.at(-1).push(group);
    else runs.push([group]);
  }
  const findings = runs.map((run) => {
    const weights = run.map(({ first }) => weightOf(first));
    const top = weights.reduce((a, b) => Math.max(a, b));
    const lead = run[weights.findIndex((weight) => weight >= Math.min(top, 4))];
    const lateness = 1 + 2 * (run.at(-1).first.line / last) ** 4; // a build stops where it fails
    const others = run.length > 1 ? `, among ${run.length} new patterns on lines ${run[0].first.line} to ${run.at(-1).first.line}` : "";
    return {
      kind: "new",
      text: `new ${lead.first.level ?? "line"}: "${clipped(lead.pattern)}", seen 0 → ${lead.count}×${others}`,
      score: top * Math.log2(2 + weights.reduce((sum, each) => sum + each) / top) * lateness,
      where: {},
      record: lead.first,
    };
  });
  return findings.toSorted((a, b) => b.score - a.score).filter(({ score }, at) => at < 3 || score > 1).slice(0, MOST_FINDINGS);
};
