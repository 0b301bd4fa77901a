// A node off AWS comes in two parts: a first boot that anybody may read, and a plan that is delivered over SSH.
import { toIgnition, type ScriptLocator } from "../../node/config";
import type { EtcdMember, EtcdOrders } from "../../node/etcd-member";
import { type NodePart, plainFile, script, undisturbedUnit, unit } from "../../node/files";
import { buildNode, type NodeModel, type Role } from "../../node/model";
import { applierPart, toPlan } from "../../node/plan";
import { controllerRole, type WorkerJoin, workerRole } from "../../node/roles";
import type { NodeSettings, SharedSettings } from "../../node/settings";
import { envFile, fingerprint, stableJson } from "../../text";
import { FILES, FOLDERS } from "../../versions";
import { type Firewall, firewallPart } from "./firewall";
import { authorizedKeys } from "./login";

/** Made only until the cluster has first formed. A machine that is reinstalled after that never has it. */
export const MAY_BOOTSTRAP_FILE = `${FOLDERS.etcdVolume}/may-bootstrap`;

export interface SshNode {
  nodeName: string;
  shared: SharedSettings;
  settings: NodeSettings;
  /** Changes with what only a first boot can do. */
  installation: string;
  reinstall: number;
  firewall?: Firewall;
  sshPort?: number;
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
  access: Pick<WorkerJoin, "apiEndpoint" | "caCertificate" | "certificate" | "lastRestore" | "roots">;
  joins?: boolean;
  orders?: EtcdOrders;
  checksPeers: boolean;
  apiClients: string[];
}

const NOTHING_YET: Delivery = {
  name: "",
  facts: { NODE_IP: "" },
  clusterId: "",
  addresses: {},
  assets: {},
  access: { apiEndpoint: "", caCertificate: "", certificate: { certificate: "", privateKey: "" } },
  checksPeers: false,
  apiClients: [],
};
const DELIVERED = [
  FILES.etcdEnv,
  FILES.etcdWrapperEnv,
  FILES.caCertificate,
  FILES.joinCertificate,
  FILES.bootstrapKubeconfig,
  FILES.facts,
];
/** Each after those that it calls, as a plan is written in this order. */
const SCRIPTS = [
  "wait-for-delivery",
  "close-connection",
  "await-node",
  "receive-plan",
  "finish-delivery",
  "os-common.sh",
  "confirm-os",
  "update-os",
];
const UNITS = ["wait-for-delivery.service", "confirm-os.service"];

export function memberOf(known: Partial<Delivery>): EtcdMember {
  const { name, addresses, clusterId: clusterToken, orders, joins } = { ...NOTHING_YET, ...known };
  return { name, addresses, clusterToken, orders, joins, mayBootstrapCommand: `test -e ${MAY_BOOTSTRAP_FILE}` };
}

export function roleOf({ shared, settings, worker }: SshNode, delivery: Delivery = NOTHING_YET): Role {
  if (worker) return workerRole(shared, { ...worker, ...delivery.access });
  return controllerRole(shared, settings, memberOf(delivery), delivery.assets);
}

function sshNodeModel(node: SshNode, delivery: Delivery): NodeModel {
  const { part, worker, shared, sshPort } = node;
  const applier = applierPart(!worker);
  const place = { isController: !worker, podCidr: shared.network.podCidr, sshPort, apiClients: delivery.apiClients };
  const firewall = firewallPart(node.firewall, place);
  const model = buildNode(shared, node.settings, roleOf(node, delivery), {
    ...part,
    environment: { NODE_FACTS_COMMAND: `cat ${FILES.facts}`, ...part.environment },
    files: [
      ...applier.files,
      ...[...SCRIPTS, ...(worker ? ["drain-node"] : ["remove-node", "list-workers"])].map((name) => script(name)),
      ...(worker ? ["removal.sh", "leave-when-removed"].map((name) => script(name, "leave-when-removed.service")) : []),
      plainFile(FILES.installation, envFile({ INSTALLATION: node.installation, REINSTALL: node.reinstall })),
      ...(sshPort ? [plainFile(FILES.sshPortDropIn, `[Socket]\nListenStream=\nListenStream=${sshPort}\n`)] : []),
      ...firewall.files,
      ...part.files,
    ],
    units: [
      ...applier.units,
      ...UNITS.map(undisturbedUnit),
      ...(worker ? [unit("leave-when-removed.service")] : []),
      ...firewall.units,
      ...part.units,
    ],
  });
  // Last, because the waiting units start when it appears.
  const facts = plainFile(
    FILES.facts,
    envFile({ NODE_NAME: node.nodeName, CLUSTER_ID: delivery.clusterId, ...delivery.facts }),
  );
  return { ...model, files: [...model.files, facts], peers: delivery.checksPeers ? model.peers : [] };
}

/** No secret can be in it, as none is passed in. `node` must hold only what may be served. */
export function firstBootConfig(node: SshNode, locate?: ScriptLocator): string {
  const model = sshNodeModel(node, NOTHING_YET);
  const served = { ...model, files: model.files.filter(({ path }) => !DELIVERED.includes(path)) };
  return toIgnition(served, toPlan(served, node.installation), locate);
}

/** What assets/scripts/receive-plan takes: a plan for the applier, and what it sees to itself. */
export function deliveredPlan(
  node: SshNode,
  delivery: Delivery,
): Record<"plan" | "configHash" | "hash" | "keys", string> {
  const { installation, firewall } = node;
  const model = sshNodeModel(node, delivery);
  // The plan's own hash leaves the keys out, so that a new key disturbs nothing.
  const plan = toPlan(model, installation);
  const sshKeys = authorizedKeys(model.users);
  const sshSources = firewall && [...firewall.privateCidrs, ...firewall.sshAllowedCidrs];
  return {
    plan: stableJson({ ...plan, clusterId: delivery.clusterId, installation, sshKeys, sshSources }),
    configHash: plan.hash,
    hash: fingerprint([plan.hash, sshKeys]),
    keys: fingerprint(sshKeys),
  };
}
