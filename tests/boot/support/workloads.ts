import assert from "node:assert/strict";
import { testImage, waitFor } from "../../../lab/nodes";
import { isReady, TestCluster } from "./test-cluster";

/** A pod that logs a line, and answers HTTP on port 8080 with its name. */
export function webPod(name: string, nodeName: string) {
  const script = "echo started $HOSTNAME; mkdir /www; echo $HOSTNAME >/www/index.html; exec httpd -f -p 8080 -h /www";
  return {
    apiVersion: "v1",
    kind: "Pod",
    metadata: { name, labels: { app: name } },
    spec: {
      nodeSelector: { "kubernetes.io/hostname": nodeName },
      tolerations: [{ operator: "Exists", effect: "NoSchedule" }],
      terminationGracePeriodSeconds: 1,
      containers: [{ name: "web", image: testImage, command: ["sh", "-c", script] }],
    },
  };
}

/** Starts a web pod behind a Service of the same name, and returns the pod's address. */
export async function startWeb(cluster: TestCluster, name: string, nodeName: string): Promise<string> {
  const spec = { selector: { app: name }, ports: [{ port: 80, targetPort: 8080 }] };
  await cluster.apply(webPod(name, nodeName), { apiVersion: "v1", kind: "Service", metadata: { name }, spec });
  return waitFor(`the pod ${name}`, { seconds: 120, intervalSeconds: 1 }, async () => {
    const pod = await cluster.get("pod", name);
    assert.ok(isReady(pod), JSON.stringify(pod.status));
    return pod.status.podIP;
  });
}

export function fetchFromPod(cluster: TestCluster, pod: string, url: string): Promise<string> {
  return cluster.kubectl(["exec", pod, "--", "timeout", "5", "wget", "-q", "-O", "-", url]);
}

/** A new Service takes a moment to reach DNS and every node's kube-proxy. */
export async function assertReaches(cluster: TestCluster, from: string, to: string): Promise<void> {
  const patience = { seconds: 120, intervalSeconds: 1 };
  assert.equal(
    await waitFor(`${from} to reach ${to}`, patience, () => fetchFromPod(cluster, from, `http://${to}`)),
    to,
  );
}
