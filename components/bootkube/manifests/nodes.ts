import { kubeletConfiguration } from "../../node/kubelet";
import type { SharedSettings } from "../../node/settings";
import { base64, mapValues, toYaml } from "../../text";
import { minorOf } from "../../versions";
import { bind, configMap, grant, groupSubject, type KubernetesObject, namespaced, rule, userSubject } from "./objects";

const BOOTSTRAPPERS = groupSubject("system:bootstrappers");
const NODES = groupSubject("system:nodes");
const APPROVAL = "system:certificates.k8s.io:certificatesigningrequests";

/** What lets a kubelet join, renew its certificate and drain its node, and the API server reach it. */
export function nodeAccess(token: string): KubernetesObject[] {
  const [id, secret] = token.split(".");
  // No expiry: a group may launch a worker at any time.
  const data = { "token-id": id, "token-secret": secret, "usage-bootstrap-authentication": "true" };
  return [
    bind("ClusterRole", "node-bootstrapper", "system:node-bootstrapper", BOOTSTRAPPERS),
    bind("ClusterRole", "approve-new-nodes", `${APPROVAL}:nodeclient`, BOOTSTRAPPERS),
    bind("ClusterRole", "approve-node-renewals", `${APPROVAL}:selfnodeclient`, NODES),
    bind("ClusterRole", "kubelet-client", "system:kubelet-api-admin", userSubject("kube-apiserver-kubelet-client")),
    // `kubectl drain` looks up each pod's DaemonSet. A node may already evict its own pods.
    ...grant("ClusterRole", "node-drain", [rule("apps", ["daemonsets"], ["get"])], NODES),
    namespaced("v1", "Secret", `bootstrap-token-${id}`, {
      type: "bootstrap.kubernetes.io/token",
      data: mapValues(data, base64),
    }),
  ];
}

/** The cluster-wide kubelet configuration, for tools that look for it. Nodes read their own file. */
export function kubeletConfigMap(shared: SharedSettings, overrides: Record<string, unknown>): KubernetesObject[] {
  const name = `kubelet-config-1.${minorOf(shared.kubernetesVersion)}`;
  return [
    configMap(name, { kubelet: toYaml(kubeletConfiguration(shared.network, overrides)) }),
    ...grant("Role", name, [{ ...rule("", ["configmaps"], ["get"]), resourceNames: [name] }], NODES),
  ];
}
