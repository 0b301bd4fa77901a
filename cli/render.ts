import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import path from "node:path";
import * as pulumi from "@pulumi/pulumi";
import { parseCluster } from "../components/cluster/parse";
import { typeToken } from "../components/engine/naming";
import type { Resource } from "../policy/scope";
import { readArgumentsFile } from "./arguments-file";
import { BadInput } from "./bad-input";
import { policyCheck, type PolicyOptions } from "./policy-check";
import { renderCluster } from "./render-cluster";
import type { Files } from "./rendered-files";

const OUR_ENTRIES = ["nodes", "bucket", "bootkube", "boot", "matchbox", "resources.json"];

const THROW_AWAY_LOGIN =
  "Machines that boot from boot/ would trust a throw-away SSH key, which `pulumi up` does not have. To serve these files, set bareMetal.sshPrivateKey.";

function isEarlierRender(folder: string): boolean {
  const list = path.join(folder, "resources.json");
  return existsSync(list) && readFileSync(list, "utf8").includes(typeToken("LokomotiveCluster"));
}

/** An earlier render is replaced, so that no stale file stays. Nothing else is ever removed. */
function writeFolder(folder: string, files: Files): void {
  try {
    if (folder.trim() === "") throw new Error("its name is empty");
    const present = existsSync(folder) ? readdirSync(folder).filter((entry) => OUR_ENTRIES.includes(entry)) : [];
    if (present.length > 0 && !isEarlierRender(folder)) {
      throw new Error(`it holds ${present.join(", ")}, which is not from an earlier render`);
    }
    for (const entry of present) rmSync(path.join(folder, entry), { recursive: true });
    for (const [name, content] of Object.entries(files)) {
      const file = path.join(folder, name);
      mkdirSync(path.dirname(file), { recursive: true });
      // A web server must be able to read the boot files. The rest holds keys.
      writeFileSync(file, content, { mode: /^(boot|matchbox)\//.test(name) ? 0o644 : 0o600 });
    }
  } catch (error) {
    throw new BadInput(`--out: cannot write to ${folder}: ${(error as Error).message}. Choose another folder.`);
  }
}

function summary(folder: string, files: Files, count: number): string {
  const sizes = Object.entries(files).flatMap(([name, content]) => {
    const node = /^nodes\/(.+)\/user-data\.json$/.exec(name)?.[1];
    return node === undefined ? [] : `  ${node}: ${Buffer.byteLength(content)} bytes of user data`;
  });
  const usesThrowAwayLogin = "boot/boot.ipxe" in files && files["resources.json"].includes('"ED25519"');
  return [
    `Rendered ${count} resources to ${folder}, with throw-away keys and made-up ids.`,
    ...sizes,
    ...(usesThrowAwayLogin ? [THROW_AWAY_LOGIN] : []),
  ].join("\n");
}

export async function render(file: string, folder: string, options: PolicyOptions = {}): Promise<string> {
  const applyPolicies = policyCheck(options);
  const { name, args } = readArgumentsFile(file);
  const missing =
    name === undefined ? [`${file}: name is missing, or is not text. Add a line such as "name: prod".`] : [];
  try {
    if (name === undefined) {
      parseCluster("The cluster", "cluster", args);
      throw new BadInput(missing[0]);
    }
    let resources: Resource[] = [];
    const files = await renderCluster(name, args, (registered) => (resources = registered));
    const verdict = applyPolicies(resources);
    writeFolder(folder, files);
    return [summary(folder, files, resources.length), ...verdict].join("\n");
  } catch (error) {
    throw pulumi.RunError.isInstance(error) ? new BadInput([...missing, error.message].join("\n")) : error;
  }
}
