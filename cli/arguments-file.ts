import { readFileSync, statSync } from "node:fs";
import { parseDocument, type YAMLError } from "yaml";
import { isPlainObject } from "../components/cluster/fields";
import { DEBRIS, normalise } from "../components/node/snippets/yaml";
import { BadInput } from "./bad-input";

const MOST_BYTES = 8 * 1024 * 1024;

function readText(file: string): string {
  try {
    if (statSync(file).size > MOST_BYTES) throw new Error("it is larger than 8 MiB");
    return new TextDecoder("utf-8", { fatal: true }).decode(readFileSync(file));
  } catch (error) {
    throw new BadInput(`Cannot read ${file}: ${(error as Error).message}. Give a YAML or JSON file, saved as UTF-8.`);
  }
}

function describe({ code, message, linePos }: YAMLError, text: string): string {
  if (code === "MULTIPLE_DOCS") return "it holds more than one document; keep one";
  const line = text.split("\n")[(linePos?.[0].line ?? 0) - 1] ?? "";
  const fix = DEBRIS.find(([pattern]) => pattern.test(line))?.[1];
  // The first line alone: the rest quotes the file, which may hold secrets.
  return message.split("\n")[0].replace(/:$/, "") + (fix ? `; ${fix}` : "");
}

function readValue(file: string): unknown {
  const text = normalise(readText(file));
  const document = parseDocument(text, { merge: true });
  try {
    const faults = [...document.errors, ...document.warnings].map((fault) => describe(fault, text));
    if (faults.length > 0) throw new Error(faults.join("\n  - "));
    return document.toJS();
  } catch (error) {
    throw new BadInput(`${file} is not valid YAML or JSON:\n  - ${(error as Error).message}`);
  }
}

/** `name` is undefined if the file has none that can be used. */
export function readArgumentsFile(file: string): { name?: string; args: Record<string, unknown> } {
  const value = readValue(file);
  if (!isPlainObject(value))
    throw new BadInput(`${file} holds no map of arguments. Begin with "name:" and "kubernetesVersion:".`);
  const { name, ...args } = value;
  return { name: (typeof name === "string" && name.trim()) || undefined, args };
}
