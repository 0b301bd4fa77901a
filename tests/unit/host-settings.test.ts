// What a node is given for its settings to work.
import assert from "node:assert/strict";
import { parseEnv } from "node:util";
import * as pulumi from "@pulumi/pulumi";
import YAML from "yaml";
import { readToml } from "../../components/input/toml";
import { FILES, FOLDERS } from "../../components/versions";
import { bareMetal, deploy, filesOf, machine, planFiles, sshSteps } from "./metal/support";
import { LEAST } from "./support/aws";
import { MockStack } from "./support/mock-stack";
import { butane, fileSnippet } from "./support/samples";

const CRI = "io.containerd.grpc.v1.cri";
const service = (name: string, line: string) => ({
  name,
  enabled: true,
  contents: `[Service]\n${line}\n[Install]\nWantedBy=multi-user.target\n`,
});

describe("on AWS", () => {
  let update, worker, gpu, controller;

  before(async () => {
    const nvidia = butane({
      storage: { links: [{ path: "/etc/extensions/nvidia-runtime.raw", target: "/opt/nvidia.raw" }] },
    });
    const swap = butane({ storage: { filesystems: [{ device: "/dev/sdb", format: "swap", with_mount_unit: true }] } });
    update = await new MockStack().up({
      ...LEAST,
      aws: { vpcCidr: "198.18.0.0/16" },
      proxy: { httpProxy: "http://proxy.example:3128" },
      oidc: { issuerUrl: "https://id.example", clientId: "k", requiredClaims: { hd: "example.com" } },
      backups: { interval: "1d" },
      timeServers: ["ntp.example", "192.0.2.123"],
      images: { pause: "mirror.example/pause:3.10" },
      registryCredentials: { "mirror.example": { username: "robot$a", password: 'p"$%\\' } },
      containerd: { config: `[plugins."${CRI}"]\nmax_concurrent_downloads = 9` },
      coreDns: {
        replicas: 3,
        upstreams: [pulumi.output("192.0.2.53")],
        zones: { "corp.example": ["192.0.2.54"] },
        extraConfig: "cache 5\nshed",
      },
      workerPools: {
        general: {
          ...{ minSize: 0, maxSize: 20, maxUnavailable: 5 },
          labels: { "node-role.kubernetes.io/worker": "", team: pulumi.output("web") },
          snippets: [fileSnippet("/etc/my-resolv.conf", "nameserver 192.0.2.1"), swap],
          kubelet: {
            hostPaths: ["/storage/", "/var/seen"],
            config: {
              shutdownGracePeriod: "3m",
              resolvConf: "/etc/my-resolv.conf",
              kubeReserved: { cpu: "1" },
              kubeReservedCgroup: "/kube",
            },
          },
        },
        gpu: { snippets: [nvidia, fileSnippet("/etc/docker/daemon.json", '{"bip": "192.168.9.1/24"}')] },
      },
    });
    [worker, gpu, controller] = ["general", "gpu", "controller-0"].map(update.files);
  });

  it("the kubelet sees the paths that it is told of, and has its slice, its swap and its time to shut down", () => {
    const env = parseEnv(worker[FILES.kubeletEnv]);
    assert.deepEqual(
      [env.KUBELET_READS_000, env.KUBELET_FOLDER_000, env.KUBELET_FOLDER_001, env.KUBELET_SLICES],
      ["/etc/my-resolv.conf", "/storage", undefined, "kube.slice"],
    );
    assert.equal(env.KUBELET_RESERVES, "kubeReserved.memory systemReserved.cpu systemReserved.memory");
    assert.equal(YAML.parse(worker[FILES.kubeletConfig]).failSwapOn, false);
    assert.match(worker[FILES.logind], /^InhibitDelayMaxSec=180$/m);
  });

  it("the kernel is set for protectKernelDefaults and for a large subnet, and the clock has its servers", () => {
    for (const line of ["vm.overcommit_memory = 1", "kernel.panic = 10", "net.ipv4.neigh.default.gc_thresh3 = 16384"]) {
      assert.ok(worker[FILES.sysctl].includes(`\n${line}\n`), line);
    }
    assert.match(worker[FILES.timeServers], /^NTP=ntp.example 192.0.2.123$/m);
    assert.deepEqual(worker["/etc/ntp.conf"].match(/^server \S+/gm), ["server ntp.example", "server 192.0.2.123"]);
  });

  it("a GPU pool keeps the extension's runtime beside the sandbox image, the account and the user's settings", () => {
    const { containerd, registry, ...rest } = readToml(gpu[FILES.containerdConfig]).plugins[CRI];
    assert.deepEqual(rest, {
      enable_selinux: true,
      max_concurrent_downloads: 9,
      sandbox_image: "mirror.example/pause:3.10",
    });
    assert.equal(containerd.default_runtime_name, "nvidia");
    assert.equal(containerd.runtimes.nvidia.options.SystemdCgroup, true);
    assert.deepEqual(registry.configs["mirror.example"].auth, { username: "robot$a", password: 'p"$%\\' });
    assert.match(gpu[FILES.containerdDropIn], /^ExecStart=\nExecStart=.*--config/m);
    assert.equal(atob(JSON.parse(gpu["/root/.docker/config.json"]).auths["mirror.example"].auth), 'robot$a:p"$%\\');
  });

  it("Docker's bridge leaves 172.17.0.0/16 to the site, unless a snippet has placed it", () => {
    assert.match(worker[FILES.dockerBridgeDropIn], /--bip=169\.254\./);
    assert.equal(gpu[FILES.dockerBridgeDropIn], undefined);
  });

  it("an autoscaled pool is not rebalanced, keeps its pace, and takes a role and a label that is an Output", () => {
    const { suspendedProcesses, instanceRefresh, tags } = update.one("Group", "prod/general").inputs;
    assert.deepEqual([suspendedProcesses, instanceRefresh.preferences.maxHealthyPercentage], [["AZRebalance"], 125]);
    assert.equal(update.one("Group", "prod/gpu").inputs.suspendedProcesses, undefined);
    assert.equal(tags.find(({ key }) => key.endsWith("/label/team")).value, "web");
    assert.match(worker[FILES.kubeletEnv], /--node-labels=(?!.*node-role).*role\.pulumi-lokomotive\/worker=,team=web/);
  });

  it("the API server reaches nodes directly, and requires the claim", () => {
    const { env } = YAML.parse(controller[`${FOLDERS.staticPods}/kube-apiserver.yaml`]).spec.containers[0];
    assert.ok(
      env
        .find(({ name }) => name === "NO_PROXY")
        .value.split(",")
        .includes("198.18.0.0/16"),
    );
    const [{ claimValidationRules }] = YAML.parse(controller[`${FOLDERS.controlPlaneConfig}/authentication.yaml`]).jwt;
    assert.deepEqual(claimValidationRules, [{ claim: "hd", requiredValue: "example.com" }]);
  });

  it("CoreDNS has its servers, and the user's cache in place of the usual one", () => {
    const objects = YAML.parseAllDocuments(controller[`${FOLDERS.manifests}/40-coredns.yaml`]).map((one) => one.toJS());
    const [main, zone] = objects.find(({ kind }) => kind === "ConfigMap").data.Corefile.split(/^corp.example:53/m);
    assert.deepEqual(main.match(/(cache|forward) .*/g), ["cache 5", "forward . 192.0.2.53"]);
    assert.match(zone, /forward \. 192\.0\.2\.54/);
    assert.equal(objects.find(({ kind }) => kind === "Deployment").spec.replicas, 3);
  });
});

