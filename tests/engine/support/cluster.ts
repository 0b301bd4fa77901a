// The one cluster that the suite shares. The files are numbered because the last one destroys it.
import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import path from "node:path";
import { Stack } from "../../../lab/engine";
import { inventory, listNodes, LocalAws, splitUrl } from "../../../lab/local-aws";
import { labKubernetesVersion, whyNoEngine } from "../../../lab/tools";

const cleanUps: (() => unknown)[] = [];

after(async () => {
  for (const cleanUp of cleanUps.reverse()) await cleanUp();
});

/** An empty folder that is removed when the suite ends. */
export function scratchFolder(): string {
  const folder = mkdtempSync(path.join(tmpdir(), "lokomotive-test-"));
  cleanUps.push(() => rmSync(folder, { recursive: true, force: true }));
  return folder;
}

export async function startAws(networkNamespace?: string): Promise<LocalAws> {
  const obstacle = whyNoEngine();
  if (obstacle) throw new Error(`This suite cannot run: ${obstacle}.`);
  const folder = scratchFolder();
  const aws = await LocalAws.start({ folder, networkNamespace, progress: console.log });
  cleanUps.push(async () => {
    await aws.stop();
    // To its callers, a crash in moto is only a status of 500.
    const crashes = readFileSync(path.join(folder, "local-aws.log"), "utf8").match(/^Traceback.*\n( .*\n)+.*/gm);
    for (const crash of new Set(crashes)) console.log(`Local AWS: ${crash}`);
  });
  return aws;
}

export const snippetPath = "/etc/registry-password";

function snippetHolding(marker: string): string {
  const file = { path: snippetPath, mode: 0o600, contents: { inline: `password=${marker}\n` } };
  return JSON.stringify({ variant: "flatcar", version: "1.0.0", storage: { files: [file] } });
}

export class Cluster {
  /** Given in a secret snippet to the controllers and to the pool `general`. */
  marker = "MarkerOfTheFirstSecretSnippet";
  /** All that Pulumi has printed. */
  readonly transcript: string[] = [];
  readonly folder = scratchFolder();
  /** The arguments that are deployed. A test that deploys a change makes it here. */
  args = {
    name: "test",
    kubernetesVersion: labKubernetesVersion,
    aws: { apiAllowedCidrs: ["203.0.113.0/24"] },
    controllers: { count: 3 },
    workerPools: {
      general: { count: 2, instanceTypes: ["m7i.large"], labels: { tier: "web" } },
      batch: {
        count: 1,
        instanceTypes: ["m7i.large"],
        taints: [{ key: "dedicated", value: "batch", effect: "NoSchedule" }],
        // The flag draws a warning, which must not keep any later error from the user.
        kubelet: { config: { maxPods: 50 }, extraArgs: { v: "2" } },
      },
    },
    waitForReady: false,
  };
  aws: LocalAws;
  stack: Stack;
  bucket: string;
  emptyAccount: Record<string, string[]>;

  async create(): Promise<this> {
    this.aws = await startAws();
    this.emptyAccount = await inventory(this.aws);
    const onLine = (line: string) => this.transcript.push(line);
    this.stack = await Stack.create({ aws: this.aws, folder: this.folder, onLine });
    await this.configure();
    await this.stack.up({ args: ["--diff"] });
    this.bucket = splitUrl((await this.nodes())[0].configUrl).Bucket;
    return this;
  }

  /** Writes the stack's config: the deployed arguments, with `changes` on top. */
  async configure(changes = {}, marker = this.marker): Promise<void> {
    await this.stack.setConfig({ cluster: { ...this.args, ...changes } });
    for (const owner of ["controllers", "workerPools.general"]) {
      await this.stack.setSecret(`cluster.${owner}.snippets[0]`, snippetHolding(marker));
    }
  }

  nodes() {
    return listNodes(this.aws);
  }

  /** The first instance of that controller or pool. */
  async node(name: string) {
    return (await this.nodes()).find((node) => node.name === name);
  }

  /** Every version of every object, as `key version`: any write or deletion changes it. */
  async objectVersions(): Promise<string[]> {
    const { Versions = [], DeleteMarkers = [] } = await this.aws.s3.listObjectVersions({ Bucket: this.bucket });
    return [...Versions, ...DeleteMarkers].map(({ Key, VersionId }) => `${Key} ${VersionId}`).sort();
  }

  /** The KMS key whose description begins so. */
  async keyFor(purpose: string) {
    const { keys } = await inventory(this.aws);
    const all = await Promise.all(keys.map(async (KeyId) => (await this.aws.kms.describeKey({ KeyId })).KeyMetadata));
    return all.find(({ Description }) => Description.startsWith(purpose));
  }

  /** All that exists in the account. */
  async snapshot() {
    const { LaunchTemplates } = await this.aws.ec2.describeLaunchTemplates({});
    const templateVersions = LaunchTemplates.map(({ LatestVersionNumber }) => LatestVersionNumber);
    return { ...(await inventory(this.aws)), templateVersions, objects: await this.objectVersions() };
  }
}

let shared: Promise<Cluster> | undefined;

export function sharedCluster(): Promise<Cluster> {
  return (shared ??= new Cluster().create());
}
