import { readFileSync, statSync } from "node:fs";
import { parseDocument } from "yaml";
import { isPlainObject } from "../components/cluster/fields";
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

function readValue(file: string): unknown {
  const document = parseDocument(readText(file), { merge: true });
  try {
    // The first line alone: the rest quotes the file, which may hold secrets.
    const faults = [...document.errors, ...document.warnings].map(({ code, message }) =>
      code === "MULTIPLE_DOCS" ? "it holds more than one document; keep one" : message.split("\n")[0].replace(/:$/, ""),
    );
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
