// `npm run record-release`: keeps what later releases must stay compatible with. See sdk-docs/releasing.md.
import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import path from "node:path";
import { Command } from "commander";
import { Stack } from "../lab/engine";
import { LocalAws } from "../lab/local-aws";
import { labKubernetesVersion, repositoryRoot } from "../lab/tools";
import { publicNames, readApi } from "./api-reference";

const WARNING =
  "TEST DATA. Every key, token and certificate in this file was made for it, against a local imitation of AWS, and has never protected anything.";

/** The lab's own copy of each resource, and paths that lead out of the checkout. */
const LEFT_OUT = ["__terraform", "sourcePosition"];

const CLUSTER = {
  name: "throw-away",
  kubernetesVersion: labKubernetesVersion,
  aws: { apiAllowedCidrs: ["203.0.113.0/24"] },
  controllers: { count: 3 },
  workerPools: {
    general: { count: 2, instanceTypes: ["m7i.large"] },
    batch: { minSize: 0, maxSize: 2, instanceTypes: ["m7i.large"], labels: { tier: "batch" } },
  },
  waitForReady: false,
};

/** @param stack An empty stack of the checkout's Pulumi.yaml. */
async function recordRelease(checkout: string, stack: Stack, schemaOnly: boolean): Promise<void> {
  const { version } = JSON.parse(readFileSync(path.join(checkout, "package.json"), "utf8"));
  const release = path.join(repositoryRoot, "tests/releases", version);
  const save = (name: string, value: object): void => {
    mkdirSync(release, { recursive: true });
    const text = JSON.stringify(value, (key, part) => (LEFT_OUT.includes(key) ? undefined : part), 1);
    writeFileSync(path.join(release, name), `${text}\n`);
    console.log(`Wrote ${path.join(release, name)}`);
  };
  const json = async (...args: string[]): Promise<object> => JSON.parse((await stack.run(args)).stdout);

  save("names.json", publicNames(readApi(checkout)));
  save("schema.json", await json("package", "get-schema", `${checkout}/`));
  if (schemaOnly) return;
  await stack.setConfig({ cluster: CLUSTER });
  await stack.up({ skipPreview: true });
  const exported = await json("stack", "export", "--show-secrets");
  save("throw-away-stack.json", { warning: WARNING, cluster: CLUSTER, ...exported });
}

async function inLab(checkout: string, schemaOnly: boolean): Promise<void> {
  const folder = mkdtempSync(path.join(tmpdir(), "lokomotive-release-"));
  const aws = await LocalAws.start({ folder, progress: console.log });
  try {
    await recordRelease(checkout, await Stack.create({ aws, folder, project: checkout }), schemaOnly);
  } finally {
    await aws.stop();
    rmSync(folder, { recursive: true });
  }
}

void new Command("npm run record-release --")
  .argument("[checkout]", "a built checkout of the release", repositoryRoot)
  .option("--schema-only", "leave the stack as it is", false)
  .action((checkout: string, { schemaOnly }: { schemaOnly: boolean }) => inLab(path.resolve(checkout), schemaOnly))
  .parseAsync();
