// env.get gives a placeholder for: $secrets. It becomes the real value only in a header
// of a request to that host, also inside "Basic " + btoa(user + ":" + password).
