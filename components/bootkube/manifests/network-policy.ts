// It follows install.yaml of kubernetes-sigs/kube-network-policies v1.1.1.
import type { SharedSettings } from "../../node/settings";
import {
  accountSubject,
  apiVariables,
  fieldVariable,
  flagList,
  grant,
  hostDaemonSet,
  hostPaths,
  type KubernetesObject,
  rule,
  serviceAccount,
} from "../objects";

const NAME = "kube-network-policies";

export function networkPolicy({ images }: SharedSettings, apiEndpoint: string): KubernetesObject[] {
  const { volumes, volumeMounts } = hostPaths([
    { path: "/var/run/nri" },
    { path: "/var/run/netns", propagation: "HostToContainer" },
  ]);
  // Upstream lets packets through after a crash, and serves its metrics on every address.
  const flags = { v: 2, "nfqueue-id": 98, "fail-open": false, "metrics-bind-address": "127.0.0.1:9080" };
  const container = {
    name: NAME,
    image: images.networkPolicy,
    args: ["/bin/netpol", "--hostname-override=$(MY_NODE_NAME)", ...flagList(flags)],
    env: [fieldVariable("MY_NODE_NAME", "spec.nodeName"), ...apiVariables(apiEndpoint)],
    resources: { requests: { cpu: "100m", memory: "50Mi" } },
    securityContext: { privileged: true, capabilities: { add: ["NET_ADMIN"] } },
    volumeMounts,
  };
  const rules = [
    rule("", ["pods", "namespaces"], ["list", "watch"]),
    rule("networking.k8s.io", ["networkpolicies"], ["list", "watch"]),
  ];
  return [
    serviceAccount(NAME),
    ...grant("ClusterRole", NAME, rules, accountSubject(NAME)),
    hostDaemonSet({ name: NAME, pod: { containers: [container], volumes } }),
  ];
}
