"use strict";

const { call } = require("runtime/bridge");

const EXCERPT = 500;
const web = () => require("http/fetch");
const inUrl = (url) => require("runtime/restored").inUrl(url?.href ?? url);

// The excerpt ends between words, so that half of a credential cannot slip past the mask.
const excerpt = (text) =>
  text.length <= EXCERPT ? text : `${text.slice(0, EXCERPT).replace(/[^\s"]*$/, "")}…`;

// A request as the host takes it. An object that is no body of the web's goes as JSON.
function prepared(given, content) {
  const { Headers } = require("http/headers");
  const { isBody, outgoing } = require("http/bodies");
  const headers = new Headers(given);
  const isJson = content !== undefined && !isBody(content);
  if (isJson && !headers.has("content-type")) headers.set("content-type", "application/json");
  const plain = isJson ? JSON.stringify(content) : content;
  const body = typeof plain === "string" ? plain : outgoing(plain, headers);
  return { headers: Object.fromEntries(headers), body };
}

function request(method, url, given, content) {
  const wrapped = typeof given?.headers === "object"; // as axios and fetch take them
  if (wrapped) web().refuseForeign(given);
  const { headers, body } = prepared(wrapped ? given.headers : given, content);
  const { value, body: text } = call("http.text", { method, url: inUrl(url), headers }, body);
  if (value.status >= 200 && value.status < 300) return text;
  const summary = `HTTP ${value.status} ${value.statusText} from ${value.url}`;
  const error = new Error(text ? `${summary}: ${excerpt(text)}` : summary);
  error.status = value.status;
  // Not enumerable, so that an uncaught error does not print the whole response.
  throw Object.defineProperties(error, {
    headers: { value: Object.fromEntries(new (require("http/headers").Headers)(value.headers)) },
    body: { value: text },
  });
}

// Parts a reader's options into the request's, and the reader's own.
function parted(options) {
  if (typeof options !== "object" || options === null || options instanceof RegExp) return [{}, options];
  web().refuseForeign(options);
  const { method, headers, body, ...rest } = options;
  const hasEncoding = rest.encoding !== undefined;
  return [{ method: method ?? (body === undefined ? "GET" : "POST"), hasEncoding, ...prepared(headers, body) }, rest];
}

// The name by which the readers know the response to each URL.
function opened(urls, { body, ...how }, isReadOnce) {
  const open = (url) => call("http.open", { ...how, url: inUrl(url), isReadOnce }, body).value;
  return Array.isArray(urls) ? urls.map(open) : open(urls);
}

const reader = (name, isReadOnce) => (urls, options) => {
  const [how, rest] = parted(options);
  const source = opened(urls, how, isReadOnce);
  if (rest?.baseline?.source !== undefined) {
    const [own, baseline] = parted({ headers: options.headers, ...rest.baseline });
    rest.baseline = { ...baseline, source: opened(baseline.source, own, false) };
  }
  return require("reading/readers").readersOf("http")[name](source, rest);
};

function sql(query, params, options) {
  // With no parameters, the options may come in their place.
  const isOptions = (name) => ["method", "headers", "body"].includes(name) && !`${query}`.includes(`$${name}`);
  const names = Object.keys(params ?? {});
  if (options === undefined && names.length > 0 && names.every(isOptions)) return sql(query, undefined, params);
  const [{ body, ...how }] = parted(require("reading/options").known("http.sql", options, ["method", "headers", "body"]));
  const text = body === undefined || typeof body === "string" ? body : require("runtime/memory").decode(body);
  return require("reading/tables").sql("http", query, params, { ...how, text });
}

exports.globals = {
  http: {
    get: (url, headers) => request("GET", url, headers),
    post: (url, body, headers) => request("POST", url, headers, body),
    lines: reader("lines", true),
    rows: reader("rows", true),
    data: reader("data", true),
    logs: reader("logs", false),
    patterns: reader("patterns", false),
    compare: reader("compare", false),
    sql,
  },
  fetch: (input, init) => web().fetch(input, init),
};

const CLASSES = {
  headers: ["Headers"],
  fetch: ["Request", "Response"],
  bodies: ["Blob", "File", "FormData"],
  streams: ["ReadableStream", "TransformStream", "TextDecoderStream", "CompressionStream", "DecompressionStream"],
};

exports.lazyGlobals = Object.fromEntries(
  Object.entries(CLASSES).flatMap(([file, names]) => names.map((name) => [name, () => require(`http/${file}`)[name]])),
);
