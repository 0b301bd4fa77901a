import {
  IGNITION_VERSION,
  type IgnitionConfig,
  type IgnitionFile,
  type IgnitionUnit,
  inlineContents,
  mergeIgnition,
} from "../ignition";
import { parseSnippet } from "../ignition/snippets";
import { FOLDERS } from "../versions";
import { encode } from "./files";
import type { Snippet } from "./settings";

export interface PlannedFile {
  path: string;
  /** Octal digits. */
  mode: string;
  /** `uid:gid` */
  owner: string;
  sha512: string;
  /** Base64. A plan names no URL: the applier of 0.2.0 would miss the cluster's folder in a user's bucket. */
  content: string;
  /** One of our scripts. The applier runs from the plan's own. */
  script?: true;
  restarts: string[];
}

export function plannedFile(path: string, content: string | Buffer, restarts: string[]): PlannedFile {
  const { digest, base64 } = encode(content);
  return { path, mode: "644", owner: "0:0", sha512: digest, content: base64, restarts };
}

/** A faulty snippet has stopped the program in validation, which makes the message. */
export const parsedSnippets = (snippets: Snippet[]): IgnitionConfig[] =>
  snippets.flatMap(({ text, path }) => parseSnippet(text, path).config ?? []);

/** The users' part of a node: their SSH keys, and their snippets in order. */
export function usersConfig(sshKeys: string[], snippets: Snippet[]): IgnitionConfig {
  const base: IgnitionConfig = { ignition: { version: IGNITION_VERSION } };
  if (sshKeys.length > 0) base.passwd = { users: [{ name: "core", sshAuthorizedKeys: sshKeys }] };
  return parsedSnippets(snippets).reduce(mergeIgnition, base);
}

/** Only a whole file, with owners given by number, can be written as Ignition would have. */
function planFile(file: IgnitionFile): PlannedFile | undefined {
  const content = inlineContents(file);
  if (content === undefined || file.append?.length || file.user?.name || file.group?.name) return undefined;
  const owner = `${file.user?.id ?? 0}:${file.group?.id ?? 0}`;
  return { ...plannedFile(file.path, content, []), mode: (file.mode ?? 0o644).toString(8), owner };
}

function planUnit({ name, contents, dropins = [] }: IgnitionUnit): PlannedFile[] {
  return [
    { path: name, contents },
    ...dropins.map((dropIn) => ({ path: `${name}.d/${dropIn.name}`, contents: dropIn.contents })),
  ].flatMap((part) => (part.contents ? [plannedFile(`${FOLDERS.units}/${part.path}`, part.contents, [])] : []));
}

export interface SnippetParts {
  files: PlannedFile[];
  enabled: string[];
  /** What only Ignition can do, on a new machine. */
  firstBootOnly: unknown;
}

/** Its files restart nothing yet. */
export function splitUsersConfig(config: IgnitionConfig): SnippetParts {
  const { files = [], ...storage } = config.storage ?? {};
  const units = config.systemd?.units ?? [];
  const planned = files.map(planFile);
  return {
    files: [...planned.flatMap((file) => file ?? []), ...units.flatMap(planUnit)],
    enabled: units.filter((unit) => unit.enabled).map((unit) => unit.name),
    firstBootOnly: {
      ...config,
      storage: { ...storage, files: files.filter((_, index) => planned[index] === undefined) },
      systemd: units.filter((unit) => unit.mask || unit.enabled === false).map(({ name, mask }) => ({ name, mask })),
    },
  };
}
