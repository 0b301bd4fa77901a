// Builders for the kinds of object that several manifests share.

export const NAMESPACE = "kube-system";
export const CONFIG_HASH = "pulumi-lokomotive/config-hash";
const RBAC = "rbac.authorization.k8s.io";

export interface KubernetesObject {
  apiVersion: string;
  kind: string;
  metadata: { name: string; namespace?: string; labels?: Record<string, string> };
  [field: string]: unknown;
}

export type Flags = Record<string, string | number | boolean>;

export function flagList(flags: Flags): string[] {
  return Object.entries(flags).map(([name, value]) => `--${name}=${value}`);
}

/** node-status finds the add-ons by this label. */
const MANAGED = { "app.kubernetes.io/managed-by": "bootkube" };

export function namespaced(apiVersion: string, kind: string, name: string, fields: object = {}): KubernetesObject {
  return { apiVersion, kind, metadata: { name, namespace: NAMESPACE, labels: MANAGED }, ...fields };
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
  const object = namespaced(`${RBAC}/v1`, kind, `lokomotive:${name}`, fields);
  return scope === "Role" ? object : { ...object, metadata: { name: object.metadata.name, labels: MANAGED } };
}

/** Gives `subject` a role that exists. */
export function bind(kind: RoleKind, name: string, role: string, subject: object): KubernetesObject {
  return rbacObject(kind, `${kind}Binding`, name, {
    roleRef: { apiGroup: RBAC, kind, name: role },
    subjects: [subject],
  });
}

/** A role of our own, and its binding. */
export function grant(kind: RoleKind, name: string, rules: Rule[], subject: object): KubernetesObject[] {
  return [rbacObject(kind, kind, name, { rules }), bind(kind, name, `lokomotive:${name}`, subject)];
}

export interface Workload {
  kind: "DaemonSet" | "Deployment";
  name: string;
  /** The value of the label `k8s-app`. Default: the name. */
  app?: string;
  /** A change of this restarts the pods. */
  configHash?: string;
  spec?: object;
  pod: object;
}

export function workload({ kind, name, app = name, configHash, spec, pod }: Workload): KubernetesObject {
  const labels = { "k8s-app": app };
  const annotations = configHash === undefined ? undefined : { [CONFIG_HASH]: configHash };
  return namespaced("apps/v1", kind, name, {
    spec: {
      selector: { matchLabels: labels },
      ...(kind === "DaemonSet" && { updateStrategy: { rollingUpdate: { maxUnavailable: "10%" } } }),
      ...spec,
      template: { metadata: { labels: { ...labels, ...MANAGED }, annotations }, spec: pod },
    },
  });
}

export interface HostPath {
  path: string;
  /** Where the container sees it. Default: the same place. */
  at?: string;
  readOnly?: boolean;
  propagation?: string;
  type?: string;
}

export function hostPaths(paths: HostPath[]): { volumes: object[]; volumeMounts: object[] } {
  const nameOf = (path: string): string => path.slice(1).replace(/[^a-z0-9]+/g, "-");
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
  return [
    { name: "KUBERNETES_SERVICE_HOST", value: hostname },
    { name: "KUBERNETES_SERVICE_PORT", value: port || "443" },
  ];
}
