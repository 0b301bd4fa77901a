import type { ClusterSpec } from "../cluster/schema";
import type { Findings } from "../problems";

export function checkControlPlane(_spec: ClusterSpec): Partial<Findings> {
  return {};
}
