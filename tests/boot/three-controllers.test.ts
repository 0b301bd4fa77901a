import { controllerEdits } from "./scenarios/controller-edits";
import { outages } from "./scenarios/outages";
import { afterEtcdSnippet, startOrder } from "./scenarios/start-order";
import { TestCluster } from "./support/test-cluster";

describe("three controllers and two workers", () => {
  const cluster = new TestCluster("three-controllers", {
    controllers: { count: 3, snippets: [afterEtcdSnippet] },
    workerPools: { general: { count: 2 } },
  });

  describe("started in the worst order", () => startOrder(cluster));
  describe("when controllers change", () => controllerEdits(cluster));
  describe("in an outage", () => outages(cluster));
});
