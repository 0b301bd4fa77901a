import { LOCAL_API } from "../../node/roles";
import { LABELS } from "../../versions";
import {
  accountSubject,
  apiVariables,
  bind,
  flagList,
  type Flags,
  grant,
  type KubernetesObject,
  rule,
  serviceAccount,
  workload,
} from "./objects";

const NAME = "cloud-controller-manager";

const RULES = [
  rule("", ["nodes"], ["get", "list", "watch", "update", "patch", "delete"]),
  rule("", ["nodes/status"], ["patch"]),
  rule("", ["events"], ["create", "patch", "update"]),
  rule("coordination.k8s.io", ["leases"], ["create", "get", "list", "watch", "update"]),
  rule("authentication.k8s.io", ["tokenreviews"], ["create"]),
  rule("authorization.k8s.io", ["subjectaccessreviews"], ["create"]),
];

/** Only the controllers for nodes run: balancers and security groups made behind Pulumi's back would block a destroy. */
export function awsCloudController(image: string, clusterId: string): KubernetesObject[] {
  const flags: Flags = {
    "cloud-provider": "aws",
    "cluster-name": clusterId,
    "configure-cloud-routes": false,
    controllers: "cloud-node-controller,cloud-node-lifecycle-controller",
    "bind-address": "127.0.0.1",
  };
  const container = {
    name: NAME,
    image,
    args: flagList(flags),
    env: apiVariables(LOCAL_API),
    resources: { requests: { cpu: "50m", memory: "64Mi" } },
    securityContext: { allowPrivilegeEscalation: false },
  };
  // A worker could give itself the first label, but not this one.
  const onControllers = { matchExpressions: [{ key: LABELS.controlPlaneRole, operator: "Exists" }] };
  return [
    serviceAccount(NAME),
    ...grant("ClusterRole", NAME, RULES, accountSubject(NAME)),
    bind("Role", NAME, "extension-apiserver-authentication-reader", accountSubject(NAME)),
    workload({
      kind: "DaemonSet",
      name: NAME,
      pod: {
        serviceAccountName: NAME,
        // The metadata service answers no pod that is a hop away.
        hostNetwork: true,
        priorityClassName: "system-cluster-critical",
        nodeSelector: { [LABELS.controller]: "true" },
        affinity: {
          nodeAffinity: { requiredDuringSchedulingIgnoredDuringExecution: { nodeSelectorTerms: [onControllers] } },
        },
        tolerations: [{ operator: "Exists" }],
        containers: [container],
      },
    }),
  ];
}
