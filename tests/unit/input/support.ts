import assert from "node:assert/strict";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import path from "node:path";
import { parseCluster } from "../../../components/cluster/parse";

export const LEAST = { kubernetesVersion: "1.36.2", aws: {} };
export const pool = (a) => ({ workerPools: { a } });
export const read = (args) => parseCluster("The cluster", "prod", { ...LEAST, ...args });
const listed = (error) => error.errors.map(({ propertyPath, reason }) => `${propertyPath}: ${reason}`);

export function problems(args) {
  try {
    read(args);
    return [];
  } catch (error) {
    if (!error.errors) throw error;
    return listed(error);
  }
}

/** A test for each group of `[arguments, ...problems]`. */
export function refusals(groups) {
  for (const [group, cases] of Object.entries<unknown[][]>(groups)) {
    it(`with the path, the value and the fix: ${group}`, () => {
      assert.deepEqual(
        cases.map(([args]) => problems(args)),
        cases.map(([, ...expected]) => expected),
      );
    });
  }
}

export function withFile<T>(content: string | Buffer, use: (file: string) => T): T {
  const folder = mkdtempSync(path.join(tmpdir(), "input-"));
  try {
    writeFileSync(path.join(folder, "file"), content);
    return use(path.join(folder, "file"));
  } finally {
    rmSync(folder, { recursive: true });
  }
}
