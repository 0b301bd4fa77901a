import { readFileSync, statSync } from "node:fs";
import type { ScalarTag } from "yaml";
import { isPlainObject } from "../components/input/shape";
import { readYaml } from "../components/input/yaml";
import { BadInput } from "./bad-input";

const MOST_MIB = 8;
/** 2,000 machines with every field come to half of this. */
const MOST_TOKENS = 1_000_000;

/** Only what would be written back the same way. 1.10, 0644 and True stay text, for each argument to read as it must. */
const EXACT_SCALARS: ScalarTag[] = [
  { tag: "tag:yaml.org,2002:bool", default: true, test: /^(true|false)$/, resolve: (text) => text === "true" },
  ...["int", "float"].map((name) => ({
    tag: `tag:yaml.org,2002:${name}`,
    default: true,
    test: /^-?\d+(\.\d+)?$/,
    resolve: (text: string) => (String(Number(text)) === text ? Number(text) : text),
  })),
];

function readText(file: string): string {
  try {
    if (statSync(file).size > MOST_MIB * 2 ** 20) throw new Error(`it is larger than ${MOST_MIB} MiB`);
    return new TextDecoder("utf-8", { fatal: true }).decode(readFileSync(file));
  } catch (error) {
    throw new BadInput(`Cannot read ${file}: ${(error as Error).message}. Give a YAML or JSON file, saved as UTF-8.`);
  }
}

/** @param of What the map holds, for messages. */
export function readMapFile(file: string, of: string): Record<string, unknown> {
  const yaml = readYaml(readText(file), EXACT_SCALARS, MOST_MIB, MOST_TOKENS);
  if ("error" in yaml) throw new BadInput(`${file} ${yaml.error}.`);
  const [value, ...others] = yaml.documents.filter((document) => document !== null);
  if (others.length > 0) throw new BadInput(`${file} holds more than one document; keep one.`);
  if (!isPlainObject(value)) throw new BadInput(`${file} holds no map of ${of}.`);
  return value;
}

/** `name` is undefined if the file has none that can be used. */
export function readArgumentsFile(file: string): { name?: string; args: Record<string, unknown> } {
  const { name, ...args } = readMapFile(file, 'arguments. Begin with "name:" and "kubernetesVersion:"');
  if (args.kubernetesVersion === undefined && ["config", "runtime", "encryptionsalt"].some((key) => key in args)) {
    throw new BadInput(
      `${file} is one of Pulumi's own files. Copy the cluster's arguments to the top level of another, and add "name:".`,
    );
  }
  return { name: (["string", "number"].includes(typeof name) && String(name).trim()) || undefined, args };
}
