import { dnsServiceAddress } from "../../addresses";
import type { SharedSettings, Taint } from "../../node/settings";
import type { CoreDns } from "../../spec/schema/control-plane";
import { corefile } from "../corefile";
import {
  accountSubject,
  configMap,
  CONFINED,
  deployment,
  grant,
  type KubernetesObject,
  labelled,
  namespaced,
  rule,
  serviceAccount,
} from "../objects";

const NAME = "coredns";
/** The name by which tools and network policies know the cluster's DNS. */
const APP = "kube-dns";

export function coreDns(
  { images, network }: SharedSettings,
  settings: CoreDns,
  controllerTaints: Taint[],
): KubernetesObject[] {
  const ports = [
    { name: "dns", port: 53, protocol: "UDP" },
    { name: "dns-tcp", port: 53, protocol: "TCP" },
    { name: "metrics", port: 9153, protocol: "TCP" },
  ];
  const selector = { "k8s-app": APP };
  const container = {
    name: NAME,
    image: images.coreDns,
    args: ["-conf", "/etc/coredns/Corefile"],
    ports: ports.map(({ port, ...rest }) => ({ ...rest, containerPort: port })),
    resources: { requests: { cpu: "100m", memory: "70Mi" }, limits: { memory: "256Mi" } },
    securityContext: { ...CONFINED, capabilities: { drop: ["ALL"], add: ["NET_BIND_SERVICE"] } },
    livenessProbe: { httpGet: { path: "/health", port: 8080 }, initialDelaySeconds: 60, failureThreshold: 5 },
    readinessProbe: { httpGet: { path: "/ready", port: 8181 }, periodSeconds: 2 },
    terminationMessagePolicy: "FallbackToLogsOnError",
    volumeMounts: [{ name: "config", mountPath: "/etc/coredns", readOnly: true }],
  };
  const rules = [
    rule("", ["endpoints", "services", "pods", "namespaces"], ["list", "watch"]),
    rule("discovery.k8s.io", ["endpointslices"], ["list", "watch"]),
  ];
  const pod = {
    dnsPolicy: "Default",
    containers: [container],
    volumes: [{ name: "config", configMap: { name: NAME } }],
  };
  const service = namespaced("v1", "Service", APP, {
    spec: { clusterIP: dnsServiceAddress(network.serviceCidr), selector, ports },
  });
  const data = { Corefile: corefile(network.clusterDomain, settings) };
  const budget = { minAvailable: 1, unhealthyPodEvictionPolicy: "AlwaysAllow", selector: { matchLabels: selector } };
  return [
    serviceAccount(NAME),
    ...grant("ClusterRole", NAME, rules, accountSubject(NAME)),
    configMap(NAME, data),
    labelled(service, selector),
    // A reload would only log a Corefile that it cannot read. A new pod fails, and so does the update.
    deployment({ name: NAME, app: APP, reads: data, pod }, settings.replicas, controllerTaints),
    ...(settings.replicas > 1 ? [namespaced("policy/v1", "PodDisruptionBudget", NAME, { spec: budget })] : []),
  ];
}
