import { readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import path from "node:path";
import execa from "execa";
import { labKubernetesVersion, repositoryRoot } from "../tools";
import { Figure, inTurns, ratio, secondsOf } from "./figure";

const numbered = <T>(count: number, prefix: string, entry: (index: number) => T): Record<string, T> =>
  Object.fromEntries(Array.from({ length: count }, (_, index) => [`${prefix}${index}`, entry(index)]));

const POOL = { count: 2, instanceTypes: ["m7i.large"] };

const withPools = (count: number): object => ({
  aws: {},
  controllers: { count: 3 },
  workerPools: numbered(count, "pool-", (index) => ({ ...POOL, labels: { pool: `p${index}` } })),
});

function withMachines(count: number): object {
  const machine = (index: number): object => {
    const bytes = [1 + Math.floor(index / 250), 1 + (index % 250)];
    const mac = `52:54:00:00:${bytes.map((byte) => byte.toString(16).padStart(2, "0")).join(":")}`;
    return { mac, address: `172.16.${bytes.join(".")}`, installDisk: "/dev/disk/by-id/ata-EXAMPLE" };
  };
  return {
    bareMetal: { apiEndpoint: "api.example.com", bootUrl: "http://172.16.0.2" },
    network: { podCidr: "10.64.0.0/12" },
    controllers: { machines: numbered(3, "controller-", machine) },
    workerPools: numbered(count / 100, "rack-", (rack) => ({
      machines: numbered(100, `rack-${rack}-`, (index) => machine(3 + 100 * rack + index)),
    })),
  };
}

/** The longest names, the most controllers, and a snippet of six times what EC2 allows for user data. */
const LARGEST = {
  name: "c".repeat(63),
  aws: { bucket: "b".repeat(63) },
  controllers: { count: 5 },
  workerPools: { ["p".repeat(63)]: POOL },
  snippets: [
    JSON.stringify({
      variant: "flatcar",
      version: "1.0.0",
      storage: { files: [{ path: "/opt/large", contents: { inline: "x".repeat(100_000) } }] },
    }),
  ],
};

/** Runs the command as a user does, into `folder`/out. */
async function runRender(folder: string, args: object): Promise<{ seconds: number; megabytes: number }> {
  const file = path.join(folder, "cluster.json");
  writeFileSync(file, JSON.stringify({ name: "bench", kubernetesVersion: labKubernetesVersion, ...args }));
  const command = [path.join(repositoryRoot, "dist/cli/main.js"), "render", file, "--out", "out"];
  const options = ["--require", path.join(__dirname, "note-peak-memory.js")];
  const seconds = await secondsOf(() => execa(process.execPath, [...options, ...command], { cwd: folder }));
  return { seconds, megabytes: Number(readFileSync(path.join(folder, "peak-memory"), "utf8")) / 1e6 };
}

export async function userData(folder: string): Promise<Figure[]> {
  const figures: Figure[] = [];
  const configs = [
    ["smallest", "One controller, and no other argument", { name: "a", aws: {} }],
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
  const figures: Figure[] = [];
  const pairs = [
    ["100 pools", "10", [withPools(100), withPools(10)]],
    ["1,000 machines", "100", [withMachines(1000), withMachines(100)]],
  ] as const;
  for (const [large, small, sides] of pairs) {
    const runs = await inTurns(rounds, [...sides], (args) => runRender(folder, args));
    const [slow, fast] = runs.map((results) => results.map(({ seconds }) => seconds));
    const value = Math.max(...runs[0].map(({ megabytes }) => megabytes));
    figures.push(ratio(`\`render\` of ${large}, against ${small}`, slow, fast, 10), {
      measure: `Memory for ${large}`,
      detail: "The highest resident size of any round",
      value,
      unit: " MB",
      target: 500,
    });
  }
  return figures;
}
