import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import path from "node:path";
import * as pulumi from "@pulumi/pulumi";
import { parse } from "yaml";
import { LokomotiveCluster } from "../../components";
import { parseCluster } from "../../components/cluster/parse";
import { MockStack, newCluster } from "./support/mock-stack";
import { butane, fileSnippet, sshKey } from "./support/samples";

const LEAST = { kubernetesVersion: "1.36.2", aws: {} };
const pool = (a) => ({ workerPools: { a } });
const read = (args) => parseCluster("The cluster", "prod", { ...LEAST, ...args });
const listed = (error) => error.errors.map(({ propertyPath, reason }) => `${propertyPath}: ${reason}`);

function problems(args) {
  try {
    read(args);
    return [];
  } catch (error) {
    if (!error.errors) throw error;
    return listed(error);
  }
}

const REFUSED = {
  names: [
    [
      { clusterName: "a/b" },
      'clusterName: "a/b" is not valid. Give up to 128 letters, digits, spaces, dots, dashes and underscores',
    ],
    [
      { clusterName: "--" },
      'clusterName: "--" is not valid. Give up to 128 letters, digits, spaces, dots, dashes and underscores',
    ],
    [
      { workerPools: { "controller-0": {} } },
      'workerPools.controller-0: "controller-0" is the name of a controller. Choose another',
    ],
    [
      { workerPools: { "a b": {} } },
      'workerPools["a b"]: "a b" is not valid. Give a name of up to 63 letters, digits, dashes, dots and underscores, with a letter or digit at each end',
    ],
    [{ workerPools: { a: {}, " a": {} } }, 'workerPools[" a"]: " a" is a a second time. Remove one of them'],
  ],
  versions: [
    [
      { kubernetesVersion: undefined },
      'kubernetesVersion: is missing. Give a release with all three numbers, such as "1.36.2"',
    ],
    [
      { kubernetesVersion: 1.36 },
      'kubernetesVersion: 1.36 is a number, not text. Put it in quotes, and give a release with all three numbers, such as "1.36.2"',
    ],
    [
      { kubernetesVersion: "1.36" },
      'kubernetesVersion: "1.36" is not valid. Give a release with all three numbers, such as "1.36.2"',
    ],
    [
      { kubernetesVersion: "1.32.9" },
      'kubernetesVersion: "1.32.9" is not supported. Give 1.33 or a later 1.x, such as "1.36.2"',
    ],
    [
      { os: { version: "2905.2.6" } },
      'os.version: "2905.2.6" is not valid. Give a Flatcar release from 3185.0.0 on, or "current"',
    ],
    [
      { os: { imageId: "ami-1", channel: "beta" } },
      "os.imageId: stands beside beta, but an image is of one release already. Give imageId, or channel and version",
    ],
    [
      { images: { etcd: "etcd" } },
      'images.etcd: "etcd" is not valid. Give an image with a tag or a digest, such as registry.example.com/etcd:v3.6.14',
    ],
  ],
  "the shape": [
    [{ aws: undefined }, "aws: is missing. Give exactly one of aws, equinixMetal and bareMetal; `aws: {}` will do"],
    [
      pool({ kubelet: true }),
      "workerPools.a.kubelet: true is not valid. Give an object with any of: config, extraArgs",
    ],
    [{ workerpools: {} }, "workerpools: is not an argument. Did you mean workerPools?"],
    [{ workerPools: [{ name: "a" }] }, "workerPools: is not a map. Give an object, keyed by name"],
    [{ sshKeys: "ssh-ed25519 AAAA" }, "sshKeys: is not a list. Put it in square brackets"],
    [{ waitForReady: "no" }, 'waitForReady: "no" is not valid. Give true or false'],
    [
      { readyTimeout: 20 },
      "readyTimeout: 20 is a number, not text. Put it in quotes, and give a duration from 1s to 24h, such as 90s or 5m",
    ],
    [
      { controllers: { count: 3n } },
      'controllers.count: "3n" is not valid. Give 1, 3 or 5: etcd needs a majority, so an even member adds no safety',
    ],
    [{ aws: { vpcId: new Map() } }, 'aws.vpcId: "(a Map)" is not valid. Give an id that begins with vpc-'],
  ],
  sizes: [
    [
      { controllers: { count: 2 } },
      "controllers.count: 2 is not valid. Give 1, 3 or 5: etcd needs a majority, so an even member adds no safety",
    ],
    [
      { controllers: { count: 0 } },
      "controllers.count: 0 is not valid. Give 1, 3 or 5: etcd needs a majority, so an even member adds no safety",
    ],
    [pool({ count: 1.5 }), "workerPools.a.count: 1.5 is not valid. Give a whole number from 0 to 5000"],
    [
      pool({ count: 2, maxSize: 3 }),
      "workerPools.a.count: 2 stands beside minSize or maxSize. Give count, or those two",
    ],
    [pool({ minSize: 3 }), "workerPools.a.maxSize: is missing. Give minSize and maxSize together"],
    [pool({ minSize: 3, maxSize: 2 }), "workerPools.a.minSize: 3 is above maxSize, 2. Lower it, or raise maxSize"],
    [pool({ diskSize: 8 }), "workerPools.a.diskSize: 8 is not valid. Give a whole number from 16 to 16384"],
    [
      pool({ drainTimeout: "2h" }),
      'workerPools.a.drainTimeout: "2h" is not valid. Give a duration from 10s to 1h50m, such as 90s or 5m',
    ],
    [
      { controllers: { instanceRevisions: { "controller-1": 1 } } },
      "controllers.instanceRevisions.controller-1: is no controller. Use controller-0",
    ],
  ],
  "SSH keys": [
    [
      { sshKeys: ["-----BEGIN OPENSSH PRIVATE KEY-----\nhunter2"] },
      "sshKeys[0]: is a private key. Give the .pub file beside it",
    ],
    [
      { sshKeys: [sshKey().slice(0, 40)] },
      'sshKeys[0]: "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIAAA" is cut short or damaged. Copy the whole line of the .pub file',
    ],
    [
      { sshKeys: ["~/.ssh/id_ed25519.pub"] },
      'sshKeys[0]: "~/.ssh/id_ed25519.pub" is not a public key. Give an OpenSSH public key, such as "ssh-ed25519 AAAA... comment"',
    ],
  ],
  "labels, taints and tags": [
    [
      pool({ labels: { "node-role.kubernetes.io/worker": "" } }),
      'workerPools.a.labels["node-role.kubernetes.io/worker"]: "node-role.kubernetes.io/worker" is a label that a kubelet may not set. Use node.kubernetes.io/worker, or a domain of your own',
    ],
    [
      pool({ labels: { "kubernetes.io/role": "node" } }),
      'workerPools.a.labels["kubernetes.io/role"]: "kubernetes.io/role" is a label that a kubelet may not set. Use node.kubernetes.io/role, or a domain of your own',
    ],
    [
      pool({ labels: { a: "b,c" } }),
      'workerPools.a.labels.a: "b,c" is not valid. Give "" or up to 63 letters, digits, dashes, dots and underscores, with a letter or digit at each end',
    ],
    [
      pool({ labels: { a: 1.1 } }),
      'workerPools.a.labels.a: 1.1 is a number, not text. Put it in quotes, and give "" or up to 63 letters, digits, dashes, dots and underscores, with a letter or digit at each end',
    ],
    [
      pool({ taints: [{ key: "a", effect: "NO_SCHEDULE" }] }),
      'workerPools.a.taints[0].effect: "NO_SCHEDULE" is not valid. Give one of NoSchedule, PreferNoSchedule, NoExecute',
    ],
    [
      pool({ taints: [{ key: "a" }] }),
      "workerPools.a.taints[0].effect: is missing. Give one of NoSchedule, PreferNoSchedule, NoExecute",
    ],
    [
      pool({ taints: Array(2).fill({ key: "a", effect: "NoExecute" }) }),
      'workerPools.a.taints[1]: {"key":"a","effect":"NoExecute"} repeats a key and effect. Remove one of the two',
    ],
    [
      { tags: { "aws:owner": "a" } },
      'tags["aws:owner"]: "aws:owner" is a tag that AWS or the cluster sets itself. Choose another key',
    ],
    [
      { tags: { owner: "a&b" } },
      'tags.owner: "a&b" is not valid. Give up to 256 letters, digits, spaces and _ . : / = + - @',
    ],
    [
      { tags: { Team: "a" }, ...pool({ tags: { team: "b" } }) },
      'workerPools.a.tags: "Team" differs from another key only in case, which IAM refuses. Keep one',
    ],
  ],
  ranges: [
    [
      { network: { podCidr: "10.0.0.0/8" } },
      "network.podCidr: 10.0.0.0/8 overlaps network.serviceCidr, 10.3.0.0/16. Choose ranges that lie apart",
      "aws.vpcCidr: 10.0.0.0/16 overlaps network.podCidr, 10.0.0.0/8. Choose ranges that lie apart",
    ],
    [
      { aws: { vpcCidr: "10.2.0.0/16" } },
      "aws.vpcCidr: 10.2.0.0/16 overlaps network.podCidr, 10.2.0.0/16. Choose ranges that lie apart",
    ],
    [
      { network: { podCidr: "172.17.0.0/16" } },
      "network.podCidr: 172.17.0.0/16 overlaps Docker's bridge on every node, 172.17.0.0/16. Choose ranges that lie apart",
    ],
    [
      { network: { podCidr: "10.2.0.0/25" } },
      'network.podCidr: "10.2.0.0/25" has the wrong size: each node takes a /24 of it, and it may hold 65536 nodes at most. Give a range from /8 to /24',
    ],
    [
      { network: { podCidr: "10.2.0.0/22" }, controllers: { count: 3 }, ...pool({ count: 10 }) },
      "network.podCidr: 10.2.0.0/22 has room for 4 nodes, at a /24 each, but the cluster may have 13. Give a /20 or wider",
    ],
    [
      { network: { podCidr: "10.2.0.1/16" } },
      'network.podCidr: "10.2.0.1/16" is not the start of its range. Give 10.2.0.0/16',
    ],
    [
      { network: { serviceCidr: "10.16.0.0/29" } },
      'network.serviceCidr: "10.16.0.0/29" has the wrong size. Give a range from /12 to /28',
    ],
    [
      { network: { cni: "none", mtu: 1400 } },
      "network.mtu: 1400 is a setting of flannel, but network.cni is none. Remove it, and set it in your own CNI",
    ],
    [
      { aws: { apiAllowedCidrs: ["203.0.113.7"] } },
      'aws.apiAllowedCidrs[0]: "203.0.113.7" has no prefix length. For that one address, give 203.0.113.7/32',
    ],
  ],
  "the VPC": [
    [
      { aws: { vpcCidr: "10.0.0.0/24" } },
      'aws.vpcCidr: "10.0.0.0/24" has the wrong size for a VPC with a balancer\'s subnet in each zone. Give a range from /16 to /21',
    ],
    [
      { aws: { vpcId: "vpc-1", vpcCidr: "10.0.0.0/16" } },
      'aws.vpcCidr: "10.0.0.0/16" describes a new VPC, but aws.vpcId names yours. Remove one',
      "aws.privateSubnetIds: is missing. With aws.vpcId, give the nodes' subnets",
      "aws.publicSubnetIds: is missing. With aws.vpcId, give the balancer's subnets, or set aws.internalApi",
    ],
    [
      { aws: { privateSubnetIds: ["subnet-1"] } },
      "aws.privateSubnetIds: needs the VPC that they belong to. Give aws.vpcId too",
    ],
    [
      { aws: { availabilityZones: ["us-east-1a", "US-EAST-1A"] } },
      'aws.availabilityZones: ["us-east-1a"] is too few. Give two to five',
    ],
  ],
  machines: [
    [pool({ spot: 0 }), "workerPools.a.spot: 0 is not valid. Give true or false"],
    [pool({ spot: "" }), 'workerPools.a.spot: "" is not valid. Give true or false'],
    [pool({ spot: "$0.05" }), 'workerPools.a.spot: "$0.05" is not valid. Give true or false'],
    [pool({ instanceTypes: [] }), "workerPools.a.instanceTypes: [] is empty. Give at least one type, or leave it out"],
    [
      pool({ instanceTypes: ["m5.large", "m6g.large"] }),
      "workerPools.a.instanceTypes: m5.large is amd64, but m6g.large is not, and a pool has one image. Make a pool for each",
    ],
    [
      pool({ instanceTypes: ["g5.xlarge", "g5g.xlarge"] }),
      "workerPools.a.instanceTypes: g5.xlarge is amd64, but g5g.xlarge is not, and a pool has one image. Make a pool for each",
    ],
    [
      pool({ instanceTypes: ["q9.large"] }),
      "workerPools.a.instanceTypes: q9.large is of an unknown series. Set workerPools.a.os.architecture to amd64 or arm64",
    ],
    [
      pool({ instanceTypes: ["a1.large"], os: { architecture: "amd64" } }),
      "workerPools.a.os.architecture: amd64 does not suit a1.large, which is arm64. Remove it, or choose another type",
    ],
    [
      { controllers: { instanceType: "m4.large" } },
      "controllers.instanceType: m4.large is not a Nitro type, and could not find its etcd volume. Use a newer one, such as t3.medium",
    ],
    [
      { controllers: { instanceType: "t3.micro" } },
      "controllers.instanceType: t3.micro has too little memory for a control plane. Use t3.medium or larger",
    ],
  ],
  "the kubelet and documents": [
    [
      pool({ kubelet: { config: { cpuManagerPolicy: "static", kubeReserved: { cpu: "0" } } } }),
      'workerPools.a.kubelet: cpuManagerPolicy "static" needs reserved CPU; set reservedSystemCPUs, kubeReserved.cpu or systemReserved.cpu',
    ],
    [
      { kubelet: { config: { maxPods: () => 1 } } },
      "kubelet.config.maxPods: is not plain data. Give text, numbers, true or false, and lists and maps of those",
    ],
    [{ kubelet: { extraArgs: { v: "2\nX=1" } } }, 'kubelet.extraArgs.v: "2\\nX=1" is not valid. Give one line of text'],
    [
      { snippets: ["#cloud-config\nruncmd: []"] },
      'snippets[0]: is cloud-init, which Ignition cannot read; rewrite it as Butane, starting with "variant: flatcar" and "version: 1.1.0": write_files becomes storage.files, and runcmd a systemd unit',
    ],
    [
      pool({ snippets: [fileSnippet("/usr/local/bin/tool", "x")] }),
      "workerPools.a.snippets[0]: storage.files[0]: /usr/local/bin/tool is read-only on Flatcar; put programs in /opt/bin and settings in /etc",
    ],
    [
      { snippets: [fileSnippet("/etc/flatcar/update.conf", "x")] },
      'snippets[0]: storage.files[0]: /etc/flatcar/update.conf already exists on Flatcar, which would stop the boot; set "overwrite" to true',
    ],
    [
      { snippets: [fileSnippet("/var/lib/kubelet/config.yaml", "x")] },
      "snippets[0]: /var/lib/kubelet/config.yaml is written by the cluster itself; use another path, the matching argument or a drop-in",
    ],
    [
      {
        snippets: [
          butane({ storage: { filesystems: [{ device: "/dev/sdb", format: "ext4", path: "/var/lib/etcd" }] } }),
        ],
      },
      "snippets[0]: mounts /var/lib/etcd, where a controller has its etcd volume. Choose another path",
    ],
    [
      { extraManifests: ["./app.yaml"] },
      "extraManifests[0]: document 1 is not a Kubernetes object; pass a manifest's text, not a file name, URL or bare list",
    ],
    [
      { downloads: { cniPlugins: { amd64: { url: "ftp://me:hunter2@example.com/a" } } } },
      'downloads.cniPlugins.amd64.url: "ftp://...@example.com/a" is not valid. Give an http or https URL',
    ],
  ],
  "an Output where a plain value is needed": [
    [
      { controllers: { count: pulumi.output(3) } },
      "controllers.count: is an Output or a promise, but must be known before anything is made. Give a plain value",
    ],
    [
      { workerPools: pulumi.output({}) },
      "workerPools: is an Output or a promise, but must be known before anything is made. Give a plain value",
    ],
    [
      pool({ labels: { a: Promise.resolve("b") } }),
      "workerPools.a.labels.a: is an Output or a promise, but must be known before anything is made. Give a plain value",
    ],
    [
      { kubelet: { config: { kubeReserved: { cpu: pulumi.secret("hunter2") } } } },
      "kubelet.config.kubeReserved.cpu: is an Output or a promise, but must be known before anything is made. Give a plain value",
    ],
    [
      { aws: { vpcCidr: [pulumi.secret("hunter2")] } },
      'aws.vpcCidr: ["(an Output)"] is not valid. Give an IPv4 range, such as 10.8.0.0/16',
    ],
  ],
};

