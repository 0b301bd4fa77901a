import { waitFor } from "../../../lab/nodes";
import { TestCluster } from "../../boot/support/test-cluster";
import { webPod } from "../../boot/support/workloads";

export const APP = "guarded";

const selector = { matchLabels: { app: APP } };

export function budget(minAvailable: number) {
  return {
    apiVersion: "policy/v1",
    kind: "PodDisruptionBudget",
    metadata: { name: APP },
    spec: { selector, minAvailable },
  };
}

/** Two replicas on the workers, with a disruption budget that keeps one. */
export async function startGuardedApp(cluster: TestCluster): Promise<void> {
  const { containers, terminationGracePeriodSeconds } = webPod(APP, "").spec;
  const readinessProbe = { httpGet: { port: 8080 }, periodSeconds: 2, timeoutSeconds: 5 };
  const spec = { terminationGracePeriodSeconds, containers: [{ ...containers[0], readinessProbe }] };
  const template = { metadata: { labels: selector.matchLabels }, spec };
  const deployment = {
    apiVersion: "apps/v1",
    kind: "Deployment",
    metadata: { name: APP },
    spec: { replicas: 2, selector, template },
  };
  await cluster.apply(deployment, budget(1));
  await waitForGuardedApp(cluster);
}

export async function waitForGuardedApp(cluster: TestCluster): Promise<void> {
  const isWhole = async () => (await cluster.get("deployment", APP)).status.availableReplicas === 2;
  await waitFor("both replicas", { seconds: 120, intervalSeconds: 1 }, isWhole);
}

export async function guardedPods(cluster: TestCluster): Promise<string[]> {
  const { items } = await cluster.get("pods", `--selector=app=${APP}`);
  return items.map(({ metadata }) => metadata.uid).sort();
}
