import { DATA_FOLDERS, type Mounts } from "../../kubelet/mounts";
import { scriptPath } from "../../node/files";
import { selfHostedLabel } from "../../node/self-hosted-kubelet";
import type { SharedSettings } from "../../node/settings";
import { FILES } from "../../versions";
import { hostDaemonSet, type HostPath, hostPaths, type KubernetesObject } from "../objects";

const NAME = "self-hosted-kubelet";

/** As in assets/scripts/kubelet-wrapper. */
const MOUNTS: HostPath[] = [
  ...["/dev", "/run", "/tmp", "/sys/fs/cgroup", "/etc/cni/net.d", "/etc/iscsi"].map((path) => ({ path })),
  ...["/etc/kubernetes", "/etc/machine-id", "/lib/modules", FILES.caBundle].map((path) => ({ path, readOnly: true })),
  { path: "/usr/lib/os-release", at: "/etc/os-release", readOnly: true },
  { path: scriptPath("host-iscsiadm"), at: "/usr/local/sbin/iscsiadm", readOnly: true },
];

export function selfHostedKubelet(shared: SharedSettings, { folders, reads }: Mounts): KubernetesObject[] {
  const { volumes, volumeMounts } = hostPaths([
    ...MOUNTS,
    ...[...DATA_FOLDERS, ...folders].map((path) => ({ path, propagation: "HostToContainer" })),
    { path: "/var/lib/kubelet", propagation: "Bidirectional" },
    ...reads.map((path) => ({ path, readOnly: true })),
  ]);
  const container = {
    name: "kubelet",
    image: shared.images.kubelet,
    command: [scriptPath(NAME)],
    securityContext: { privileged: true, readOnlyRootFilesystem: true },
    // The default lies in /dev, which is the host's.
    terminationMessagePath: "/termination-log",
    volumeMounts,
  };
  const pod = {
    // It has the node's own certificate.
    serviceAccountName: undefined,
    automountServiceAccountToken: false,
    hostPID: true,
    nodeSelector: selfHostedLabel(shared),
    containers: [container],
    volumes,
  };
  return [hostDaemonSet({ name: NAME, pod })];
}
