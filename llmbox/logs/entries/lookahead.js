// Looks at the times of the lines that are still to be parsed. To put a log in order, entries must
// wait for any that come late, and keeping them alive takes longer than parsing them. Where the
// lines ahead show that none is late, they need not wait.
"use strict";

const { WINDOW } = require("entries/order");

const SPACE = 32;

// The earliest and the latest time in some lines. A line that could have any time makes the earliest -Infinity.
function span([whole, ends, first], upToTime, reader) {
  let [least, latest] = [Infinity, -Infinity];
  for (let index = first, at = first ? ends[first - 1] + 1 : 0; index < ends.length; at = ends[index++] + 1) {
    const end = ends[index];
    let start = at, time = NaN;
    if (upToTime !== null) {
      upToTime.lastIndex = at;
      start = upToTime.test(whole) ? upToTime.lastIndex : end;
    }
    if (start < end) time = reader.peek(whole, start);
    if (start < end && Number.isNaN(time)) time = reader.readAt(whole.substring(at, end), start - at);
    if (time < least) least = time;
    if (!Number.isNaN(time)) latest = time;
    else if (at < end && whole.charCodeAt(at) > SPACE) least = -Infinity;
  }
  return { least, latest };
}

// Yields each of `texts` with a floor: no entry in the next five minutes, or `room` lines, is earlier.
exports.withFloors = function* withFloors(texts, { before, reader }, room) {
  const [upToTime, ahead, queue] = [before ? new RegExp(before, "y") : null, reader.copy(), []];
  let [lines, failure] = [0, null];
  const hasSeenEnough = () => lines > room || queue.length > 400 || queue.at(-1).latest - WINDOW > queue[0].latest;
  const next = () => {
    const { text } = queue.shift();
    lines -= text[1].length - text[2];
    return [...text, queue.reduce((floor, { least }) => Math.min(floor, least), queue.length > 0 ? Infinity : -Infinity)];
  };
  try {
    for (const text of texts) {
      queue.push({ text, ...span(text, upToTime, ahead) });
      lines += text[1].length - text[2];
      while (queue.length > 1 && hasSeenEnough()) yield next();
    }
  } catch (error) {
    failure = error; // what came before it is still given
  }
  while (queue.length > 0) yield next();
  if (failure) throw failure;
};
