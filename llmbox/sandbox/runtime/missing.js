// What to use in place of a global of the web's that a script does not have.
"use strict";

const ADVICE = [
  [/^(XMLHttpRequest|WebSocket|WebTransport|EventSource|RTC\w+)$/, "Use fetch, or http.lines for a response that streams. They need --http or --allow-host."],
  [/^(document|DOMParser|XMLSerializer|XPath\w+|HTML\w+|Element|Node(Filter|List)?)$/, "For HTML or XML, use fs.data or http.data; for a page's table, rows."],
  [/^FileReader(Sync)?$/, "Use blob.text() or blob.bytes(); for a file, fs.read or fs.bytes."],
  [/^(localStorage|sessionStorage|indexedDB|caches)$/, "To keep a value for a later script, use store.set and store.get."],
  [/^(Headers|Request|Response|FormData)$/, "It comes with fetch, which needs --http or --allow-host."],
  [/^(Blob|File)$/, "Use a Uint8Array or a Buffer. It comes with fetch, which needs --http or --allow-host."],
  [/^(Dec|C)ompressionStream$/, 'Use require("zlib"). The readers, such as fs.lines, unpack a file by themselves.'],
  [/^Text(De|En)coderStream$/, "Use TextDecoder or TextEncoder."],
  [/^(Readable|Writable|Transform)Stream\w*$|QueuingStrategy$/, "Loop over an iterator, such as fs.lines or http.lines."],
  [/^(Shared)?Worker$|^Message(Channel|Port)$|^BroadcastChannel$|^postMessage$/, "A script has one thread. For many requests at once, use Promise.all."],
  [/^(Custom)?Event(Target)?$|^(add|remove)EventListener$/, 'Use require("events"), or a callback.'],
  [/^URLPattern$/, "Use a RegExp on new URL(url).pathname."],
  [/^(alert|confirm|prompt|reportError)$/, "Use console.log. A script cannot ask the user."],
  [/^request(AnimationFrame|IdleCallback)$/, "Use setTimeout."],
  [/^(Image(Data|Bitmap)?|OffscreenCanvas|createImageBitmap)$/, "To draw, use chart()."],
  [/^(Crypto|SubtleCrypto|CryptoKey)$/, "Use crypto, which has hashes, HMACs and random values."],
  [/^(WebAssembly|SharedArrayBuffer|Atomics)$/, "Use plain JavaScript, with typed arrays."],
  [/^(Deno|Bun|window|self|navigator|location|history|screen)$/, "Use the globals that were granted, such as fs and http."],
];

exports.insteadOf = (name) => {
  const [, advice] = ADVICE.find(([names]) => names.test(name)) ?? [];
  return advice && `This is not Deno, Bun or a browser. ${advice}`;
};
