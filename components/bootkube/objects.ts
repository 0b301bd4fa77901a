// Builders for the kinds of object that several manifests share.
import type { Taint } from "../node/settings";
import { base64, fingerprint, mapValues, slug } from "../text";
import type { Flags } from "./flag-rules";

export const NAMESPACE = "kube-system";
export const CONFIG_HASH = "pulumi-lokomotive/config-hash";
const RBAC = "rbac.authorization.k8s.io";

export interface KubernetesObject {
  apiVersion: string;
  kind: string;
  metadata: { name: string; namespace?: string; labels?: Record<string, string>; annotations?: Record<string, string> };
  [field: string]: unknown;
}

/** Kubernetes expands `$(NAME)` in commands and variables, and takes `$$` for `$`. */
const literal = (text: string): string => text.split("$").join("$$");

/** A list repeats its flag. */
export function flagList(flags: Flags): string[] {
  return Object.entries(flags).flatMap(([name, values]) =>
    [values ?? []].flat().map((value) => literal(`--${name}=${value}`)),
  );
}

export function variables(values: Record<string, string>): object[] {
  return Object.entries(values).map(([name, value]) => ({ name, value: literal(value) }));
}

/** By this label node-status finds the add-ons, and bootkube those that must go. assets/scripts/add-ons.sh lists their kinds. */
export const MANAGED = { "app.kubernetes.io/managed-by": "bootkube" };

export function namespaced(apiVersion: string, kind: string, name: string, fields: object = {}): KubernetesObject {
  return { apiVersion, kind, metadata: { name, namespace: NAMESPACE, labels: MANAGED }, ...fields };
}

export function clusterWide(apiVersion: string, kind: string, name: string, fields: object): KubernetesObject {
  return { apiVersion, kind, metadata: { name, labels: MANAGED }, ...fields };
}

export function labelled(object: KubernetesObject, labels: Record<string, string>): KubernetesObject {
  return { ...object, metadata: { ...object.metadata, labels: { ...object.metadata.labels, ...labels } } };
}

/** bootkube leaves it in the cluster when it is no longer among the manifests. */
export const kept = (object: KubernetesObject): KubernetesObject =>
  labelled(object, { "pulumi-lokomotive/kept": "true" });

export function secret(name: string, data: Record<string, string>, type?: string): KubernetesObject {
  return namespaced("v1", "Secret", name, { type, data: mapValues(data, base64) });
}

export const serviceAccount = (name: string): KubernetesObject => namespaced("v1", "ServiceAccount", name);

export function configMap(name: string, data: Record<string, string>): KubernetesObject {
  return namespaced("v1", "ConfigMap", name, { data });
}

export interface Rule {
  apiGroups: string[];
  resources: string[];
  verbs: string[];
  resourceNames?: string[];
}

export const rule = (apiGroup: string, resources: string[], verbs: string[]): Rule => ({
  apiGroups: [apiGroup],
  resources,
  verbs,
});

export const accountSubject = (name: string): object => ({ kind: "ServiceAccount", name, namespace: NAMESPACE });
export const groupSubject = (name: string): object => ({ apiGroup: RBAC, kind: "Group", name });
export const userSubject = (name: string): object => ({ apiGroup: RBAC, kind: "User", name });

type RoleKind = "Role" | "ClusterRole";

function rbacObject(scope: RoleKind, kind: string, name: string, fields: object): KubernetesObject {
  return (scope === "Role" ? namespaced : clusterWide)(`${RBAC}/v1`, kind, `lokomotive:${name}`, fields);
}

/** Gives `subject` a role that exists. */
export function bind(kind: RoleKind, name: string, roleName: string, subject: object): KubernetesObject {
  return rbacObject(kind, `${kind}Binding`, name, {
    roleRef: { apiGroup: RBAC, kind, name: roleName },
    subjects: [subject],
  });
}

export const role = (kind: RoleKind, name: string, rules: Rule[]): KubernetesObject =>
  rbacObject(kind, kind, name, { rules });

/** A role of our own, and its binding. */
export function grant(kind: RoleKind, name: string, rules: Rule[], subject: object): KubernetesObject[] {
  return [role(kind, name, rules), bind(kind, name, `lokomotive:${name}`, subject)];
}

