// What is wrong among the user's manifests, or between them and the add-ons.
import { isDeepStrictEqual } from "node:util";
import { type Problem, when } from "../input/problems";
import { valueAt } from "../input/shape";
import { type KubernetesObject, MANAGED } from "./objects";
import { identityOf, nameOf, type UsersObject } from "./users-objects";

/** Their names must fit in one ConfigMap, twice over during a change. */
const MOST_OBJECTS = 3000;

/** By a part of an add-on's name: the argument that changes it. */
const ARGUMENTS: [RegExp, string][] = [
  [/coredns|kube-dns/, "Change DNS with `coreDns`"],
  [/kube-proxy|node-proxier/, "Use `kubeProxy.extraArgs`"],
  [/flannel/, 'Use `network`, or create the cluster with `network.cni: "none"`'],
  [/metrics/, "Set `metricsServer` to false, to run your own"],
  [/ebs|^StorageClass/, "Choose another name, or set `aws.ebsCsiDriver` to false"],
  [/kubelet-config/, "Use `kubelet.config`"],
];

const coreObject = (kind: string, name: string, namespace?: string): KubernetesObject => ({
  apiVersion: "v1",
  kind,
  metadata: { name, namespace },
});

/** The add-ons, the built-in roles that they are bound to, and what is made beside them. */
function ownIdentities(addOns: KubernetesObject[]): Set<string> {
  const roles = addOns.flatMap(({ apiVersion, roleRef, metadata: { namespace } }) => {
    const { kind, name } = (roleRef ?? {}) as Partial<Record<string, string>>;
    return kind && name ? { apiVersion, kind, metadata: { name, namespace } } : [];
  });
  const others = [coreObject("ConfigMap", "lokomotive-manifests", "kube-system"), coreObject("Service", "kubernetes")];
  return new Set([...addOns, ...roles, ...others].map(identityOf));
}

function clash(object: KubernetesObject, own: Set<string>): string | false {
  const { name, labels = {} } = object.metadata;
  if (own.has(identityOf(object)) || name.startsWith("lokomotive:")) {
    const advice = ARGUMENTS.find(([part]) => part.test(nameOf(object)))?.[1] ?? "Remove it, or choose another name";
    return `belongs to the cluster, and would replace its own. ${advice}`;
  }
  const [[label, value]] = Object.entries(MANAGED);
  if (labels?.[label] === value)
    return `has the label ${label}: ${value}, by which it would be deleted as a former add-on. Remove the label`;
  const level = labels?.["pod-security.kubernetes.io/enforce"] ?? "privileged";
  if (nameOf(object) === "Namespace kube-system" && level !== "privileged") {
    return `would enforce ${level}, which the add-ons do not meet. Remove that label`;
  }
  const policy = object.kind === "Job" && valueAt(object, ["spec", "template", "spec", "restartPolicy"]);
  return (
    object.apiVersion === "batch/v1" &&
    policy !== false &&
    !["Never", "OnFailure"].includes(String(policy)) &&
    "needs the restartPolicy Never or OnFailure"
  );
}

export function checkUsersObjects(objects: UsersObject[], addOns: KubernetesObject[]): Problem[] {
  if (objects.length > MOST_OBJECTS) {
    return when(true, "extraManifests", `come to ${objects.length} objects. Give at most ${MOST_OBJECTS}`);
  }
  const [own, firsts] = [ownIdentities(addOns), new Map<string, UsersObject>()];
  return objects.flatMap((one) => {
    const first = firsts.get(identityOf(one.object)) ?? one;
    firsts.set(identityOf(one.object), first);
    const repeat =
      !isDeepStrictEqual(first.object, one.object) &&
      `is also in ${first.from}, and one would erase the other. Merge the two`;
    const fault = clash(one.object, own) || repeat;
    return when(fault, one.from, `${nameOf(one.object)} ${fault}`);
  });
}
