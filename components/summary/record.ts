// What an update leaves of a machine or a pool, so that the next preview can say what it changes, and why.
import { z } from "zod";
import { effectsOf, stateOf, USERS_MANIFESTS } from "../node/effects";
import type { Plan } from "../node/plan";
import type { PlannedFile } from "../node/snippet-parts";
import { settingLines } from "../node/users-files";
import { mapValues } from "../text";
import { FILES } from "../versions";

const digests = z.record(z.string(), z.string());

/** It is stored, so it may only grow. */
export const updateRecord = z.object({
  /** That of a machine's plan, or of a pool's launch template. */
  hash: z.string().optional(),
  /** Of each argument that reaches these nodes. */
  arguments: digests,
  /** Of the files with each effect. */
  effects: digests.optional(),
  /** Of each object in the user's manifests. */
  objects: digests.optional(),
  /** Of the names of the sysctls and modules that files set. */
  kernel: z.array(z.string()).optional(),
  keys: z.string().optional(),
  machine: z.string().optional(),
  instanceType: z.string().optional(),
  minSize: z.number().optional(),
  maxSize: z.number().optional(),
  isStandalone: z.boolean().optional(),
});

export type UpdateRecord = z.output<typeof updateRecord>;

/** One that cannot be understood counts as absent. */
export function readRecord(text = ""): UpdateRecord | undefined {
  try {
    return updateRecord.parse(JSON.parse(text));
  } catch {
    return undefined;
  }
}

export const REJOINS = "rejoins";

const textOf = ({ content }: PlannedFile): string => Buffer.from(content, "base64").toString();

function objectsIn(file: PlannedFile): Record<string, string> {
  const documents = textOf(file)
    .split(/^(?:---\n)?# (\{.*)\n/m)
    .slice(1);
  const entries = documents.flatMap((header, index) => {
    if (index % 2 === 1) return [];
    const { kind, namespace, name } = JSON.parse(header);
    return [[`${kind} ${namespace ? `${namespace}/` : ""}${name}`, documents[index + 1]]];
  });
  return Object.fromEntries(entries);
}

/** @param digest Salted, or it would confirm a guess at a secret. */
export function recordOfPlan(
  { hash, files, enabled }: Plan,
  digest: (text: string) => string,
): Omit<UpdateRecord, "arguments"> {
  const states: Record<string, string> = {};
  for (const file of files) {
    const effects = [...effectsOf(file), ...(file.path === FILES.etcdRejoinEnv ? [[REJOINS]] : [])];
    for (const [effect, unit] of effects) {
      const name = unit ? `restarts ${unit}` : effect;
      states[name] = `${states[name] ?? enabled.includes(unit!)} ${file.path} ${stateOf(file)}`;
    }
  }
  const manifests = files.find(({ path }) => path === USERS_MANIFESTS);
  // The rule of assets/scripts/plan-reboot.sh.
  const kernel = files
    .filter(({ path }) => /^\/etc\/(sysctl|(sysctl|modules-load)\.d\/[^/]+)\.conf$/.test(path))
    .flatMap((file) => settingLines(textOf(file)).map((line) => digest(line.replace(/^-/, "").split(/[\s=]/)[0])));
  return {
    hash,
    effects: mapValues(states, digest),
    objects: manifests && mapValues(objectsIn(manifests), digest),
    kernel: [...new Set(kernel)],
  };
}