describe("on bare metal", () => {
  let deployed, commands;
  const app = butane({
    systemd: {
      units: [
        service("app.service", "ExecStart=/opt/bin/app"),
        service("other.service", "EnvironmentFile=-/etc/other.env"),
      ],
    },
    storage: {
      files: Object.entries({
        "/opt/bin/app": "#!/bin/sh\nexec a --config /etc/app",
        "/etc/app/a.yaml": "a",
        "/etc/other.env": "A=b",
        "/etc/unnamed": "c",
      }).map(([path, inline]) => ({ path, contents: { inline } })),
    },
  });
  const system = [
    "sysctl.d/90-a.conf",
    "udev/rules.d/a.rules",
    "systemd/journald.conf.d/a.conf",
    "systemd/network/a.network",
    "profile.d/a.sh",
  ];

  before(async () => {
    const workers = (...hosts: number[]) => Object.fromEntries(hosts.map((host) => [`w${host}`, machine(host)]));
    const args = {
      proxy: { httpProxy: "http://proxy.example:3128" },
      registryCredentials: { "mirror.example": { username: "robot", password: "hunter2" } },
      snippets: [app, ...system.map((path) => fileSnippet(`/etc/${path}`, "a.b = 1"))],
      workerPools: { a: { maxUnavailable: 2, machines: workers(21, 22, 23) }, b: { machines: workers(24, 25) } },
    };
    deployed = await deploy(
      bareMetal(args, { sshPort: 2222, privateCidrs: ["192.0.2.0/24"], sshAllowedCidrs: ["203.0.113.0/24"] }),
    );
    commands = deployed.ofType("Command");
  });

  it("each file of a snippet restarts what reads it, or reboots", () => {
    const { files } = JSON.parse(commands["k/w21/worker"].inputs.stdin);
    const restartsOf = (path: string) => files.find((file) => file.path === path).restarts.join();
    assert.deepEqual(["/opt/bin/app", "/etc/app/a.yaml", "/etc/other.env", "/etc/unnamed"].map(restartsOf), [
      ...["app.service", "app.service", "other.service", "app.service,other.service"],
    ]);
    assert.deepEqual(
      system.map((path) => restartsOf(`/etc/${path}`)),
      ["systemd-sysctl.service", "reboot.target", "systemd-journald.service", "reboot.target", ""],
    );
  });

  it("workers change as many at a time as their pool allows, and pool after pool", () => {
    const steps = sshSteps(commands);
    const after = (name: string) => steps[`k/${name}/worker`].filter((step) => /\/w\d+\//.test(step));
    assert.deepEqual(["w21", "w22", "w23", "w24", "w25"].map(after), [
      [],
      [],
      ["k/w21/finish"],
      ["k/w22/finish", "k/w23/finish"],
      ["k/w24/finish"],
    ]);
  });

  it("sshd, the firewall and Pulumi agree on the port; nodes bypass the proxy; no password is served", async () => {
    const files = planFiles(commands["k/c1/controller"].inputs.stdin);
    assert.deepEqual([...new Set(Object.values(commands).map(({ inputs }) => inputs.connection.port))], [2222]);
    assert.match(files[FILES.firewall], /203\.0\.113\.0\/24 tcp dport 2222 /);
    assert.match(files[FILES.proxyEnv], /^NO_PROXY=.*192\.0\.2\.0\/24,api\.example\.com/m);
    const served = filesOf(await new Promise((resolve) => deployed.cluster.bareMetal.ignition.c1.apply(resolve)));
    assert.match(served[FILES.sshPortDropIn], /^ListenStream=\nListenStream=2222$/m);
    assert.doesNotMatch(JSON.stringify(served), new RegExp(`hunter2|${btoa("robot:hunter2")}`));
  });
});
