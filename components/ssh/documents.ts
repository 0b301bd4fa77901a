// A node off AWS comes in two parts: a first boot that anybody may read, and a plan that is delivered over SSH.
import { toIgnition } from "../node/config";
import { plainFile, script, undisturbedUnit } from "../node/files";
import { buildNode, type NodeModel, type NodePart, type Role } from "../node/model";
import { type ScriptLocator, toPlan } from "../node/plan";
import { controllerRole, type WorkerJoin, workerRole } from "../node/roles";
import type { NodeSettings, SharedSettings } from "../node/settings";
import { envFile, stableJson } from "../text";
import { FILES, FOLDERS } from "../versions";

/** Made by a command that runs only when the cluster is created. A reinstalled machine never has it. */
export const MAY_BOOTSTRAP_FILE = `${FOLDERS.etcdVolume}/may-bootstrap`;

export interface SshNode {
  nodeName: string;
  shared: SharedSettings;
  settings: NodeSettings;
  /** Changes with what only a first boot can do. */
  machineId: string;
  /** What its platform adds. */
  part: NodePart;
  /** Unset for a controller. */
  worker?: Pick<WorkerJoin, "pool" | "drainTimeoutSeconds">;
}

/** What is secret, or known only once the machines exist. */
export interface Delivery {
  /** The machine's key among the controllers. */
  name: string;
  facts: { NODE_IP: string; PROVIDER_ID?: string; KUBELET_ADDRESS?: string };
  clusterId: string;
  addresses: Record<string, string>;
  assets: Record<string, string>;
  access: Pick<WorkerJoin, "apiEndpoint" | "caCertificate" | "bootstrapToken">;
  checksPeers: boolean;
}

const NOTHING_YET: Delivery = {
  name: "",
  facts: { NODE_IP: "" },
  clusterId: "",
  addresses: {},
  assets: {},
  access: { apiEndpoint: "", caCertificate: "", bootstrapToken: "" },
  checksPeers: false,
};
const DELIVERED = [FILES.etcdEnv, FILES.etcdWrapperEnv, FILES.caCertificate, FILES.bootstrapKubeconfig, FILES.facts];

export function roleOf({ shared, settings, worker }: SshNode, delivery: Delivery = NOTHING_YET): Role {
  if (worker) return workerRole(shared, { ...worker, ...delivery.access });
  const { name, addresses, clusterId: clusterToken } = delivery;
  const member = { name, addresses, clusterToken, mayBootstrapCommand: `test -e ${MAY_BOOTSTRAP_FILE}` };
  return controllerRole(shared, settings, member, delivery.assets);
}

export function sshNodeModel(node: SshNode, delivery: Delivery): NodeModel {
  const { part } = node;
  const scripts = [
    "wait-for-delivery",
    "receive-plan",
    "apply-plan",
    "await-node",
    ...(node.worker ? [] : ["remove-node"]),
  ];
  const model = buildNode(node.shared, node.settings, roleOf(node, delivery), {
    ...part,
    environment: { NODE_FACTS_COMMAND: `cat ${FILES.facts}`, ...part.environment },
    files: [...scripts.map((name) => script(name)), ...part.files],
    units: [undisturbedUnit("wait-for-delivery.service"), ...part.units],
  });
  // Last, because the waiting units start when it appears.
  const facts = plainFile(FILES.facts, envFile({ NODE_NAME: node.nodeName, ...delivery.facts }));
  return { ...model, files: [...model.files, facts], peers: delivery.checksPeers ? model.peers : [] };
}

/** No secret can be in it, as none is passed in. `node` must hold only the snippets that may be served. */
export function firstBootConfig(node: SshNode, locate?: ScriptLocator): string {
  // A mirror's URL may hold a password.
  const model = sshNodeModel(
    { ...node, settings: { ...node.settings, cniPlugins: { url: "", sha256: "" } } },
    NOTHING_YET,
  );
  const served = { ...model, files: model.files.filter(({ path }) => !DELIVERED.includes(path)) };
  return toIgnition(served, toPlan(served, node.machineId), locate);
}

export function deliveredPlan(node: SshNode, delivery: Delivery): { plan: string; hash: string } {
  const plan = toPlan(sshNodeModel(node, delivery), node.machineId);
  return { plan: stableJson(plan), hash: plan.hash };
}