/** Every argument of a cluster on AWS that is more than a section. */
const FULL = {
  kubernetesVersion: "1.36.2",
  clusterName: "prod",
  sshKeys: [sshKey()],
  snippets: [],
  extraManifests: [],
  tags: { team: "a" },
  os: { channel: "beta", version: "4593.2.5" },
  kubelet: { config: { maxPods: 50 }, extraArgs: { "runtime-cgroups": "/a" } },
  network: {
    podCidr: "10.4.0.0/16",
    serviceCidr: "10.5.0.0/16",
    clusterDomain: "example.local",
    cni: "flannel",
    mtu: 1400,
  },
  images: { etcd: "example.com/etcd:1" },
  downloads: { cniPlugins: { amd64: { url: "https://example.com/a.tgz", sha256: "a".repeat(64) } } },
  aws: {
    availabilityZones: ["us-east-1a", "us-east-1b"],
    apiAllowedCidrs: ["203.0.113.0/24"],
    sshAllowedCidrs: ["2001:db8::/32"],
  },
  controllers: { count: 3, instanceType: "m7i.large", instanceRevisions: { "controller-1": 1 } },
  ...pool({
    count: 2,
    spot: true,
    instanceTypes: ["m7g.large"],
    drainTimeout: "90s",
    labels: { a: "b" },
    taints: [{ key: "a", value: "b", effect: "NoExecute" }],
  }),
};

