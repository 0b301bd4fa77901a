import assert from "node:assert/strict";
import { readFileSync, readlinkSync } from "node:fs";
import path from "node:path";
import { Stack } from "../../lab/engine";
import { inventory, LocalAws } from "../../lab/local-aws";
import { eventually } from "../../lab/nodes";
import { scratchFolder, startAws } from "./support/cluster";
import { Host } from "./support/host";

describe("the lab's engine", () => {
  const usersSettings = { AWS_SECRET_ACCESS_KEY: "the-users-own", PULUMI_ACCESS_TOKEN: "the-users-own" };
  const originalEnvironment = process.env;
  let host: Host;
  let aws: LocalAws;
  let stack: Stack;

  before(async () => {
    process.env = { ...process.env, ...usersSettings };
    host = await Host.create();
    aws = await startAws(host.networkNamespace);
    stack = await Stack.create({ aws, folder: scratchFolder(), project: path.join(__dirname, "lab-probe") });
  });
  after(() => {
    process.env = originalEnvironment;
    return host?.stop();
  });

  it("survives an answer that comes before Node has finished with a large request", async () => {
    const busyLoop = setInterval(() => Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 20));
    try {
      for (let round = 0; round < 10; round++) {
        assert.ok(Array.isArray(await aws.control("provider-actions", { padding: "x".repeat(1_000_000) })));
      }
    } finally {
      clearInterval(busyLoop);
    }
  });

  it("deletes one version at a time from a bucket whose versioning is suspended, delete markers too", async () => {
    const [Bucket, Key] = ["suspended", "key"];
    const setVersioning = (Status) => aws.s3.putBucketVersioning({ Bucket, VersioningConfiguration: { Status } });
    await aws.s3.createBucket({ Bucket });
    await setVersioning("Enabled");
    const object = await aws.s3.putObject({ Bucket, Key, Body: "text" });
    const marker = await aws.s3.deleteObject({ Bucket, Key });
    await setVersioning("Suspended");
    await aws.s3.deleteObjects({ Bucket, Delete: { Objects: [{ Key, VersionId: marker.VersionId }] } });
    assert.equal(await (await aws.s3.getObject({ Bucket, Key })).Body.transformToString(), "text");
    await aws.s3.deleteObject({ Bucket, Key, VersionId: object.VersionId });
    await aws.s3.deleteBucket({ Bucket });
  });

  it("stays on local AWS and in its namespace, whatever the user's settings and the program say", async () => {
    await stack.up({ skipPreview: true });
    const { environment, networkNamespace } = await stack.outputs<Record<string, string>>();
    assert.match(environment, /AWS_SECRET_ACCESS_KEY/);
    assert.doesNotMatch(environment, /the-users-own/);
    assert.equal(networkNamespace, readlinkSync(host.networkNamespace));
    assert.deepEqual((await inventory(aws)).buckets, ["probe"]);
  });

  it("ends a program that ignores Ctrl-C, and leaves the stack usable", async () => {
    await stack.setConfig({ hang: true });
    const interruption = new AbortController();
    let pid: string;
    const onLine = (line: string) => {
      pid ??= /hanging as (\d+)/.exec(line)?.[1];
      if (pid) interruption.abort();
    };
    await assert.rejects(stack.up({ skipPreview: true, signal: interruption.signal, onLine }), /pulumi up failed/);
    await eventually(async () => assert.ok(!isRunning(pid)));
    await stack.setConfig({});
    await stack.up({ skipPreview: true });
  });
});

function isRunning(pid: string): boolean {
  try {
    return !/^State:\s+Z/m.test(readFileSync(`/proc/${pid}/status`, "utf8"));
  } catch {
    return false;
  }
}
