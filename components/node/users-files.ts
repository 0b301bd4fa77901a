// The user's merged snippets, as the files that they leave on a node.
import { type IgnitionConfig, inlineContents } from "../ignition";
import { entriesOf, isWithin } from "../ignition/snippets/paths";
import { FOLDERS } from "../versions";

const textsByConfig = new WeakMap<IgnitionConfig, Map<string, string>>();

/** Units and drop-ins too, by their real path. A file that is fetched at boot is empty. */
export function textsOf(config: IgnitionConfig): Map<string, string> {
  if (textsByConfig.has(config)) return textsByConfig.get(config)!;
  const files = entriesOf(config)
    .filter(({ kind }) => kind === "file")
    .map(({ real, path, contents, append = [] }): [string, string] => [
      real,
      [contents, ...append].map((part) => inlineContents({ path, contents: part }) ?? "").join(""),
    ]);
  const units = (config.systemd?.units ?? []).flatMap(({ name, contents, dropins = [] }) =>
    [{ name, contents }, ...dropins.map((dropIn) => ({ ...dropIn, name: `${name}.d/${dropIn.name}` }))].flatMap(
      (part): [string, string][] => (part.contents ? [[`${FOLDERS.units}/${part.name}`, part.contents]] : []),
    ),
  );
  return textsByConfig.set(config, new Map([...files, ...units])).get(config)!;
}

/** The unit that this file is, or is a drop-in of. */
export function unitOf(path: string): string | undefined {
  if (!isWithin(path, FOLDERS.units)) return undefined;
  return /^\/([^/]*[^/-]\.[a-z]{4,})(\.d\/[^/]+\.conf)?$/.exec(path.slice(FOLDERS.units.length))?.[1];
}

export const textsOfUnit = (config: IgnitionConfig, unit: string): string[] =>
  [...textsOf(config)].filter(([path]) => unitOf(path) === unit).map(([, text]) => text);

/** Whether a snippet writes this path, or one under it, or has a unit or a script that names it and so may. */
export function supplies(config: IgnitionConfig, path: string): boolean {
  return (
    entriesOf(config).some(({ real, kind }) => isWithin(real, path) || (kind === "link" && isWithin(path, real))) ||
    [...textsOf(config)].some(
      ([file, text]) =>
        (unitOf(file) || /^#!/.test(text) || file.startsWith("/etc/tmpfiles.d/")) && text.includes(path),
    )
  );
}

/** The lines that are not comments. */
export const settingLines = (text: string): string[] =>
  text
    .split(/\r?\n/)
    .map((line) => line.trim())
    .filter((line) => line !== "" && !/^[#;]/.test(line));

export const hasSwap = (config: IgnitionConfig): boolean =>
  (config.systemd?.units ?? []).some(({ name, enabled }) => name.endsWith(".swap") && enabled) ||
  [...textsOf(config)].some(
    ([path, text]) =>
      path.startsWith("/etc/systemd/zram-generator.conf") || (unitOf(path) && /^\s*ExecStart.*\bswapon\b/m.test(text)),
  );

export function hasExtension(config: IgnitionConfig, name: RegExp): boolean {
  return entriesOf(config).some(
    ({ real, target }) =>
      target !== "/dev/null" && name.test(/^\/(?:etc|var\/lib)\/extensions\/([^/]+)$/.exec(real)?.[1] ?? ""),
  );
}
