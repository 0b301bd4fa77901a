import { readdirSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import path from "node:path";
import execa from "execa";
import { repositoryRoot } from "../tools";
import { buildLastRelease, lastRelease } from "../tools/last-release";
import { copyPackage } from "../tools/package-copy";
import { LARGEST, SMALLEST, withMachines, withManifests, withPools } from "./clusters";
import { Figure, inTurns, peak, ratio, secondsOf } from "./figure";

/** Runs the command as a user does, into `folder`/out. */
async function runRender(
  folder: string,
  args: object,
  checkout = repositoryRoot,
): Promise<{ seconds: number; bytes: number }> {
  const file = path.join(folder, "cluster.json");
  writeFileSync(file, JSON.stringify({ name: "bench", ...args }));
  // Neither side pays for what the other wrote.
  rmSync(path.join(folder, "out"), { recursive: true, force: true });
  await execa("sync", ["--file-system", folder]);
  const command = [path.join(checkout, "dist/cli/main.js"), "render", file, "--out", "out"];
  const options = ["--require", path.join(__dirname, "note-peak-memory.js")];
  const env = { PEAK_MEMORY_FILE: path.join(folder, "memory.json") };
  const seconds = await secondsOf(() => execa(process.execPath, [...options, ...command], { cwd: folder, env }));
  return { seconds, bytes: JSON.parse(readFileSync(env.PEAK_MEMORY_FILE, "utf8")).program };
}

export async function userData(folder: string): Promise<Figure[]> {
  const figures: Figure[] = [];
  const configs = [
    ["smallest", "One controller, and no other argument", SMALLEST],
    ["largest", "Five controllers, names of 63 characters, a snippet of 100 kB", LARGEST],
  ] as const;
  for (const [size, detail, args] of configs) {
    await runRender(folder, args);
    const nodes = path.join(folder, "out/nodes");
    const value = Math.max(
      ...readdirSync(nodes).map((node) => statSync(path.join(nodes, node, "user-data.json")).size),
    );
    figures.push({ measure: `User data on AWS, ${size} config`, detail, value, unit: " bytes", target: 512 });
  }
  return figures;
}

export async function render(folder: string, rounds: number): Promise<Figure[]> {
  // Inside the repository, it finds the same SDKs as the working tree.
  const earlier = copyPackage(folder, await buildLastRelease(console.log));
  const figures: Figure[] = [];
  const cases = [
    ["1,000 machines", withMachines(1000), 0.25],
    ["200 pools", withPools(200), 0.4],
    ["3 MB of manifests", withManifests(3), 0.25],
  ] as const;
  for (const [name, args, target] of cases) {
    const runs = await inTurns(rounds, [repositoryRoot, earlier], (checkout) => runRender(folder, args, checkout));
    const [ours, theirs] = runs.map((results) => results.map(({ seconds }) => seconds));
    figures.push(
      ratio(`\`render\` of ${name}, against ${lastRelease.version}`, ours, theirs, target),
      peak(
        "Its memory",
        runs[0].map(({ bytes }) => bytes),
        400,
      ),
    );
  }
  rmSync(path.join(folder, "out"), { recursive: true });
  return figures;
}
