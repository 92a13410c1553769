// Hand-tuned: one reused buffer, cut at its last newline, decoded once, scanned with indexOf.
const file = Deno.openSync(Deno.args[0]);
const buffer = new Uint8Array(1 << 16);
const decoder = new TextDecoder();
const hours = new Map();
for (let kept = 0, count; (count = file.readSync(buffer.subarray(kept))) !== null; ) {
  const size = kept + count;
  const whole = buffer.lastIndexOf(10, size - 1) + 1;
  const text = decoder.decode(buffer.subarray(0, whole));
  for (let start = 0, end; (end = text.indexOf("\n", start)) >= 0; start = end + 1) {
    const line = text.slice(start, end);
    if (!line.includes("ERROR")) continue;
    const hour = line.slice(0, 13);
    hours.set(hour, (hours.get(hour) ?? 0) + 1);
  }
  buffer.copyWithin(0, whole, size);
  kept = size - whole;
}
for (const [hour, count] of hours) console.log(`${hour} ${count}`);
