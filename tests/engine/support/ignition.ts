import assert from "node:assert/strict";
import { once } from "node:events";
import { mkdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import path from "node:path";
import execa from "execa";
import { LaunchedNode, readObject } from "../../../lab/local-aws";
import { findProgram, installIgnition } from "../../../lab/tools";
import { Cluster, scratchFolder } from "./cluster";
import { Host } from "./host";

export async function configOf(cluster: Cluster, node: LaunchedNode) {
  return JSON.parse((await readObject(cluster.aws, node.configUrl)).toString());
}

/** Every `s3://` URL in a document, once. */
export function urlsIn(document: unknown): string[] {
  return [...new Set(JSON.stringify(document).match(/s3:\/\/[^"\\]+/g))];
}

export function writeFile(file: string, content: string | Buffer): void {
  mkdirSync(path.dirname(file), { recursive: true });
  writeFileSync(file, content);
}

/** Real Ignition applies a node's user data to an empty root, fetching from the bucket with that node's role. */
export async function runIgnition(cluster: Cluster, node: LaunchedNode) {
  const { ignition } = await installIgnition();
  const [root, boot] = [scratchFolder(), scratchFolder()];
  const names = ["s3.amazonaws.com", `${cluster.bucket}.s3.dualstack.${cluster.aws.region}.amazonaws.com`];
  writeFile(`${boot}/hosts`, `127.0.0.1 ${names.join(" ")}\n`);
  writeFile(`${boot}/user-data`, node.userData);
  // Debian's build insists on relabelling files for SELinux.
  writeFile(`${root}/etc/selinux/config`, "SELINUXTYPE=mcs\n");
  symlinkSync(findProgram("true"), `${boot}/setfiles`);

  const host = await Host.create();
  await cluster.aws.enforceIam(true);
  try {
    const credentials = await cluster.aws.credentialsOfProfile(node.profileArn, node.instanceId);
    const settings = {
      address: cluster.aws.address,
      bucket: cluster.bucket,
      credentials: { ...credentials, expiration: undefined },
      ...(await selfSigned(names, boot)),
    };
    const front = host.run([process.execPath, "-r", require.resolve("tsx/cjs"), path.join(__dirname, "s3-front.ts")], {
      env: { S3_FRONT: JSON.stringify(settings) },
    });
    await Promise.race([once(front.stdout, "data"), front.then(({ all }) => Promise.reject(new Error(all)))]);

    const stage = (name: string) =>
      host.container(["/ignition", "-platform", "file", "-stage", name, "-root", "/sysroot", "-log-to-stdout"], {
        volumes: { "/ignition": ignition, "/sysroot": root, "/tools": boot, "/run": boot, "/etc": boot },
        env: { IGNITION_CONFIG_FILE: "/run/user-data", SSL_CERT_FILE: "/run/cert.pem" },
      });
    const fetch = await stage("fetch");
    const { failed, all: output } = fetch.failed ? fetch : await stage("files");
    front.kill();
    return { root, failed, output, fetchedKeys: (await front).stdout.split("\n").slice(1) };
  } finally {
    await cluster.aws.enforceIam(false);
    await host.stop();
  }
}

/** A node's root file system as Ignition leaves it. */
export async function ignitedRoot(cluster: Cluster, node: LaunchedNode): Promise<string> {
  const { root, failed, output } = await runIgnition(cluster, node);
  assert.ok(!failed, output);
  return root;
}

async function selfSigned(names: string[], folder: string) {
  const alternatives = `subjectAltName=${names.map((name) => `DNS:${name}`).join(",")}`;
  const request = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout key.pem -out cert.pem";
  await execa("openssl", [...request.split(" "), "-subj", "/CN=s3", "-addext", alternatives], { cwd: folder });
  return { key: readFileSync(`${folder}/key.pem`, "utf8"), cert: readFileSync(`${folder}/cert.pem`, "utf8") };
}
