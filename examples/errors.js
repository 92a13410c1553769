let count = 0, first;
for (const entry of fs.logs("app.log*", { cursor: "app", level: "error" })) {
  count++;
  first ??= entry;
}
const threshold = Number(args.threshold);
if (!(threshold >= 0)) throw new Error("Give --arg threshold=N");
if (count > threshold) {
  const text = `${count} new errors, from ${first.path}:${first.line}: ${first.message}`;
  http.post(args.hook, { text }, { authorization: `Bearer ${env.get("HOOK_TOKEN")}` });
  console.log(text);
  process.exit(10);
}