export interface Workload {
  name: string;
  /** The value of the label `k8s-app`. Default: the name. */
  app?: string;
  /** What the pods read only at their start. A change of it restarts them. */
  reads?: unknown;
  /** Over the defaults, among which is a service account of the same name. */
  pod: object;
}

function workload(
  kind: string,
  { name, app = name, reads, pod }: Workload,
  spec: object,
  podDefaults: object,
): KubernetesObject {
  const labels = { "k8s-app": app };
  const annotations = reads === undefined ? undefined : { [CONFIG_HASH]: fingerprint(reads) };
  const template = {
    metadata: { labels: { ...labels, ...MANAGED }, annotations },
    spec: { serviceAccountName: name, ...podDefaults, ...pod },
  };
  return namespaced("apps/v1", kind, name, { spec: { selector: { matchLabels: labels }, ...spec, template } });
}

/** A pod for every node, whatever its taints, that starts before there is a pod network. */
export function hostDaemonSet(daemon: Workload): KubernetesObject {
  return workload(
    "DaemonSet",
    daemon,
    { updateStrategy: { rollingUpdate: { maxUnavailable: "10%" } } },
    { hostNetwork: true, priorityClassName: "system-node-critical", tolerations: [{ operator: "Exists" }] },
  );
}

/** Its pods keep apart, and may run on controllers: workers come later, and a cluster may have none. */
export function deployment(service: Workload, replicas: number, controllerTaints: Taint[]): KubernetesObject {
  const labelSelector = { matchLabels: { "k8s-app": service.app ?? service.name } };
  // With too few nodes a pod waits for another, since nothing would move it there later.
  const apart = { topologyKey: "kubernetes.io/hostname", whenUnsatisfiable: "DoNotSchedule", minDomains: 2 };
  const spread = [apart, { topologyKey: "topology.kubernetes.io/zone", whenUnsatisfiable: "ScheduleAnyway" }].map(
    (constraint) => ({
      ...constraint,
      maxSkew: 1,
      labelSelector,
      matchLabelKeys: ["pod-template-hash"],
      nodeTaintsPolicy: "Honor",
    }),
  );
  return workload(
    "Deployment",
    service,
    { replicas, strategy: { rollingUpdate: { maxUnavailable: replicas - 1 } } },
    {
      priorityClassName: "system-cluster-critical",
      securityContext: { seccompProfile: { type: "RuntimeDefault" } },
      tolerations: controllerTaints.map(({ key, effect }) => ({ key, effect, operator: "Exists" })),
      topologySpreadConstraints: replicas > 1 ? spread : undefined,
    },
  );
}

export const CONFINED = {
  allowPrivilegeEscalation: false,
  readOnlyRootFilesystem: true,
  capabilities: { drop: ["ALL"] },
};

export interface HostPath {
  path: string;
  /** Where the container sees it. Default: the same place. */
  at?: string;
  readOnly?: boolean;
  propagation?: string;
  type?: string;
}

export function hostPaths(paths: HostPath[]): { volumes: object[]; volumeMounts: object[] } {
  const nameOf = (path: string): string => slug(path.slice(1).replace(/[./]/g, "-"), 63);
  return {
    volumes: paths.map(({ path, type }) => ({ name: nameOf(path), hostPath: { path, type } })),
    volumeMounts: paths.map(({ path, at = path, readOnly, propagation }) => ({
      name: nameOf(path),
      mountPath: at,
      readOnly,
      mountPropagation: propagation,
    })),
  };
}

export const XTABLES_LOCK: HostPath = { path: "/run/xtables.lock", type: "FileOrCreate" };

export function fieldVariable(name: string, fieldPath: string): object {
  return { name, valueFrom: { fieldRef: { fieldPath } } };
}

/** Points an in-cluster client at the API directly, for pods that start before Services work. */
export function apiVariables(endpoint: string): object[] {
  const { hostname, port } = new URL(endpoint);
  return variables({ KUBERNETES_SERVICE_HOST: hostname, KUBERNETES_SERVICE_PORT: port || "443" });
}
