// Shows a value the way Node's util.inspect does. The tests compare the two.
"use strict";

const { head } = require("runtime/words");
const { arrange, LINE_WIDTH } = require("runtime/layout");

const DEFAULTS = { depth: 2, maxArrayLength: 100, maxStringLength: 10_000, oneLine: false };
const ESCAPES = { "\n": "\\n", "\t": "\\t", "\r": "\\r", "\b": "\\b", "\f": "\\f", "\\": "\\\\" };
const MAX_FITTED = 64; // levels
const NO_ROOM = Symbol("no room");
const CUSTOM = Symbol.for("nodejs.util.inspect.custom");

const plural = (count, noun) => `${count} ${noun}${count === 1 ? "" : "s"}`;
const hex = (character) => character.charCodeAt().toString(16).padStart(2, "0");

function quote(text) {
  const free = (mark) => !text.includes(mark) && (mark !== "`" || !text.includes("${"));
  const mark = ["'", '"', "`"].find(free) ?? "'";
  const escaped = text.replace(/[\p{Cc}\p{Cs}\\']/gu, (character) => {
    if (character === "'") return mark === "'" ? "\\'" : "'";
    if (character > "\xff") return `\\u${hex(character)}`;
    return ESCAPES[character] ?? `\\x${hex(character).toUpperCase()}`;
  });
  return mark + escaped + mark;
}

function showKey(key) {
  if (typeof key === "symbol") return `[${key.toString()}]`;
  return /^[A-Za-z_]\w*$/.test(key) ? key : quote(key);
}

function className(object) {
  for (let link = Object.getPrototypeOf(object); link; link = Object.getPrototypeOf(link)) {
    if (link === Promise.prototype) return "Promise"; // its `constructor` is a getter
    const name = Object.getOwnPropertyDescriptor(link, "constructor")?.value?.name;
    if (name) return name;
  }
  return null;
}

function title(object, kind, size = "") {
  const name = className(object);
  const tag = object[Symbol.toStringTag];
  const suffix = typeof tag === "string" && tag && tag !== name ? ` [${tag}]` : "";
  return (name ? name + size : `[${kind}${size}: null prototype]`) + suffix;
}

function functionLabel(value) {
  if (/^class\b/.test(Function.prototype.toString.call(value))) {
    const parent = Object.getPrototypeOf(value).name;
    return `[class ${value.name || "(anonymous)"}${parent ? ` extends ${parent}` : ""}]`;
  }
  return `[${className(value)}${value.name ? `: ${value.name}` : " (anonymous)"}]`;
}

function errorLabel(error) {
  const heading = Error.prototype.toString.call(error);
  const frames = /(\n {4}at .*)*$/y;
  const stack = String(error.stack ?? "");
  frames.lastIndex = Math.max(stack.indexOf("\n    at "), 0);
  const name = className(error);
  const renamed = error.name === "Error" && name?.endsWith("Error");
  return (renamed ? name + heading.slice(5) : heading) + (frames.exec(stack)?.[0] ?? "");
}

class Inspection {
  #options;
  #path = []; // the objects being shown, outermost first
  #cycles = new Map();
  #indent = 0;
  #lastDepth = 0; // of the object that was opened most recently

  #room; // for characters, of which it counts only the least that each value takes
  isAbridged = false; // by the depth

  constructor(options, room = Infinity) {
    this.#options = { ...DEFAULTS, ...options };
    this.#room = room;
  }