/** `value` with one part at a time, at any depth, swapped for `junk`. */
function* spoilt(value, junk) {
  for (const key of typeof value === "object" ? Object.keys(value) : []) {
    for (const part of [junk, ...spoilt(value[key], junk)]) {
      yield Object.assign(Array.isArray(value) ? [...value] : { ...value }, { [key]: part });
    }
  }
}

describe("a cluster's arguments", () => {
  for (const [group, cases] of Object.entries(REFUSED)) {
    it(`are refused with the path, the value and the fix: ${group}`, () => {
      assert.deepEqual(
        cases.map(([args]) => problems(args)),
        cases.map(([, ...expected]) => expected),
      );
    });
  }

  it("are refused all at once, before any resource is registered", async () => {
    const args = {
      aws: { vpcCidr: "10.3.0.0/16" },
      controllers: { count: 2 },
      snippets: [""],
      ...pool({ minSize: 1, spto: true }),
    };
    const { error, resources, calls } = await new MockStack().attempt(() => newCluster(args));
    assert.match(error.message, /^The cluster "prod" has 6 problems:\n {2}- kubernetesVersion: is missing/);
    assert.deepEqual(
      error.errors.map(({ propertyPath }) => propertyPath),
      [
        "kubernetesVersion",
        "controllers.count",
        "workerPools.a.spto",
        "workerPools.a.maxSize",
        "aws.vpcCidr",
        "snippets[0]",
      ],
    );
    assert.deepEqual([resources, calls], [[], []]);
  });

  it("must be an object", () => {
    for (const [args, message] of [
      [undefined, /kubernetesVersion: is missing.*\n.*aws: is missing/],
      ["1.36.2", /arguments: "1.36.2" is not valid\. Give an object with any of: clusterName, /],
      [[], /arguments: \[\] is not valid/],
      [pulumi.output(LEAST), /arguments: is an Output or a promise/],
    ]) {
      assert.throws(() => new LokomotiveCluster("prod", args), { message });
    }
  });

  it("never crash the checks, whatever stands where, on any platform", () => {
    const { name, ...metal } = parse(readFileSync(path.join(__dirname, "../../examples/bare-metal.yaml"), "utf8"));
    const loop = { name };
    loop.loop = loop;
    for (const valid of [FULL, { ...metal, aws: undefined }]) {
      assert.deepEqual(problems(valid), []);
      for (const junk of [null, "", NaN, [[]], loop, new Promise(() => {})]) {
        for (const args of spoilt(valid, junk))
          assert.doesNotMatch(problems(args).join(), /undefined|\[object|Invalid input/);
      }
    }
  });

  it("mean the same with a byte order mark, spaces, CRLF or another case", () => {
    const mess = (change) => (args) =>
      JSON.parse(JSON.stringify(args), (key, value) =>
        key === "config"
          ? args.kubelet.config
          : /string|number|boolean/.test(typeof value)
            ? change(`${value}`)
            : value,
      );
    assert.deepEqual(read(mess((text) => `\uFEFF ${text}\u00A0\r\n`)(FULL)).spec, read(FULL).spec);
    const { os, network, aws, controllers } = FULL;
    const shouted = mess((text) => text.toUpperCase())({ os, network, aws, controllers, kubernetesVersion: "v1.36.2" });
    assert.deepEqual(read({ ...FULL, ...shouted }).spec, read(FULL).spec);
  });

  it("keep a controller's snippets, and only those, off the etcd volume", () => {
    const uses = (device) =>
      [
        { disks: [{ device, wipe_table: true }] },
        { filesystems: [{ device, format: "xfs", wipe_filesystem: true }] },
        { raid: [{ name: "a", level: "raid0", devices: [device] }] },
        { luks: [{ name: "a", device }] },
      ].map((storage) => ({ snippets: [JSON.stringify({ ...JSON.parse(butane({ storage })), version: "1.1.0" })] }));
    const byId = "/dev/disk/by-id/nvme-Amazon_Elastic_Block_Store_vol0123";
    for (const device of ["/dev/xvdf", "/dev/sdf", "/dev/nvme1n1", "/dev/nvme2n1p1", "/dev/disk/by-label/etcd", byId]) {
      const problem = `snippets[0]: uses ${device}, which on a controller can be the etcd volume. Move it to a worker pool's snippets`;
      for (const use of uses(device)) {
        assert.deepEqual([use, { controllers: use }, pool(use)].map(problems), [
          [problem],
          [`controllers.${problem}`],
          [],
        ]);
      }
    }
    assert.deepEqual(problems(uses("/dev/disk/by-partlabel/DATA")[1]), []);
  });

  it("get a warning where they may be wrong", () => {
    const gate = "is not a feature gate that the 1.34 kubelet lists, and an unknown one stops the kubelet";
    for (const [args, ...expected] of [
      [FULL],
      [
        { kubelet: { config: { featureGates: { ImageVolume: true, ImageVolumes: true } } } },
        `kubelet.config.featureGates.ImageVolumes: ${gate}; did you mean "ImageVolume"?`,
      ],
      [
        pool({ kubelet: { extraArgs: { "feature-gates": "Nonesuch=true" } } }),
        `workerPools.a.kubelet.extraArgs.feature-gates.Nonesuch: ${gate}; check it against your version`,
        "workerPools.a.kubelet.extraArgs.feature-gates: has a configuration field; prefer config.featureGates",
      ],
      [
        { kubernetesVersion: "1.38.0" },
        "kubernetesVersion: 1.38.0 is newer than 1.37, the newest that this package knows. Check its flags and images",
      ],
      [
        { network: { podCidr: "10.2.0.0/22" }, ...pool({ count: 3 }) },
        "network.podCidr: 10.2.0.0/22 is full at 4 nodes, but a worker's replacement must be Ready before it goes. Give a wider range",
      ],
    ]) {
      assert.deepEqual(
        read(args).warnings.map(({ path, message }) => `${path}: ${message}`),
        expected,
      );
    }
  });

  for (const [args, problem] of [
    [
      () => ({ tags: { a: pulumi.output("a&b") } }),
      'tags.a: "a&b" is not valid. Give up to 256 letters, digits, spaces and _ . : / = + - @',
    ],
    [
      () => ({ aws: { apiAllowedCidrs: pulumi.secret(["203.0.113.7"]) } }),
      "aws.apiAllowedCidrs[0]: the secret value has no prefix length",
    ],
    [
      () => ({ sshKeys: [pulumi.secret("hunter2")] }),
      'sshKeys[0]: the secret value is not a public key. Give an OpenSSH public key, such as "ssh-ed25519 AAAA... comment"',
    ],
    [() => ({ snippets: [Promise.resolve("")] }), "snippets[0]: is empty; remove it"],
    [
      () => ({
        snippets: pulumi.secret([butane({ storage: { disks: [{ device: "/dev/xvdf", wipe_table: true }] } })]),
      }),
      "snippets[0]: uses /dev/xvdf, which on a controller can be the etcd volume. Move it to a worker pool's snippets",
    ],
  ]) {
    it(`are checked once an Output resolves, and nothing is made: ${problem.split(":")[0]}`, async () => {
      const { error, resources } = await new MockStack().attempt(() => newCluster({ ...LEAST, ...args() }));
      assert.deepEqual(error.message.split("\n"), ['The cluster "prod" has a problem:', `  - ${problem}`]);
      assert.deepEqual(
        resources.filter(({ custom }) => custom),
        [],
      );
    });
  }
});
