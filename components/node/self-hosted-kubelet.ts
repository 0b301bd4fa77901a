import { fingerprint } from "../text";
import { LABELS } from "../versions";
import { script } from "./files";
import type { Role } from "./model";
import type { SharedSettings } from "./settings";

/** The DaemonSet runs only on workers whose host kubelet is of its image and will yield, so it never overtakes a drain. */
export const selfHostedLabel = ({ images }: SharedSettings): Record<string, string> => ({
  [LABELS.selfHostedKubelet]: `image-${fingerprint(images.kubelet)}`,
});

export function yieldingToSelfHosted(worker: Role, shared: SharedSettings): Role {
  if (!shared.selfHostedKubelet) return worker;
  return {
    ...worker,
    labels: { ...worker.labels, ...selfHostedLabel(shared) },
    files: [...worker.files, script("self-hosted-kubelet")],
    kubeletFlags: { ...worker.kubeletFlags, "lock-file": "/run/lock/kubelet.lock", "exit-on-lock-contention": "true" },
  };
}
