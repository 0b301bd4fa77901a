import assert from "node:assert/strict";
import { parseAllDocuments } from "yaml";
import { resolved } from "../../../cli/mock-run";
import manifest from "../../../package.json";
import {
  decoded,
  deploy,
  equinixMetal,
  filesOf,
  planFiles,
  problemsOf,
  PROJECT,
  sshSteps,
  warningsOf,
} from "./support";

describe("an Equinix Metal cluster, under mocks", () => {
  const platform = { cloudControllerManager: { apiKey: "metal-key\n" }, sshAllowedCidrs: ["203.0.113.0/24"] };
  const workerPools = {
    general: { count: 1 },
    big: { plan: "m3.large.x86", machines: { db: { reservationId: "next-available" } } },
  };
  const args = (more = {}) => equinixMetal({ workerPools, ...more }, platform);
  let first, devices, commands;

  before(async () => {
    first = await deploy(args());
    devices = first.ofType("Device");
    commands = first.ofType("Command");
  });

  it("says that the service has closed, and where to go", () => {
    assert.match(warningsOf(args())[0], /^equinixMetal: Equinix closed .* 30 June 2026, .* mocks only\. Use bareMetal/);
  });

  it("costs the users of other platforms no SDK and no plugin", () => {
    const sdk = "@pulumi/equinix-metal";
    assert.deepEqual([manifest.dependencies[sdk], manifest.peerDependenciesMeta[sdk]], [undefined, { optional: true }]);
  });

  it("makes every device by metro, plan and reservation", () => {
    const made = Object.values(devices).map(({ inputs: device }) => [
      device.hostname,
      device.metro,
      device.plan,
      device.hardwareReservationId,
    ]);
    assert.deepEqual(made.sort(), [
      ...[0, 1, 2].map((index) => [`k-controller-${index}`, "da", "c3.small.x86", undefined]),
      ["k-db", "da", "m3.large.x86", "next-available"],
      ["k-general-0", "da", "c3.small.x86", undefined],
    ]);
  });

  it("gives each bare Ignition JSON with no secret", () => {
    for (const { inputs } of Object.values(devices)) {
      assert.equal(inputs.userData[0], "{");
      assert.equal(JSON.parse(inputs.userData).ignition.version, "3.3.0");
      assert.doesNotMatch(decoded(inputs.userData), /PRIVATE KEY|metal-key|-key-data|token: "?\w{6}\.\w{16}/);
    }
  });

  it("gives controllers their plans after the permits, and then one worker at a time", () => {
    const each = (step) => [0, 1, 2].map((index) => `k/controller-${index}/${step}`);
    const steps = sshSteps(commands);
    const beyondPermits = (name) => steps[name].filter((other) => !other.endsWith("/may-bootstrap"));
    for (const name of each("controller")) assert.deepEqual(steps[name], each("may-bootstrap"));
    for (const name of each("ready")) assert.deepEqual(beyondPermits(name), each("finish"));
    assert.deepEqual(beyondPermits("k/db/worker"), each("controller"));
    assert.deepEqual(["k/general-0/worker", "k/general-0/node", "k/general-0/ready"].map(beyondPermits), [
      ["k/db/finish"],
      ["k/db/node", "k/general-0/finish"],
      ["k/general-0/finish"],
    ]);
  });

  it("keeps etcd and the kubelet on the private network, under the names that the cloud knows", async () => {
    const { inputs } = commands["k/controller-1/controller"];
    const files = planFiles(inputs.stdin);
    const id = await resolved(first.cluster.equinixMetal.deviceIds["controller-1"]);
    const [, address] = /^NODE_IP=(10\..*)$/m.exec(files["/etc/lokomotive/facts.env"]);
    assert.deepEqual(files["/etc/lokomotive/facts.env"].trim().split("\n").sort(), [
      `CLUSTER_ID=${await resolved(first.cluster.clusterIdentifier)}`,
      `KUBELET_ADDRESS=${address}`,
      `NODE_IP=${address}`,
      "NODE_NAME=k-controller-1",
      `PROVIDER_ID=equinixmetal://${id}`,
    ]);
    assert.ok(files["/etc/kubernetes/etcd.env"].includes(`ETCD_LISTEN_PEER_URLS=https://${address}:2380\n`));
    assert.match(inputs.connection.host, /^198\.1[89]\./);
  });

  it("opens only SSH, and on controllers the API, to the internet", () => {
    const open = (name) =>
      filesOf(devices[name].inputs.userData)["/etc/lokomotive/firewall.nft"].match(
        /policy \w+|\S+ tcp dport \d+|tcp dport \d+/g,
      );
    assert.deepEqual(open("k/controller-0"), ["policy drop", "203.0.113.0/24 tcp dport 22", "tcp dport 6443"]);
    assert.deepEqual(open("k/db"), ["policy drop", "203.0.113.0/24 tcp dport 22"]);
  });

  it("routes a reserved address to the first controller, unless the user has an endpoint", async () => {
    assert.equal(await resolved(first.cluster.apiEndpoint), "https://192.0.2.1:6443");
    assert.equal(
      first.ofType("IpAttachment")["k/api"].inputs.deviceId,
      await resolved(first.cluster.equinixMetal.deviceIds["controller-0"]),
    );
    const own = await deploy(equinixMetal({}, { apiEndpoint: "https://API.example.com:6443/" }));
    assert.equal(await resolved(own.cluster.apiEndpoint), "https://api.example.com:6443");
    assert.deepEqual(own.ofType("ReservedIpBlock"), {});
  });

  it("keeps the cloud controller manager's key in a Secret", () => {
    const text = planFiles(commands["k/controller-2/controller"].inputs.stdin)[
      "/etc/kubernetes/bootkube/20-cloud-controller-manager.yaml"
    ];
    const secret = parseAllDocuments(text)
      .map((document) => document.toJS())
      .find(({ kind }) => kind === "Secret");
    assert.deepEqual(JSON.parse(atob(secret.data["cloud-sa.json"])), {
      apiKey: "metal-key",
      projectId: PROJECT,
      metro: "da",
    });
    assert.ok(!text.includes("metal-key"));
  });

  it("never recreates a controller: its user data is ignored, it is protected, and other edits are refused", async () => {
    const { ignoreChanges, protect } = devices["k/controller-0"];
    assert.ok(protect && ["userData", "operatingSystem", "plan"].every((name) => ignoreChanges.includes(name)));
    await assert.rejects(
      deploy(args({ controllers: { count: 3, plan: "m3.small.x86" } }), first.stack.fork()),
      /its plan is now m3.small.x86 and was c3.small.x86, which only a new device could be. Set it back/,
    );
  });

  it("refuses what the service never had", () => {
    assert.deepEqual(
      problemsOf(
        equinixMetal({ os: { channel: "lts" }, controllers: { machines: { a: { mac: "52:54:00:00:00:11" } } } }),
      ),
      [
        "controllers.machines.a.mac: 52:54:00:00:00:11 has no meaning on equinixMetal. Remove it",
        "os.channel: lts has no image on Equinix Metal. Give stable, beta or alpha",
      ],
    );
  });
});
