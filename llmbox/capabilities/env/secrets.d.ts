// env.get gives a placeholder for: $secrets. It becomes the real value only in a request to that host:
// as a field of a query or a form, or in a header, also inside "Basic " + btoa(user + ":" + password).
