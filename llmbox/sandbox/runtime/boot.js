// Evaluated first. Every other file is a CommonJS module, compiled when it is first required, and
// this `require` is theirs alone: a script never sees it.
/* oxlint-disable no-eval, no-unused-expressions */
"use strict";

(function boot(transfer, setup) {
  const evaluate = eval;
  const loaded = { __proto__: null, host: { transfer, setup } };

  function require(name) {
    if (name in loaded) return loaded[name];
    const code = `(function (require, exports) {${setup.modules[name]}\n})//# sourceURL=${name}.js`;
    const exports = { __proto__: null };
    evaluate(code)(require, exports);
    return (loaded[name] = exports);
  }

  return require("runtime/main");
});
