// Loaded into the process that is measured.
const { writeFileSync } = require("node:fs");

process.on("exit", () => writeFileSync("peak-memory", String(process.resourceUsage().maxRSS * 1024)));
