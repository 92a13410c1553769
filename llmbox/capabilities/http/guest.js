"use strict";

const { call } = require("runtime/bridge");

const EXCERPT = 500;
const web = () => require("http/fetch");

// The excerpt ends between words, so that half of a credential cannot slip past the mask.
const excerpt = (text) =>
  text.length <= EXCERPT ? text : `${text.slice(0, EXCERPT).replace(/[^\s"]*$/, "")}…`;

function request(method, url, given, content) {
  const { Headers, isBody, outgoing, refuseForeign } = web();
  const wrapped = typeof given?.headers === "object"; // as axios and fetch take them
  if (wrapped) refuseForeign(given);
  const headers = new Headers(wrapped ? given.headers : given);
  const isJson = content !== undefined && !isBody(content);
  if (isJson && !headers.has("content-type")) headers.set("content-type", "application/json");
  const plain = isJson ? JSON.stringify(content) : content;
  const body = typeof plain === "string" ? plain : outgoing(plain, headers);
  const args = { method, url: require("runtime/restored").inUrl(url), headers: Object.fromEntries(headers) };
  const { value, body: text } = call("http.text", args, body);
  if (value.status >= 200 && value.status < 300) return text;
  const summary = `HTTP ${value.status} ${value.statusText} from ${value.url}`;
  const error = new Error(text ? `${summary}: ${excerpt(text)}` : summary);
  error.status = value.status;
  // Not enumerable, so that an uncaught error does not print the whole response.
  throw Object.defineProperties(error, {
    headers: { value: Object.fromEntries(new Headers(value.headers)) },
    body: { value: text },
  });
}

exports.globals = {
  http: {
    get: (url, headers) => request("GET", url, headers),
    post: (url, body, headers) => request("POST", url, headers, body),
  },
  fetch: (input, init) => web().fetch(input, init),
};

exports.lazyGlobals = {
  Headers: () => web().Headers,
  Request: () => web().Request,
  Response: () => web().Response,
};
