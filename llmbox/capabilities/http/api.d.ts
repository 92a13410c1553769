// HTTP to: $hosts. GET is retried on 429 and 503.
// get and post return the body. A status outside 2xx throws an Error with .status, .headers and .body.
declare namespace http {
  function get(url: string, headers?: object): string;
  function post(url: string, body: string | object, headers?: object): string; // an object goes as JSON
}
// The web's: for other methods, response headers, bytes, or many requests under Promise.all.
declare function fetch(url: string, init?: RequestInit): Promise<Response>;
