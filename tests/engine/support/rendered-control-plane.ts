// One controller's processes, run from its rendered files in a network namespace, with no Pulumi and no kubelet.
import { cpSync, mkdirSync, rmSync, writeFileSync } from "node:fs";
import path from "node:path";
import YAML from "yaml";
import { FOLDERS } from "../../../components/versions";
import { eventually } from "../../../lab/nodes";
import { installEtcd, installKubernetesTools, repositoryRoot } from "../../../lab/tools";
import { linkAwk } from "../../support/stubbed-machine";
import { scratchFolder } from "./cluster";
import { Host } from "./host";
import { writeFile } from "./ignition";

/** Runs the image's entry point, which is kubectl, in place of a container. */
const DOCKER = `#!/bin/bash
[[ $1 == run ]] || exit 0
until [[ $1 == --kubeconfig ]]; do shift; done
exec /tools/kubectl --warnings-as-errors "$@"
`;

/** What a kubelet makes of a word of a command. */
export const expanded = (word: string, variables = {}) =>
  word.replace(/\$\$|\$\((\w+)\)/g, (whole, name) => (name ? (variables[name] ?? whole) : "$"));

export class RenderedControlPlane {
  readonly root = scratchFolder();
  readonly logs: Record<string, string> = {};
  private files: Record<string, string> = {};

  private constructor(
    readonly host: Host,
    private readonly tools: Record<string, string>,
  ) {}

  static async create(kubernetesVersion: string): Promise<RenderedControlPlane> {
    const tools = {
      "/tools": await installKubernetesTools(console.log, kubernetesVersion),
      "/etcd": await installEtcd(),
    };
    const plane = new RenderedControlPlane(await Host.create(), tools);
    cpSync(path.join(repositoryRoot, "assets/scripts"), plane.root + FOLDERS.scripts, { recursive: true });
    writeFileSync(`${plane.root}${FOLDERS.scripts}/docker`, DOCKER, { mode: 0o755 });
    linkAwk(plane.root);
    return plane;
  }

  /** @param files A node's, by path. */
  install(files: Record<string, string>): void {
    this.files = files;
    rmSync(this.root + FOLDERS.manifests, { recursive: true, force: true });
    for (const [file, content] of Object.entries(files))
      if (file.startsWith("/etc/")) writeFile(this.root + file, content);
  }

  async startEtcd(): Promise<void> {
    const lines = this.files["/etc/kubernetes/etcd.env"].trim().split("\n");
    const env = Object.fromEntries(lines.map((line) => line.split(/=(.*)/, 2)));
    await this.host.ip(`address add ${new URL(env.ETCD_LISTEN_PEER_URLS).hostname}/32 dev lo`);
    this.start("etcd", ["etcd"], [env.ETCD_DATA_DIR, `${FOLDERS.pki}/etcd`], env);
  }

  /** With its command and variables, and only the paths that it mounts. Resolves once its readiness probe passes. */
  async startStaticPod(name: string) {
    const [container] = YAML.parse(this.files[`${FOLDERS.staticPods}/${name}.yaml`]).spec.containers;
    const env = Object.fromEntries(container.env.map(({ name, value }) => [name, expanded(value)]));
    const command = container.command.map((word) => expanded(word, env));
    const process = this.start(
      name,
      command,
      container.volumeMounts.map(({ mountPath }) => mountPath),
      env,
    );
    const { host, port, path } = container.readinessProbe.httpGet;
    const ready = eventually(() => this.run(["curl", "--fail", "--insecure", `https://${host}:${port}${path}`]));
    await Promise.race([
      ready,
      process.then(({ all }) => Promise.reject(new Error(`${name} exited: ${all.slice(-2000)}`))),
    ]);
    return { process };
  }

  async run(command: string[], input?: string): Promise<string> {
    const volumes = this.volumes(["/etc", "/opt", "/var", "/run/lokomotive"]);
    const { failed, all, stdout } = await this.host.container(command, { volumes, input, env: { HOME: "/var/home" } });
    if (failed) throw new Error(all);
    return stdout;
  }

  kubectl = (args: string[], input?: string) =>
    this.run(["kubectl", `--kubeconfig=${FOLDERS.auth}/bootkube.conf`, ...args], input);

  private volumes(paths: string[]) {
    for (const folder of paths) mkdirSync(this.root + folder, { recursive: true });
    return { ...this.tools, ...Object.fromEntries(paths.map((folder) => [folder, this.root + folder])) };
  }

  private start(name: string, command: string[], paths: string[], env: Record<string, string>) {
    const child = this.host.container(command, { volumes: this.volumes(paths), env });
    child.all.on("data", (data) => (this.logs[name] = (this.logs[name] ?? "") + data));
    return child;
  }
}
