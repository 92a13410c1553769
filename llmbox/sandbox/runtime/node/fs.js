// Node's fs, over the granted one.
"use strict";

const { warn } = require("runtime/bridge");
const { failure } = require("runtime/errors");
const { toBuffer } = require("node/buffer");
const { join } = require("node/path");
const { granted, isGranted, lacking, partial, promised, withCallback } = require("node/support");

// Without a mount the module still loads, for readFileSync(0), and every other use is refused.
const refusing = new Proxy({}, { get: () => () => granted("fs") });
const own = isGranted("fs") ? { ...granted("fs") } : refusing;
const encodingOf = (options) => (typeof options === "string" ? options : options?.encoding);
const isStdin = (path) => path === 0 || path === "/dev/stdin";

// Any other flag would make the file, or empty it.
const onlyReads = (path, flag) => /^s?rs?\+?$/.test(flag) || (/^s?as?\+$/.test(flag) && own.exists(path));

function readFile(path, options) {
  if (options?.flag && !onlyReads(path, options.flag)) {
    throw failure("ERR_INVALID_ARG_VALUE", `The flag ${options.flag} is not available for reading. Use "r"`);
  }
  const encoding = encodingOf(options);
  const stdin = isStdin(path) && granted("stdin");
  if (/^utf-?8$/i.test(encoding)) return stdin ? stdin.read() : own.read(path);
  const bytes = stdin ? stdin.bytes() : own.bytes(path);
  return encoding ? toBuffer(bytes).toString(encoding) : toBuffer(bytes);
}

const writer = (usual) => (path, data, options) => {
  if (options?.mode !== undefined) warn(`the mode option is not available here: ${path} has the usual one.`);
  const flag = options?.flag || usual;
  const isText = typeof data === "string" && flag[0] === "w" && /^utf-?8$/i.test(encodingOf(options) ?? "utf8");
  own.write(path, isText ? data : toBuffer(data, encodingOf(options)), { flag });
};
const [writeFile, appendFile] = [writer("w"), writer("a")];

const constants = { F_OK: 0, R_OK: 4, COPYFILE_EXCL: 1 };

function copyFile(from, to, mode) {
  own.write(to, own.bytes(from), { flag: mode & constants.COPYFILE_EXCL ? "wx" : "w" });
}

function rm(path, options) {
  if (!options?.force || own.exists(path)) own.remove(path, options);
}

const kinds = ({ isFile, isDirectory }) => ({
  isFile: () => isFile,
  isDirectory: () => isDirectory,
  isSymbolicLink: () => false,
});

function stat(path, options) {
  if (options?.throwIfNoEntry === false && !own.exists(path)) return undefined;
  const found = own.stat(path);
  const stats = { size: found.size, mtime: found.mtime, mtimeMs: +found.mtime, ...kinds(found) };
  return lacking(stats, "stats", "isFIFO isSocket isBlockDevice isCharacterDevice", "Use isFile and isDirectory.");
}

const MAX_DEPTH = 40; // links to folders are followed, and can form a loop

function entries(folder, recursive, below = "") {
  const parentPath = below ? join(folder, below) : folder;
  if (below.split("/").length > MAX_DEPTH) throw failure("ELOOP", `Too deep: ${parentPath}`);
  return own.list(parentPath).flatMap((name) => {
    const path = join(parentPath, name);
    const found = own.exists(path) ? own.stat(path) : { isFile: false, isDirectory: false };
    const entry = { name, parentPath, path: parentPath, ...kinds(found) };
    const inner = recursive && found.isDirectory ? entries(folder, true, join(below, name)) : [];
    return [[join(below, name), entry], ...inner];
  });
}

function readdir(folder, { recursive, withFileTypes } = {}) {
  if (!recursive && !withFileTypes) return own.list(folder);
  return entries(folder, recursive).map(([path, entry]) => (withFileTypes ? entry : path));
}

function createReadStream(path, options) {
  if (options?.start !== undefined || options?.end !== undefined) {
    throw failure("ERR_UNSUPPORTED", "start and end are not available here. Use fs.tail or fs.lines.");
  }
  return require("node/streams").readable("fs", { path, source: [path] }, encodingOf(options));
}

const ADVICE = `Use: ${Object.keys(own).map((name) => `fs.${name}`).join(", ")}.`;
const functions = { readFile, writeFile, readdir, stat, lstat: stat, access: (p) => void stat(p) };
Object.assign(functions, { appendFile, mkdir: own.mkdir, rename: own.rename });
Object.assign(functions, { rm, rmdir: rm, unlink: rm, copyFile });
const promises = { ...own, constants };
const members = { ...own, existsSync: own.exists, globSync: own.glob, createReadStream };

for (const [name, work] of Object.entries(functions)) {
  promises[name] = promised(work);
  members[`${name}Sync`] = work;
  // Where both have a function of this name, a callback says that Node's is meant.
  members[name] = (...args) =>
    (typeof args.at(-1) === "function" ? withCallback(work) : (own[name] ?? work))(...args);
}
members.promises = partial("fs.promises", promises, ADVICE);
members.constants = constants;

exports.fs = partial("fs", members, ADVICE);
