const hours = new Map();
for (const line of fs.lines(fs.list()[0], { match: "ERROR" })) {
  const hour = line.slice(0, 13);
  hours.set(hour, (hours.get(hour) ?? 0) + 1);
}
for (const [hour, count] of hours) console.log(`${hour} ${count}`);
