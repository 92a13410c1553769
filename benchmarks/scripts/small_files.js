// Runs unchanged in Node and in llmbox.
const fs = require("fs");
let size = 0;
for (const name of fs.readdirSync(".")) size += fs.readFileSync(name, "utf8").length;
console.log(size);
