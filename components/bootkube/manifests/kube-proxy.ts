import type { SharedSettings } from "../../node/settings";
import { fingerprint, toYaml } from "../../text";
import { kubeconfig } from "../kubeconfig";
import {
  accountSubject,
  bind,
  configMap,
  fieldVariable,
  hostPaths,
  type KubernetesObject,
  serviceAccount,
  workload,
  XTABLES_LOCK,
} from "./objects";

const NAME = "kube-proxy";
const FOLDER = "/var/lib/kube-proxy";
const ACCOUNT = "/var/run/secrets/kubernetes.io/serviceaccount";

export function kubeProxy({ images, network }: SharedSettings, apiEndpoint: string): KubernetesObject[] {
  const data = {
    "config.yaml": toYaml({
      apiVersion: "kubeproxy.config.k8s.io/v1alpha1",
      kind: "KubeProxyConfiguration",
      mode: "iptables",
      clusterCIDR: network.podCidr,
      clientConnection: { kubeconfig: `${FOLDER}/kubeconfig` },
      ...conntrack(network.conntrackMaxPerCore),
    }),
    kubeconfig: kubeconfig({
      cluster: "local",
      server: apiEndpoint,
      authority: { "certificate-authority": `${ACCOUNT}/ca.crt` },
      user: NAME,
      credentials: { tokenFile: `${ACCOUNT}/token` },
    }),
  };
  const host = hostPaths([XTABLES_LOCK, { path: "/lib/modules", readOnly: true }]);
  const container = {
    name: NAME,
    image: images.kubeProxy,
    command: [NAME, `--config=${FOLDER}/config.yaml`, "--hostname-override=$(NODE_NAME)"],
    env: [fieldVariable("NODE_NAME", "spec.nodeName")],
    resources: { requests: { cpu: "50m", memory: "64Mi" } },
    securityContext: { privileged: true },
    volumeMounts: [{ name: "config", mountPath: FOLDER, readOnly: true }, ...host.volumeMounts],
  };
  return [
    serviceAccount(NAME),
    bind("ClusterRole", NAME, "system:node-proxier", accountSubject(NAME)),
    configMap(NAME, data),
    workload({
      kind: "DaemonSet",
      name: NAME,
      configHash: fingerprint(data),
      pod: {
        serviceAccountName: NAME,
        hostNetwork: true,
        priorityClassName: "system-node-critical",
        tolerations: [{ operator: "Exists" }],
        containers: [container],
        volumes: [{ name: "config", configMap: { name: NAME } }, ...host.volumes],
      },
    }),
  ];
}

function conntrack(maxPerCore: number | undefined): object {
  return maxPerCore === undefined ? {} : { conntrack: { maxPerCore } };
}
