// HTTP to: $hosts.
// get and post return the body. A status outside 2xx throws an Error with .status, .headers and .body.
declare namespace http {
  function get(url: string, headers?: object): string;
  function post(url: string, body: string | object, headers?: object): string; // an object goes as JSON
}
