// Gives `require` for some modules' sources. In the reader, nobody hears their notes.
/* oxlint-disable no-unused-expressions */
(function loader(sources) {
  "use strict";
  const loaded = { "runtime/bridge": { warn() {}, remark() {}, slip() {} } };
  return function require(name) {
    if (!(name in loaded)) new Function("require", "exports", sources[name])(require, (loaded[name] = {}));
    return loaded[name];
  };
})
