// Reads the manual, for the tests that keep it true.
import { readdirSync, readFileSync } from "node:fs";
import path from "node:path";

const ROOT = path.join(__dirname, "../../..");

export interface CodeBlock {
  /** `page:line`, from the top of the repository. */
  place: string;
  code: string;
}

/** The path of every Markdown file. */
export function pages(): string[] {
  const inFolder = (folder: string, recursive: boolean): string[] =>
    readdirSync(path.join(ROOT, folder), { recursive, encoding: "utf8" })
      .filter((name) => name.endsWith(".md"))
      .map((name) => path.join(ROOT, folder, name));
  return [...inFolder(".", false), ...inFolder("sdk-docs", true), ...inFolder("examples", true)];
}

export function codeBlocks(page: string, ...languages: string[]): CodeBlock[] {
  const text = readFileSync(page, "utf8").replaceAll("\r\n", "\n");
  return [...text.matchAll(/^( *)```(\w*)\n(.*?)^ *```$/gms)]
    .filter(([, , language]) => languages.includes(language))
    .map(({ 1: indent, 3: code, index }) => ({
      place: `${path.relative(ROOT, page)}:${text.slice(0, index).split("\n").length}`,
      code: code.replace(new RegExp(`^${indent}`, "gm"), ""),
    }));
}
