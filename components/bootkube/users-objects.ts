// The objects of the user's manifests, as they are applied.
import { type Fields, isPlainObject, valueAt, words } from "../input/shape";
import type { ManifestText } from "../spec/resolve";
import { toYaml } from "../text";
import { parseManifests } from "./extra-manifests";
import type { KubernetesObject } from "./objects";

export interface UsersObject {
  /** The argument that holds it. */
  from: string;
  object: KubernetesObject;
}

const CLUSTER_WIDE =
  words(`APIService CertificateSigningRequest ClusterRole ClusterRoleBinding ClusterTrustBundle CSIDriver
  CSINode CustomResourceDefinition DeviceClass FlowSchema IngressClass IPAddress MutatingAdmissionPolicy
  MutatingAdmissionPolicyBinding MutatingWebhookConfiguration Namespace Node PersistentVolume PriorityClass
  PriorityLevelConfiguration ResourceSlice RuntimeClass ServiceCIDR StorageClass ValidatingAdmissionPolicy
  ValidatingAdmissionPolicyBinding ValidatingWebhookConfiguration VolumeAttachment VolumeAttributesClass`);

const groupOf = ({ apiVersion }: KubernetesObject): string => apiVersion.split("/").at(-2) ?? "";
const isBuiltIn = (object: KubernetesObject): boolean => /^[a-z]*$|\.k8s\.io$/.test(groupOf(object));
const isClusterWide = (object: KubernetesObject): boolean => isBuiltIn(object) && CLUSTER_WIDE.includes(object.kind);

/** Such as `ConfigMap kube-system/coredns`. A custom kind has its group, and a namespace only if it was given one. */
export function nameOf(object: KubernetesObject): string {
  const { kind, metadata } = object;
  const namespace = isClusterWide(object)
    ? undefined
    : metadata.namespace || (isBuiltIn(object) ? "default" : undefined);
  return `${kind}${isBuiltIn(object) ? "" : `.${groupOf(object)}`} ${namespace ? `${namespace}/` : ""}${metadata.name}`;
}

/** The same for two that are one object in the cluster. */
export const identityOf = (object: KubernetesObject): string =>
  `${groupOf(object)} ${nameOf(object).replace(" default/", " ")}`;

function without(value: unknown, [key, ...rest]: string[]): unknown {
  if (!isPlainObject(value) || !(key in value)) return value;
  const { [key]: part, ...others } = value;
  return rest.length === 0 ? others : { ...others, [key]: without(part, rest) };
}

const under = (path: string, keys: string): string[][] => words(keys).map((key) => [...path.split("."), key]);
const JOB_LABELS = "controller-uid batch.kubernetes.io/controller-uid job-name batch.kubernetes.io/job-name";

/** What the API server writes. */
const SERVERS_FIELDS = [
  ["status"],
  ...under(
    "metadata",
    "uid resourceVersion generation creationTimestamp deletionTimestamp deletionGracePeriodSeconds managedFields selfLink",
  ),
  ...under(
    "metadata.annotations",
    "kubectl.kubernetes.io/last-applied-configuration deployment.kubernetes.io/revision deprecated.daemonset.template.generation",
  ),
];

/** What ties the output of `kubectl get` to the cluster that it came from. With its owner gone, it would be deleted. */
function tiesOf({ kind, spec }: KubernetesObject): string[][] {
  const ofKind: Record<string, string[][] | false> = {
    Service: valueAt(spec, ["clusterIP"]) !== "None" && under("spec", "clusterIP clusterIPs"),
    Job: !valueAt(spec, ["manualSelector"]) && [
      ["spec", "selector"],
      ...under("spec.template.metadata.labels", JOB_LABELS),
      ...under("metadata.labels", JOB_LABELS),
    ],
    Pod: under("spec", "nodeName"),
    PersistentVolume: under("spec.claimRef", "uid resourceVersion"),
    PersistentVolumeClaim: under(
      "metadata.annotations",
      "pv.kubernetes.io/bind-completed pv.kubernetes.io/bound-by-controller",
    ),
    Secret: under("metadata.annotations", "kubernetes.io/service-account.uid"),
  };
  return [...under("metadata", "ownerReferences"), ...((Object.hasOwn(ofKind, kind) && ofKind[kind]) || [])];
}

function cleaned(given: Fields, namespace: string | undefined): KubernetesObject {
  const isExported = valueAt(given, ["metadata", "uid"]) ?? valueAt(given, ["metadata", "resourceVersion"]);
  const paths = [...SERVERS_FIELDS, ...(isExported ? tiesOf(given as KubernetesObject) : [])];
  const object = paths.reduce(without, given) as KubernetesObject;
  const own = isClusterWide(object) ? undefined : object.metadata.namespace || namespace;
  return { ...object, metadata: { ...object.metadata, namespace: own } };
}

/** As the user gave them, and a Namespace for each key of `namespacedManifests` that they lack. */
export function usersObjects(texts: ManifestText[]): UsersObject[] {
  const given = texts.flatMap(({ path: from, text, namespace }) =>
    parseManifests(text, from).objects.map((object) => ({ from, object: cleaned(object, namespace) })),
  );
  const named = new Set([
    "default",
    "kube-system",
    ...given.filter(({ object }) => object.kind === "Namespace").map(({ object }) => object.metadata.name),
  ]);
  const namespaces = texts.flatMap(({ path: from, namespace: name }) => {
    if (name === undefined || named.has(name)) return [];
    named.add(name);
    return { from, object: { apiVersion: "v1", kind: "Namespace", metadata: { name } } };
  });
  return [...namespaces, ...given];
}

/** What others need comes first. Otherwise they keep their order, so that a webhook sees the objects after it. */
const rankOf = ({ object }: UsersObject): number => -["CustomResourceDefinition", "Namespace"].indexOf(object.kind);

/** The API server records no manager for an object with only a name, and only what we manage is ever deleted. */
function marked(object: KubernetesObject): KubernetesObject {
  const annotations = { ...object.metadata.annotations, "pulumi-lokomotive/managed": "true" };
  return { ...object, metadata: { ...object.metadata, annotations } };
}

/** For assets/scripts/apply-manifests, which learns what each document is from the comment above it. */
export function usersManifests(texts: ManifestText[]): string {
  const objects = [...new Map(usersObjects(texts).map((one) => [identityOf(one.object), one])).values()];
  return objects
    .sort((a, b) => rankOf(a) - rankOf(b))
    .map(({ from, object }) => {
      const {
        kind,
        apiVersion,
        metadata: { name, namespace },
      } = object;
      const header = JSON.stringify({
        from,
        group: groupOf(object),
        version: apiVersion.split("/").at(-1),
        kind,
        namespace,
        name,
      });
      return `# ${header}\n${toYaml(marked(object))}`;
    })
    .join("---\n");
}
