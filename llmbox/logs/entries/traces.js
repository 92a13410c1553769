// Tells the lines of a stack trace from new entries, where a time or its lack does not.
"use strict";

const { raw } = String;
const FRAME = /^(?:\s|#011)+(?:at \S.*[\d)]$|File ".*", line \d|\.\.\. \d+ (?:more|common))|^Caused by: /;
const JOINING = raw`Traceback \(most recent|During handling of|The above exception|Suppressed: `;
const GO = raw`goroutine \d+ .*\]:$|created by |\[signal |exit status \d`;
const ALWAYS = new RegExp(raw`^(?:$|\s|#011|[\]})][,;]?$|Caused by: |${JOINING}|${GO})`);
const EXCEPTION = /^[\w$.]*(?:Exception|Error|Throwable|Interrupt|Exit)\b(?: \[\w+\])?(?::|$)/;
const GO_CALL = /^[\w./*()[\]%@-]+\(.*\)$/;
const CRASH = /^(?:panic|fatal error): |^Traceback \(most|^goroutine \d+ \[|^\s+at \S.*[\d)]$/m;

// `trail` remembers, for the entry, which kind of trace it is in.
exports.continues = (text, entry) => {
  const { trail } = entry;
  if (ALWAYS.test(text)) {
    if (text.startsWith("goroutine")) entry.trail = "go";
    else if (/^\s+File "/.test(text)) entry.trail = "python";
    return true;
  }
  if (trail === "go") return GO_CALL.test(text);
  entry.trail = "ended";
  if (trail === "python") return /^[\w.]+(?::|$)/.test(text);
  return trail === "" && entry.level !== "info" && EXCEPTION.test(text) && !EXCEPTION.test(entry.message);
};

exports.isFrame = (text) => FRAME.test(text);
exports.hasTrace = (text) => CRASH.test(text);
