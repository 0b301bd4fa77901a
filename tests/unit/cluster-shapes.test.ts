import assert from "node:assert/strict";
import * as pulumi from "@pulumi/pulumi";
import { parse } from "yaml";
import { clusterIdOf } from "../../components/engine/naming";
import { LEAST } from "./support/aws";
import { MockStack, newCluster } from "./support/mock-stack";
import { butane, fileSnippet, sshKey } from "./support/samples";

const zonesOf = (update) =>
  update
    .all("Volume")
    .map(({ inputs }) => inputs.availabilityZone.at(-1))
    .sort()
    .join("");

describe("a cluster with the longest names and a huge config", () => {
  const POOLS = ["a", "b"].map((last) => `${"memory-optimised-spot-".repeat(3).slice(0, 62)}${last}`);
  const COMMENTED = [
    sshKey(100, { type: "sk-ssh-ed25519@openssh.com", comment: "ssh:" }),
    sshKey(101, { comment: 'me: "work" #1 ${HOME} 100%' }),
  ];
  const KEYS = [
    ...Array.from({ length: 20 }, (_, seed) => sshKey(seed, { type: "ssh-rsa", bytes: 520 })),
    ...COMMENTED,
  ];
  const TAINTS = [
    { key: "a", effect: "NoSchedule" },
    { key: "a", value: "no", effect: "NoExecute" },
    { key: "b", value: "0o14", effect: "NoExecute" },
  ];
  let built;
  before(async () => {
    built = await new MockStack().up({
      ...LEAST,
      clusterName: "Internal_Payments.production ".repeat(5).slice(0, 128),
      network: { serviceCidr: "10.3.0.128/25" },
      sshKeys: KEYS.map((key) => `\uFEFF${key}\r\n`),
      snippets: [pulumi.secret(fileSnippet("/etc/large", "hunter2 ".repeat(25_000)))],
      workerPools: {
        [POOLS[0]]: {
          spot: true,
          minSize: 3,
          maxSize: 20,
          instanceTypes: ["m7g.large", "a1.large"],
          sshKeys: [`${KEYS[0]}\n`],
          snippets: [butane({ passwd: { users: [{ name: "core", ssh_authorized_keys: [KEYS[0]] }] } })],
          labels: { "node.kubernetes.io/pool": "", "topology.kubernetes.io/zone": "a" },
          taints: TAINTS,
          kubelet: {
            config: { cpuManagerPolicy: "static" },
            extraArgs: { "runtime-cgroups": '/a ${X} "b" %n `c` \\d' },
          },
        },
        [POOLS[1]]: { instanceTypes: ["q9.large"], os: { architecture: "amd64" }, taints: [] },
      },
    });
  });

  it("has user data of at most 512 bytes", () => {
    for (const node of ["controller-0", ...POOLS]) {
      assert.ok(Buffer.byteLength(built.userData(node)) <= 512);
      assert.equal(built.files(node)["/etc/large"].length, 200_000);
    }
  });

  it("shows a secret snippet in no input that is not secret", () => {
    for (const { id, inputs, secrets } of built.resources) {
      const shown = Object.entries(inputs).filter(([key]) => !secrets.includes(key));
      assert.doesNotMatch(JSON.stringify(shown), /hunter2/, id);
    }
  });

  it("has names that AWS accepts, and the whole ones in tags", () => {
    for (const [kind, limit] of Object.entries({
      LoadBalancer: 32,
      TargetGroup: 32,
      Bucket: 63,
      Role: 64,
      LaunchTemplate: 128,
    })) {
      const names = built.all(kind).map(({ inputs }) => inputs.name ?? inputs.bucket);
      assert.equal(new Set(names).size, names.length);
      for (const name of names)
        assert.match(name, new RegExp(`^(?!internal-)(?=.{3,${limit}}$)[a-z0-9]+(-[a-z0-9]+)*$`));
    }
    const { tags } = built.one("Role", `prod/${POOLS[1]}`).inputs;
    assert.deepEqual([tags["pulumi-lokomotive/pool"], tags["pulumi-lokomotive/cluster"].length], [POOLS[1], 128]);
  });

  it("derives a different valid id from each name", () => {
    const ids = ["Prod_EU", "prod-eu", "k8s.example.com", "internal-tools", "sg", "prod-", "prod"].map((name) =>
      clusterIdOf(name, "0123abcd"),
    );
    assert.equal(new Set(ids).size, ids.length);
    for (const id of ids) assert.match(id, /^(?!internal-|sg-)(?=.{1,27}$)[a-z0-9]+(-[a-z0-9]+)*$/);
  });

  it("holds each SSH key once, as it was written, in an order that the user's does not change", () => {
    assert.deepEqual(built.config(POOLS[0]).passwd.users, [{ name: "core", sshAuthorizedKeys: KEYS.toSorted() }]);
  });

  it("keeps users' text as text", () => {
    const files = built.files(POOLS[0]);
    const config = files["/var/lib/kubelet/config.yaml"];
    for (const version of ["1.1", "1.2"]) assert.deepEqual(parse(config, { version }).registerWithTaints, TAINTS);
    assert.deepEqual(parse(config).clusterDNS, ["10.3.0.138"]);
    assert.deepEqual(
      files["/etc/kubernetes/kubelet.env"]
        .trim()
        .replace(/KUBELET_FLAG_\d+=/g, "")
        .split("\n")
        .slice(-2),
      [
        `--node-labels=node.kubernetes.io/pool=,pulumi-lokomotive/awaits-roles=true,pulumi-lokomotive/pool=${POOLS[0]},role.pulumi-lokomotive/worker=,topology.kubernetes.io/zone=a`,
        '"--runtime-cgroups=/a \\${X} \\"b\\" %n \\`c\\` \\\\d"',
      ],
    );
    assert.doesNotMatch(Object.values(files).join(), /undefined/);
  });

  it("buys Spot in the mixed policy alone, and leaves a range's size to the autoscaler", () => {
    const shapes = POOLS.map((pool) => {
      const { desiredCapacity, mixedInstancesPolicy: policy } = built.one("Group", `prod/${pool}`).inputs;
      assert.equal(built.one("LaunchTemplate", `prod/${pool}`).inputs.instanceMarketOptions, undefined);
      return [
        desiredCapacity,
        policy.instancesDistribution.onDemandPercentageAboveBaseCapacity,
        policy.launchTemplate.launchTemplateSpecification.version,
      ];
    });
    assert.deepEqual(shapes, [
      [undefined, 0, "1"],
      [1, 100, "1"],
    ]);
  });

  it("gives each pool the image and the CNI plugins of its architecture", () => {
    const images = POOLS.map((pool) => built.one("LaunchTemplate", `prod/${pool}`).inputs.imageId);
    const { ami } = built.one("Instance", "prod/controller-0").inputs;
    assert.deepEqual(
      images.map((image) => image === ami),
      [false, true],
    );
    assert.deepEqual(
      POOLS.map((pool) => /linux-(\w+)/.exec(built.files(pool)["/etc/lokomotive/node.env"])[1]),
      ["arm64", "amd64"],
    );
  });

  it("pays for one NAT gateway with one controller", () => assert.equal(built.all("NatGateway").length, 1));
});

