import { bothKubernetesVersions, olderKubernetesVersion } from "../../lab/tools";
import { TestCluster } from "../boot/support/test-cluster";
import { badConfigs } from "./scenarios/bad-configs";
import { certificates } from "./scenarios/certificates";
import { deadController } from "./scenarios/dead-controller";
import { upgrade } from "./scenarios/upgrade";

describe("the life of three controllers and two workers", () => {
  const args = {
    kubernetesVersion: olderKubernetesVersion,
    controllers: { count: 3 },
    workerPools: { general: { count: 2, drainTimeout: "45s" } },
  };
  const cluster = new TestCluster("life", args, bothKubernetesVersions);

  describe("an upgrade under traffic", () => upgrade(cluster));
  describe("its certificates", () => certificates(cluster));
  describe("with one controller down", () => deadController(cluster));
  describe("with bad configs", () => badConfigs(cluster));
});
