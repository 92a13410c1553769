// An entry before it is handed out. Most of it is worked out only if it is asked for.
"use strict";

const { ofWords, stated } = require("shapes/levels");

class Record {
  level = null;
  message = null; // until `describe`
  fields = null; // those that the format found on its way
  status = 0; // of a request
  request = null; // its method and URL
  thrown = ""; // the exception in its fields
  at = 0; // where its format left off in `head`
  more = ""; // its other lines, like `head`, each after a \n
  trail = ""; // the kind of stack trace that it is in
  envelope = null;
  key = NaN; // its place in time, even if it has no time
  line = 0;
  lines = 1;
  file = null;
  isKept = false; // it has copies of its texts, and so holds on to no others

  // `text` is as the file has it. `head` is its first line, without its envelope and colours.
  constructor(format, time, head) {
    this.format = format;
    this.time = time;
    this.text = this.head = head;
  }

  // Sets `message`, `level` and `status`.
  describe() {
    if (this.message !== null) return this;
    this.format.describe(this);
    this.level ??= stated(this.message) ?? this.envelope?.level ?? ofWords(this.message);
    return this;
  }

  // A format's own fields come before the pairs in a message.
  allFields() {
    const own = this.describe().format.fields(this);
    return this.envelope === null ? own : { ...this.envelope.fields(), ...own };
  }
}

exports.Record = Record;