  show(value) {
    if (typeof value === "string") return this.#string(value);
    if (typeof value === "bigint") return `${value}n`;
    if (Object(value) !== value) return Object.is(value, -0) ? "-0" : String(value);
    if (typeof value[CUSTOM] === "function") {
      const shown = value[CUSTOM](this.#options.depth, this.#options, exports.inspect);
      if (shown !== value) return typeof shown === "string" ? shown : this.show(shown);
    }
    if (!this.#path.includes(value)) return this.#object(value);
    if (!this.#cycles.has(value)) this.#cycles.set(value, this.#cycles.size + 1);
    return `[Circular *${this.#cycles.get(value)}]`;
  }

  #string(whole) {
    const text = head(whole, this.#options.maxStringLength ?? Infinity);
    const cut = whole.length - text.length;
    const long = text.length > Math.max(16, LINE_WIDTH - this.#indent - 4) && !this.#options.oneLine;
    const lines = long ? text.split(/(?<=\n)/) : [text];
    const shown = lines.map(quote).join(` +\n${" ".repeat(this.#indent + 2)}`);
    return cut > 0 ? `${shown}... ${plural(cut, "more character")}` : shown;
  }

  #nested(value) {
    this.#indent += 2;
    const shown = this.show(value);
    this.#indent -= 2;
    if ((this.#room -= Object(value) === value ? 2 : shown.length + 2) < 0) throw NO_ROOM;
    return shown;
  }

  #object(value) {
    const { label = "", open = "{", close = "}", size = 0, items, keys } = this.#parts(value);
    if (size === 0 && keys.length === 0) return label || open + close;
    const depth = this.#path.length;
    if (depth > (this.#options.depth ?? Infinity)) {
      this.isAbridged = true;
      return className(value) ? `[${title(value)}]` : title(value, "Object");
    }
    this.#path.push(value);
    this.#lastDepth = depth;
    const entries = [...(items?.() ?? []), ...keys.map((key) => this.#property(value, key))];
    this.#path.pop();
    const reference = this.#cycles.has(value) ? `<ref *${this.#cycles.get(value)}>` : "";
    return arrange(entries, {
      label: [reference, label.replaceAll("\n", `\n${" ".repeat(this.#indent)}`)].filter(Boolean),
      open,
      close,
      indent: this.#indent,
      list: close === "]" ? value : null,
      truncated: size > (this.#options.maxArrayLength ?? Infinity),
      shallow: this.#lastDepth - depth < 3,
      oneLine: this.#options.oneLine,
    });
  }

  // What kind of thing this is, and how to show its contents should they be wanted.
  #parts(value) {
    if (Array.isArray(value) || (ArrayBuffer.isView(value) && "length" in value)) {
      return this.#listParts(value);
    }
    const keys = Reflect.ownKeys(value).filter((key) => ({}).propertyIsEnumerable.call(value, key));
    if (value instanceof Map || value instanceof Set) {
      const items = () => this.#entries(value, value.size, value instanceof Map);
      return { open: `${title(value, "", `(${value.size})`)} {`, size: value.size, items, keys };
    }
    if (value instanceof Iterator && /^(Map|Set) Iterator$/.test(value[Symbol.toStringTag])) {
      const all = [...value]; // Node can look without using the iterator up; JavaScript cannot
      const rest = all.values();
      Object.defineProperty(value, "next", { value: () => rest.next(), configurable: true });
      const items = () => this.#entries(all, all.length, false);
      return { open: `[${value[Symbol.toStringTag]}] {`, size: all.length, items, keys };
    }
    if (Error.isError(value)) {
      const unlisted = ["cause", "errors"].filter((key) => Object.hasOwn(value, key));
      const shown = keys.filter((key) => !["name", "message", "stack"].includes(key));
      return { label: errorLabel(value), keys: [...new Set([...shown, ...unlisted])] };
    }
    const label = this.#label(value);
    if (label) return { label, keys: value instanceof String ? [] : keys };
    const name = title(value, "Object");
    return { open: name === "Object" ? "{" : `${name} {`, keys };
  }

  #label(value) {
    if (typeof value === "function") return functionLabel(value);
    if (value instanceof Date) return Number.isNaN(+value) ? "Invalid Date" : value.toISOString();
    if (value instanceof RegExp) return String(value);
    if (value instanceof Promise) return "Promise { <use await to get its value> }";
    if (value instanceof ArrayBuffer) return `ArrayBuffer { byteLength: ${value.byteLength} }`;
    const tag = String(value[Symbol.toStringTag]);
    if (tag.startsWith("Temporal.")) return `${tag} <${value.toString()}>`;
    const box = [Number, String, Boolean, BigInt, Symbol].find((type) => value instanceof type);
    return box && `[${box.name}: ${this.show(value.valueOf())}]`;
  }

  #listParts(list) {
    const name = title(list, "Array", `(${list.length})`);
    // Listing the keys of a very long array would cost more than all the rest.
    const keys = list.length > 10_000 ? [] : Object.keys(list).filter((key) => !/^\d+$/.test(key));
    const open = name.startsWith("Array(") ? "[" : `${name} [`;
    return { open, close: "]", size: list.length, items: () => this.#elements(list), keys };
  }

  #elements(list) {
    const shown = [];
    let index = 0;
    while (index < list.length && shown.length < (this.#options.maxArrayLength ?? Infinity)) {
      if (index in list) {
        shown.push(this.#nested(list[index++]));
      } else {
        const next = Number(Object.keys(list).find((key) => key > index) ?? list.length);
        shown.push(`<${plural(next - index, "empty item")}>`);
        index = next;
      }
    }
    if (index < list.length) shown.push(`... ${plural(list.length - index, "more item")}`);
    return shown;
  }

  #entries(collection, size, paired) {
    const show = (entry) => this.#nested(entry);
    const shown = Iterator.from(collection)
      .take(this.#options.maxArrayLength ?? Infinity)
      .map((entry) => (paired ? entry.map(show).join(" => ") : show(entry)))
      .toArray();
    if (shown.length < size) shown.push(`... ${plural(size - shown.length, "more item")}`);
    return shown;
  }

  #property(object, key) {
    const { value, get, set, enumerable } = Object.getOwnPropertyDescriptor(object, key);
    const accessors = [get && "Getter", set && "Setter"].filter(Boolean).join("/");
    const name = enumerable ? showKey(key) : `[${key}]`;
    return `${name}: ${accessors ? `[${accessors}]` : this.#nested(value)}`;
  }
}

function within(value, depth, room) {
  try {
    const text = new Inspection({ depth }, room).show(value);
    return text.length <= room ? text : null;
  } catch (thrown) {
    if (thrown === NO_ROOM) return null;
    throw thrown;
  }
}

// As deep as fits in so many characters, and no less deep than Node would show it.
exports.fitted = (value, room) => {
  const usual = new Inspection();
  let best = usual.show(value);
  if (!usual.isAbridged || best.length >= room) return best;
  const whole = within(value, MAX_FITTED, room);
  if (whole !== null) return whole;
  for (let depth = DEFAULTS.depth + 1, text; (text = within(value, depth, room)) !== null; depth++) best = text;
  return best;
};

exports.errorLabel = errorLabel;
exports.inspect = (value, options) => new Inspection(options).show(value);
