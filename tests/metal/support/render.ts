import { readFileSync, writeFileSync } from "node:fs";
import path from "node:path";
import execa from "execa";
import { labKubernetesVersion, repositoryRoot } from "../../../lab/tools";

/** Runs `pulumi-lokomotive render` into the folder `out`, and returns a reader of what it wrote. */
export async function render(out: string, args: object): Promise<(file: string) => string> {
  writeFileSync(`${out}.json`, JSON.stringify({ name: "rendered", kubernetesVersion: labKubernetesVersion, ...args }));
  await execa(process.execPath, [path.join(repositoryRoot, "dist/cli/main.js"), "render", `${out}.json`, "--out", out]);
  return (file) => readFileSync(path.join(out, file), "utf8");
}
