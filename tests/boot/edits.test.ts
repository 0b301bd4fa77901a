import { addOns } from "./scenarios/add-ons";
import { changedFiles } from "./scenarios/changed-files";
import { localVolumes } from "./scenarios/local-volumes";
import { manifests } from "./scenarios/manifests";
import { TestCluster } from "./support/test-cluster";

describe("green means done, on one controller and one worker", () => {
  const labels = { "node-role.kubernetes.io/worker": "" };
  const cluster = new TestCluster("edits", {
    controllers: {},
    workerPools: { general: { count: 1, drainTimeout: "60s", labels } },
  });
  before("pulumi up", () => cluster.up());

  describe("a worker", () => localVolumes(cluster));
  describe("the add-ons", () => addOns(cluster));
  describe("the user's manifests", () => manifests(cluster));
  describe("a snippet", () => changedFiles(cluster));
});
