// Writes assets/flags.json from what the real programs say of themselves. Add a version here once the lab can install it.
import { spawnSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import path from "node:path";
import type { KnownFlags } from "../components/node/known-flags";
import { minorOf } from "../components/versions";
import { installEtcd, installKubernetesTools, repositoryRoot } from "../lab/tools";

const VERSIONS = ["1.33.4", "1.34.3"];

/** With these a program logs every flag, the deprecated ones that its help hides too, and then exits at once. */
const PROGRAMS = {
  "kube-apiserver": "--secure-port=-1",
  "kube-controller-manager": "--secure-port=-1",
  "kube-scheduler": "--secure-port=-1",
  "kube-proxy": "--config=/dev/null/none",
};

function outputOf(program: string, ...args: string[]): string {
  const { stdout, stderr } = spawnSync(program, args, { encoding: "utf8", env: {}, timeout: 60_000 });
  return stdout + stderr;
}

const matches = (text: string, pattern: RegExp): string[] => [...text.matchAll(pattern)].map(([, found]) => found);
const listed = (text: string, pattern: RegExp): string[] =>
  matches(text, pattern).flatMap((list) => list.match(/[\w-]+/g) ?? []);

function readKubernetes(program: string, fatalFlag: string): KnownFlags {
  const help = outputOf(program, "--help");
  const described = [...help.matchAll(/^ {2}(?:-\w, | {4})--([\w-]+)(?: (\S+))?(?: {2}|$)/gm)];
  const hidden = matches(outputOf(program, "--v=1", fatalFlag), /FLAG: --([\w-]+)=/g);
  const types = [
    ...hidden.map((name) => [name, "string"]),
    ...described.map(([, name, type = "bool"]) => [name, type]),
  ];
  const lists = {
    "feature-gates": matches(help, /^\s+(?:kube:)?(\w+)=true\|false /gm),
    "admission-plugins": listed(help, /--enable-admission-plugins .*list of admission plugins: ([\w, ]+)/g),
    "cipher-suites": listed(help, /(?:Preferred|Insecure) values: ([\w, ]+)/g),
    controllers: listed(help, /All controllers: ([\w, -]+)/g),
  };
  const names = Object.entries(lists).flatMap(([name, values]) =>
    values.length > 0 ? [[name, values.join(" ")]] : [],
  );
  return { types: Object.fromEntries(types.sort(([a], [b]) => (a < b ? -1 : 1))), names: Object.fromEntries(names) };
}

/** etcd's help gives only each default. */
function readEtcd(program: string): KnownFlags {
  const typeOf = (fallback = ""): string => {
    if (/^(true|false)$/.test(fallback)) return "bool";
    return /^\d+[a-z]+(\d+s)?$/.test(fallback) ? "duration" : /^\d+$/.test(fallback) ? "int" : "string";
  };
  const flags = [...outputOf(program, "--help").matchAll(/^ {2}--([\w-]+)(?: '([^']*)')?/gm)];
  // Its default is 0, and it takes a duration too.
  const types = {
    ...Object.fromEntries(flags.map(([, name, fallback]) => [name, typeOf(fallback)])),
    "auto-compaction-retention": "string",
  };
  return { types, names: {} };
}

export async function readFlags(): Promise<Record<string, Record<number, KnownFlags>>> {
  const found: Record<string, Record<number, KnownFlags>> = {
    etcd: { 5: readEtcd(path.join(await installEtcd("3.5"), "etcd")) },
  };
  for (const version of VERSIONS) {
    const folder = await installKubernetesTools(console.log, version);
    for (const [name, fatalFlag] of Object.entries(PROGRAMS)) {
      (found[name] ??= {})[minorOf(version)] = readKubernetes(path.join(folder, name), fatalFlag);
    }
  }
  return found;
}

if (require.main === module) {
  void readFlags().then((flags) =>
    writeFileSync(path.join(repositoryRoot, "assets/flags.json"), `${JSON.stringify(flags, null, 2)}\n`),
  );
}
