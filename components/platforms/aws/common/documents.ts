// The documents that AWS nodes fetch.
import { toIgnition } from "../../../node/config";
import type { EtcdOrders } from "../../../node/etcd-member";
import { askingForRoles } from "../../../node/kubelet";
import { buildNode } from "../../../node/model";
import { machineId, toPlan } from "../../../node/plan";
import { controllerRole, withWorkerRole, type WorkerJoin, workerRole } from "../../../node/roles";
import type { NodeSettings, SharedSettings } from "../../../node/settings";
import { stableJson } from "../../../text";
import { awsController, type AwsFacts, awsKeeper, awsWorker, etcdVolume, scriptsIn } from "./facts";

interface AwsNode {
  facts: AwsFacts;
  shared: SharedSettings;
  settings: NodeSettings;
}

export interface AwsControllerNode extends AwsNode {
  name: string;
  machine: string;
  assets: Record<string, string>;
  addresses: Record<string, string>;
  volumeId: string;
  firstVolumeId: string;
  joins?: boolean;
  checksPeers: boolean;
  orders?: EtcdOrders;
  backupBucket?: string;
  sendsMetrics?: boolean;
}

export function renderController(controller: AwsControllerNode): { config: string; plan: string; hash: string } {
  const { facts, shared, settings, name, machine, addresses, orders } = controller;
  const keeper = awsKeeper(name, controller.backupBucket, orders?.restoreFrom);
  const volume = etcdVolume(name, controller.volumeId, controller.firstVolumeId);
  const joins = controller.joins && controller.volumeId === controller.firstVolumeId;
  const role = controllerRole(
    shared,
    settings,
    { name, addresses, clusterToken: facts.clusterId, orders, keeper, joins, ...volume },
    controller.assets,
  );
  const node = buildNode(shared, settings, role, awsController(facts, name, machine, controller.sendsMetrics));
  const plan = toPlan(controller.checksPeers ? node : { ...node, peers: [] }, machine);
  return { config: toIgnition(node, plan, scriptsIn(facts.bucket)), plan: stableJson(plan), hash: plan.hash };
}

export interface AwsWorkerNode extends AwsNode {
  join: WorkerJoin;
  group: string;
  roleId: string;
  /** What the group decides. It is hashed into the config, so that a change of it is a new launch template version. */
  hardware: unknown;
}

export function renderWorker({ facts, shared, settings, join, group, roleId, hardware }: AwsWorkerNode): string {
  const labelled = { ...settings, labels: askingForRoles(withWorkerRole(settings.labels)) };
  const node = buildNode(shared, labelled, workerRole(shared, join), awsWorker(facts, join.pool, group, roleId));
  return toIgnition(node, toPlan(node, machineId(node.users, hardware)), scriptsIn(facts.bucket));
}