describe("a cluster's place in AWS", () => {
  it("spreads five controllers over two zones with a warning, behind an internal balancer, with no pools", async () => {
    const aws = { availabilityZones: ["us-east-1a", "us-east-1c"], internalApi: true, apiAllowedCidrs: [] };
    const built = await new MockStack().up({ ...LEAST, aws, controllers: { count: 5 } });
    assert.deepEqual([zonesOf(built), built.all("Group")], ["aaacc", []]);
    assert.deepEqual(built.warnings, [
      "controllers.count: 5 controllers share 2 zones, so etcd can lose its quorum with one zone",
    ]);
    const { internal, subnets } = built.one("LoadBalancer").inputs;
    assert.deepEqual(
      [internal, subnets],
      [true, [0, 1].map((slot) => built.one("Subnet", `prod/private-${slot}`).outputs.id)],
    );
    const [{ cidrBlocks, securityGroups }] = built.one("SecurityGroup", "prod/api").inputs.ingress;
    assert.deepEqual([cidrBlocks, securityGroups.length], [[], 2]);
  });

  const [privateSubnetIds, publicSubnetIds] = [
    ["subnet-a", "subnet-b", "subnet-c"],
    ["subnet-x", "subnet-y", "subnet-z"],
  ];
  const given = { vpcId: "vpc-1", subnetLists: [privateSubnetIds, publicSubnetIds] };
  const inVpc = {
    vpcId: pulumi.output("vpc-1"),
    privateSubnetIds,
    publicSubnetIds,
    apiAllowedCidrs: ["203.0.113.0/24"],
  };

  it("uses a given VPC as it is, whatever the order of its subnets", async () => {
    const aws = { ...inVpc, privateSubnetIds: privateSubnetIds.toReversed() };
    const stack = new MockStack();
    const built = await stack.up({ ...LEAST, aws, controllers: { count: 3 } }, { given });
    const reordered = await stack.up({ ...LEAST, aws: inVpc, controllers: { count: 3 } }, { given });
    assert.deepEqual(reordered.changedSince(built), []);
    assert.deepEqual(
      built.resources.filter(({ kind }) => /Vpc|Subnet|Route|Gateway/.test(kind)),
      [],
    );
    assert.deepEqual(
      [zonesOf(built), built.one("NetworkInterface", "prod/controller-0").inputs.subnetId],
      ["abc", "subnet-a"],
    );
    assert.deepEqual(built.one("SecurityGroup", "prod/api").inputs.ingress[0].cidrBlocks, [
      "203.0.113.0/24",
      "198.51.100.1/32",
    ]);
  });

  it("keeps each balancer's subnets when a zone gets another, which would replace it", async () => {
    const stack = new MockStack();
    const options = { given: { ...given, subnetLists: [privateSubnetIds, ["subnet-0", "subnet-1", "subnet-2"]] } };
    for (const ids of [privateSubnetIds, [...privateSubnetIds, "subnet-0"]]) {
      const aws = { vpcId: "vpc-1", privateSubnetIds: ids, internalApi: true, ingress: { pools: [] } };
      assert.deepEqual(
        (await stack.up({ ...LEAST, aws }, options)).all("LoadBalancer").map(({ inputs }) => inputs.subnets),
        [privateSubnetIds, privateSubnetIds],
      );
    }
  });

  it("warns of given subnets in too few zones, and of an image that Flatcar will withdraw", async () => {
    const aws = { ...inVpc, privateSubnetIds: ["subnet-a"] };
    const answers = { getAmi: () => ({ id: "ami-1", name: "Flatcar-stable-1", creationDate: "2020-01-01T00:00:00Z" }) };
    const { warnings } = await new MockStack().up({ ...LEAST, aws, controllers: { count: 3 } }, { given, answers });
    assert.deepEqual(warnings.sort(), [
      "controllers.count: 3 controllers share 1 zone, so etcd can lose its quorum with one zone",
      "controllers: Flatcar-stable-1 is over six months old. Flatcar withdraws it at nine, and then no new machine can start. Before that, update this package and raise controllers.revision, or set os.copyImage to keep a copy in your account",
    ]);
  });

  for (const [args, answers, ...problems] of [
    [
      { aws: { ...inVpc, publicSubnetIds: ["subnet-x", "subnet-y"] } },
      { getVpc: () => ({ cidrBlock: "10.2.0.0/16" }), getNatGateways: () => ({ ids: [] }) },
      "aws.vpcId: 10.2.0.0/16 overlaps network.podCidr, 10.2.0.0/16. Choose ranges that lie apart",
      "aws.publicSubnetIds: has no subnet in us-east-1c, so the balancer would not reach a controller there. Add one",
      "aws.apiAllowedCidrs: is narrow, and vpc-1 has no public NAT gateway whose address would let the nodes in. Set aws.internalApi",
    ],
    [
      { aws: { availabilityZones: ["us-east-1a", "us-east-1z"] } },
      {},
      "aws.availabilityZones: us-east-1z is not in this region and account. Choose from us-east-1a, us-east-1b, us-east-1c",
    ],
    [
      { controllers: { instanceType: "m7i.lrage" } },
      { getInstanceTypeOfferings: () => ({ locations: [] }) },
      "controllers.instanceType: m7i.lrage is not offered in this region. Check the spelling, or choose another type",
    ],
  ]) {
    it(`makes and records nothing where the account does not suit ${problems[0].split(":")[0]}`, async () => {
      const { error, resources } = await new MockStack().attempt(() => newCluster({ ...LEAST, ...args }), {
        given,
        answers,
      });
      assert.deepEqual(error.message.split("\n  - ").slice(1), problems);
      assert.deepEqual(
        resources.filter(({ custom }) => custom),
        [],
      );
    });
  }
});
