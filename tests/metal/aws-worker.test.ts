import { TestCluster } from "../boot/support/test-cluster";
import { handsOverAndBack } from "./scenarios/self-hosted-kubelet";

describe("the self-hosted kubelet on an AWS worker", () => {
  const args = { selfHostedKubelet: true, workerPools: { general: { count: 1 } } };
  const cluster = new TestCluster("self-hosted-kubelet", args);
  before("pulumi up", () => cluster.up());

  describe("beside one controller", () =>
    handsOverAndBack(
      cluster,
      () => cluster.workers[0],
      () => cluster.controller(0),
    ));
});
