import { TestCluster } from "../boot/support/test-cluster";
import { handsOverAndBack } from "./scenarios/self-hosted-kubelet";

describe("the self-hosted kubelet on an AWS worker", () => {
  const args = { selfHostedKubelet: true, workerPools: { general: { count: 1 } } };
  const cluster = new TestCluster("self-hosted-kubelet", args);
  before("pulumi up", () => cluster.up());

  handsOverAndBack(cluster, () => cluster.workers[0]);
});
