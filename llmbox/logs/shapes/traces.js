// Tells a line that goes on with the entry above, as a stack trace does, from one that starts a new entry.
"use strict";

const { isError, ofWords, stated } = require("shapes/levels");

const { raw } = String;
const INDENT = /^(?:\s|#011)/;
const FRAME = new RegExp(
  raw`^(?:\s|#011)*(?:at \S.*[\d)\]]$|at \S.* \{$|File ".*", line \d|\.\.\. \d+ (?:more|common)|(?:from )?\S+:\d+:in [\x60']` +
    raw`|#\d+ +(?:\{main\}|0x|.*\(\d+\): |\[internal)|-+>? (?:End of |[\w.]+Exception)|Caused by:|Suppressed: |thrown in )`,
);
const GOES_ON = /^(?:During handling of|The above exception|[Ss]tack (?:back)?trace:$|\[stacktrace\]|note: (?:run with|Some details)|[\]})][,;\])}"]*$)/;
const GO = /^(?:goroutine \d+ .*\]:$|created by |\[signal |exit status \d)/;
const GO_CALL = /^[\w./*()[\]%@-]+\(.*\)$/;
const EXCEPTION = /^(?:[\w$.]|::)*(?:Exception|Error|Throwable|Interrupt|Exit)\b(?: \[\w+\]|(?<=\w{6}) \(.*?\))?(?::|$)/;
const CAUSE = /^(?:ORA-\d+: |Completed 5\d\d )/;
const TAG = /^\[[\da-f-]{32,36}\] +/; // which Rails puts before each line
const CRASH = /^(?:panic: |fatal error: |Exception in thread |Unhandled [Ee]xception|thread '.*' .*panicked|(?:\S+: line \d+: +\d+ )?(?:Killed|Segmentation fault|Bus error|Aborted)(?:$| {2}| +\(core))/;
const OPENS = /[({[]$/;
const UNFINISHED = /[:,({[\\]\s*$/;
const ANY_TRACE = /^(?:panic|fatal error): |^Traceback \(most|^goroutine \d+ \[|^\s+at \S.*[\d)]$/m;

const lastLine = ({ head, more }) => (more === "" ? head : more.slice(more.lastIndexOf("\n") + 1));
const isTrouble = (level) => isError(level) || level === "warn";

// True or false if the line's part in a stack trace settles it. `trail` keeps which kind that is.
function asTrace(text, entry, isTimed) {
  const { trail } = entry;
  if (FRAME.test(text)) entry.trail = text.includes('File "') ? "python" : "frames";
  else if (GO.test(text) && (trail === "go" || text[0] !== "e")) entry.trail = "go";
  else if (CRASH.test(text)) return false;
  else if (text.startsWith("Traceback (most")) return entry.describe().level !== null && entry.level !== "info";
  else if (GOES_ON.test(text)) return text.length > 6 || isTimed || trail !== "";
  else if (INDENT.test(text)) return trail === "python" || trail === "go" || trail === "frames" ? true : undefined;
  else if (trail === "go") return GO_CALL.test(text);
  else if (trail === "python") {
    entry.trail = "ended";
    return /^[\w.]+(?::|$)/.test(text) || undefined;
  } else if (EXCEPTION.test(text) && trail === "") {
    const { level, message } = entry.describe();
    return isTimed ? level !== "info" || text.includes(".") : isTrouble(level) && !EXCEPTION.test(message);
  } else return undefined;
  return true;
}

// `habits` are those of the entry's source: see shapes/dialects.js.
exports.continues = (text, entry, habits) => {
  const doesContinue = belongs(text, entry, habits);
  if (doesContinue && !entry.format.spansLines) complete(entry.describe(), text.trim().replace(TAG, ""));
  return doesContinue;
};

// An entry whose first line gives no message, or no level, takes them from a later one.
function complete(entry, text) {
  if (entry.message.trim() === "" && /\p{L}/u.test(text)) {
    entry.message = text;
    entry.level ??= ofWords(text);
  }
  if (entry.level === null && (EXCEPTION.test(text) || CAUSE.test(text))) entry.level = "error";
}

function belongs(text, entry, { isTimed, isLevelled, spansLines, isStrict }) {
  if (text.trim() === "") return !isStrict || entry.lines > 1;
  const verdict = asTrace(text, entry, isTimed);
  if (verdict !== undefined || isStrict) return verdict ?? false;
  const { level } = entry.describe();
  const above = lastLine(entry);
  if (OPENS.test(above)) entry.trail = "brackets";
  if (INDENT.test(text)) {
    if (isTimed || isError(level) || entry.trail === "brackets") return true;
    return (isLevelled || level === "warn") && !isError(stated(text) ?? ofWords(text));
  }
  if (!(isTimed || isError(level)) || stated(text.slice(0, 12)) !== null) return false;
  return UNFINISHED.test(above) || (isTimed && (spansLines || (isTrouble(level) && entry.trail !== "ended" && entry.lines > 1)));
}

// The line of an entry that names its exception. Python puts it last.
exports.exceptionIn = ({ more, trail }) => {
  const lines = more.slice(trail === "ended" ? -2000 : 0).split("\n", 50).map((line) => line.trim().replace(TAG, ""));
  const thrown = trail === "ended" ? lines.findLast((line) => EXCEPTION.test(line)) : lines.find((line) => EXCEPTION.test(line));
  const described = lines.indexOf("Description:"); // as Spring Boot explains a failed start
  return thrown ?? lines.find((line) => CAUSE.test(line)) ?? (described < 0 ? "" : (lines.slice(described + 1).find(Boolean) ?? ""));
};

// Of a sample: whether it could be nothing but part of the entry above.
exports.isContinuation = (text) => [INDENT, FRAME, GOES_ON, GO, GO_CALL, EXCEPTION].some((form) => form.test(text)) || text.startsWith("Traceback (");
exports.isFrame = (text) => FRAME.test(text);
exports.hasTrace = (text) => ANY_TRACE.test(text);
