"use strict";

const { call } = require("runtime/bridge");

const EXCERPT = 500;

function request(method, url, headers, body) {
  const { value, body: text } = call("http.request", { method, url, headers }, body);
  if (value.status >= 200 && value.status < 300) return text;
  const summary = `HTTP ${value.status} ${value.statusText} from ${value.url}`;
  const error = new Error(text ? `${summary}: ${text.slice(0, EXCERPT)}` : summary);
  error.status = value.status;
  // Not enumerable, so that an uncaught error does not print the whole response.
  throw Object.defineProperties(error, { headers: { value: value.headers }, body: { value: text } });
}

const http = {
  get: (url, headers) => request("GET", url, { ...headers }),
  post(url, body, headers) {
    if (body === undefined || typeof body === "string" || body instanceof Uint8Array) {
      return request("POST", url, { ...headers }, body);
    }
    const json = { "content-type": "application/json", ...headers };
    return request("POST", url, json, JSON.stringify(body));
  },
};

exports.globals = { http };
