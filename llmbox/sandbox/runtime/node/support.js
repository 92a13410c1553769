// What the look-alikes share.
"use strict";

const { failure } = require("runtime/errors");
const { guests, hints } = require("host").setup;

// Names that JavaScript itself asks any object for.
const PROBED = new Set(["then", "toJSON", "__esModule", "length", "constructor"]);

exports.isGranted = (name) => guests.includes(`${name}/guest`);

// A capability's global, whatever the script has since done with that name.
exports.granted = (name) => {
  if (!exports.isGranted(name)) throw failure("EACCES", hints[name]);
  return require(`${name}/guest`).globals[name];
};

// A module on which every function that is missing says what to use instead.
exports.partial = (title, members, advice) => {
  const offered = Object.keys(members).join(", ");
  const missing = (name) =>
    function unsupported() {
      const message = `${title}.${name} is not available here. ${advice ?? `Use: ${offered}.`}`;
      throw failure("ERR_UNSUPPORTED", message);
    };
  const module = new Proxy(members, {
    get(target, name) {
      if (name in target || typeof name === "symbol" || PROBED.has(name)) return target[name];
      return name === "default" ? module : missing(name);
    },
  });
  return module;
};

// The same for an object. It is by name, since any other property must still read as undefined.
exports.lacking = (object, title, names, advice) => {
  for (const name of names.split(" ").filter((each) => !(each in object))) {
    const value = () => {
      throw failure("ERR_UNSUPPORTED", `${title}.${name} is not available here. ${advice}`);
    };
    Object.defineProperty(object, name, { value, writable: true, configurable: true });
  }
  return object;
};

exports.EMITTER = `on once off emit addListener removeListener removeAllListeners prependListener \
prependOnceListener listenerCount eventNames rawListeners setMaxListeners getMaxListeners`;

// Node's other two forms of a synchronous function.
exports.promised = (work) => (...args) => Promise.try(work, ...args);

exports.withCallback = (work) => (...args) => {
  const callback = args.pop();
  if (typeof callback !== "function") {
    throw failure("ERR_INVALID_ARG_TYPE", "The last argument must be a callback", TypeError);
  }
  void Promise.try(work, ...args).then((result) => callback(null, result), callback);
};
