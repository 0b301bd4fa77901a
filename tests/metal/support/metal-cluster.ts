import assert from "node:assert/strict";
import { readFileSync, writeFileSync } from "node:fs";
import path from "node:path";
import { OperationOptions, Result, Stack } from "../../../lab/engine";
import { ClusterArguments, waitFor, withMachineArguments } from "../../../lab/nodes";
import { installKubernetesTools, labKubernetesVersion } from "../../../lab/tools";
import { isReady, nameOf } from "../../boot/support/test-cluster";
import { TestRack } from "./test-rack";

/** A rack and the stack of a cluster on it. */
export class MetalCluster extends TestRack {
  stack: Stack;
  /** The arguments of the next `up`, before the lab adds its own. */
  // eslint-disable-next-line @typescript-eslint/no-explicit-any
  args: ClusterArguments & Record<string, any> = { kubernetesVersion: labKubernetesVersion, readyTimeout: "5m" };
  /** Stack config beside the cluster's. */
  providerConfig = {};

  /** In the order in which they were added. */
  get names(): string[] {
    return [...this.rack.machines.keys()];
  }

  get controllers(): string[] {
    return Object.keys(this.args.controllers.machines);
  }

  /** Runs `work` with an edit that is then reverted. */
  with<T>(edit: object, work: () => Promise<T>): Promise<T> {
    const { args } = this;
    this.args = { ...args, ...edit };
    return work().finally(() => (this.args = args));
  }

  /** In seconds. The machines share one clock. */
  async changedAt(name: string, file: string): Promise<number> {
    return Number(await this.machine(name).exec(["stat", "--format=%.9Z", file]));
  }

  async preview(options: OperationOptions = {}): Promise<Result> {
    await this.configure();
    return this.stack.preview(options);
  }

  async configure(): Promise<void> {
    const cluster = await withMachineArguments(this.args);
    await this.stack.setConfig({ cluster, bootFilesPath: this.rack.bootFilesPath, ...this.providerConfig });
  }

  async up(options: OperationOptions = {}): Promise<Result> {
    await this.configure();
    const result = await this.stack.up({ skipPreview: true, ...options });
    if (result.exitCode === 0) {
      const { kubeconfig } = await this.stack.outputs<{ kubeconfig: string }>();
      writeFileSync(path.join(this.folder, "kubeconfig"), kubeconfig, { mode: 0o600 });
    }
    return result;
  }

  /** The cluster's output, as of the last `up`. */
  get bootFiles(): Record<string, string> {
    return JSON.parse(readFileSync(this.rack.bootFilesPath, "utf8"));
  }

  /** With the stack's kubeconfig as it is, on the rack's network. */
  async kubectl(args: string[], input?: string): Promise<string> {
    const kubectl = path.join(await installKubernetesTools(), "kubectl");
    const settings = [`--kubeconfig=${this.folder}/kubeconfig`, `--cache-dir=${this.folder}/kubectl-cache`];
    return (await this.rack.fabric.run([kubectl, ...settings, ...args], { input, timeout: 60_000 })).stdout;
  }

  async get(...args: string[]) {
    return JSON.parse(await this.kubectl(["get", ...args, "--output=json", "--request-timeout=10s"]));
  }

  apply(...objects: object[]): Promise<string> {
    const list = JSON.stringify({ apiVersion: "v1", kind: "List", items: objects });
    return this.kubectl(["apply", "--validate=false", "--filename=-"], list);
  }

  /** Without waiting: `up` has promised it. */
  async assertReadyNodes(...names: string[]): Promise<void> {
    const { items } = await this.get("nodes");
    const states = items.map((node) => [nameOf(node), isReady(node) && !node.spec.unschedulable]);
    assert.deepEqual(Object.fromEntries(states), Object.fromEntries(names.map((name) => [name, true])));
  }

  /** What the running kubelet says of itself. */
  maxPodsOf(node: string): Promise<number> {
    return waitFor(`the kubelet of ${node} to answer`, { seconds: 60 }, async () => {
      const answer = await this.kubectl(["get", "--raw", `/api/v1/nodes/${node}/proxy/configz`]);
      return JSON.parse(answer).kubeletconfig.maxPods;
    });
  }
}
