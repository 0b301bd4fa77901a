// Loaded into the process that is measured. Writes its peak resident size, and the engine's if that started it.
const { readFileSync, writeFileSync } = require("node:fs");

const field = (pid, name) =>
  new RegExp(`^${name}:\\s*(\\S+)`, "m").exec(readFileSync(`/proc/${pid}/status`, "utf8"))[1];
const peakOf = (pid) => field(pid, "VmHWM") * 1024;
const engineAbove = (pid) => (field(pid, "Name") === "pulumi" ? pid : engineAbove(field(pid, "PPid")));

process.on("exit", () => {
  const engine = process.env.PULUMI_NODEJS_MONITOR ? peakOf(engineAbove("self")) : undefined;
  writeFileSync(process.env.PEAK_MEMORY_FILE, JSON.stringify({ program: peakOf("self"), engine }));
});
