import type { ClusterSpec } from "../cluster/schema";
import type { Findings } from "../problems";

export function checkEtcd(_spec: ClusterSpec): Partial<Findings> {
  return {};
}
