import assert from "node:assert/strict";
import * as pulumi from "@pulumi/pulumi";
import { resolved } from "../../../cli/mock-run";
import {
  bareMetal,
  butaneFile,
  decoded,
  deploy,
  equinixMetal,
  filesOf,
  machine,
  planFiles,
  problemsOf,
  warningsOf,
} from "./support";

const W1 = "workerPools.general.machines.w1";
const small = (own = {}, more = {}, platform = {}) =>
  bareMetal(
    {
      controllers: { machines: { c1: machine(11) } },
      workerPools: { general: { machines: { w1: machine(21, own) } } },
      ...more,
    },
    platform,
  );
const bootFilesOf = async (args) => resolved((await deploy(args)).cluster.bareMetal.bootFiles);
const accepted = (ruleset: string) => ruleset.match(/(?<=^ +)(ip6? saddr|tcp).*(?= accept)/gm);
const FIREWALL = "/etc/lokomotive/firewall.nft";

describe("the options of machines", () => {
  const arm = { os: { architecture: "arm64" }, machines: { w1: machine(21) } };
  const refusals = [
    [
      "who may reach SSH, with no firewall",
      small({}, {}, { sshAllowedCidrs: ["203.0.113.0/24"] }),
      "bareMetal.sshAllowedCidrs: is set, but there is no firewall without privateCidrs. Give the machines' networks there",
    ],
    [
      "a firewall that shuts a machine out",
      small({}, {}, { privateCidrs: ["192.0.2.0/28"] }),
      'bareMetal.privateCidrs: ["192.0.2.0/28"] does not hold 192.0.2.21, so the firewall would shut w1 out. Add its network',
    ],
    [
      "a private network that holds the pods'",
      small({}, {}, { privateCidrs: ["192.0.2.0/24", "10.2.0.0/24"] }),
      "bareMetal.privateCidrs[1]: 10.2.0.0/24 overlaps network.podCidr, 10.2.0.0/16. Choose ranges that lie apart",
    ],
    [
      "an installer's snippet that replaces its settings",
      small({ installerSnippets: [butaneFile("/etc/lokomotive/installer.env", "")] }),
      `${W1}.installerSnippets[0]: /etc/lokomotive/installer.env is written by the cluster itself; use another path, the matching argument or a drop-in`,
    ],
    [
      "one mirror for two architectures",
      small({}, { workerPools: { arm } }, { mirrorUrl: "http://mirror/amd64-usr" }),
      "bareMetal.mirrorUrl: http://mirror/amd64-usr can mirror only one architecture. Give the pools of the other a mirrorUrl of their own",
    ],
    [
      "a facility for a metro",
      equinixMetal({ workerPools: { far: { metro: "da11" } } }),
      `workerPools.far.metro: "da11" is not valid. Give a metro's two letters, such as da, and not a facility`,
    ],
    [
      "a machine too many",
      equinixMetal({ workerPools: { a: { count: 1000 }, b: { count: 998 } }, network: { podCidr: "100.64.0.0/10" } }),
      "workerPools: bring the cluster to 2001 machines. Give at most 2000, or make two clusters",
    ],
    [
      "a million machines",
      equinixMetal({
        workerPools: Object.fromEntries(Array.from({ length: 200 }, (_, index) => [`p${index}`, { count: 5000 }])),
      }),
      "workerPools: bring the cluster to 1000003 machines. Give at most 2000, or make two clusters",
    ],
  ];
  for (const [name, args, problem] of refusals)
    it(`refuses ${name}`, () => assert.deepEqual(problemsOf(args), [problem]));

  it("takes 2,000 machines", () => {
    assert.deepEqual(
      problemsOf(equinixMetal({ workerPools: { a: { count: 1997 } }, network: { podCidr: "100.64.0.0/10" } })),
      [],
    );
  });

  it("chooses and wipes disks only for the machine that asks, and warns loudly", async () => {
    const args = small({ installDisk: " Smallest ", wipeOtherDisks: true });
    assert.match(warningsOf(args).join("\n"), /w1\.wipeOtherDisks: is true: .* ERASES ALL ITS FIXED DISKS/);
    const boot = await bootFilesOf(args);
    const disks = (name) =>
      filesOf(boot[`ignition/${name}.install.ign`])["/etc/lokomotive/installer.env"].match(/.*DISKS?=.*/g);
    assert.deepEqual(disks("w1"), ["INSTALL_DISK=smallest", "WIPE_OTHER_DISKS=true"]);
    assert.deepEqual(disks("c1"), ["INSTALL_DISK=/dev/disk/by-id/disk-11", "WIPE_OTHER_DISKS=false"]);
  });

  it("gives each pool its mirror, and its architecture's serial port", async () => {
    const workerPools = { arm: { ...arm, mirrorUrl: "http://mirror/arm64-usr" } };
    const boot = await bootFilesOf(
      small({}, { workerPools, os: { version: "4593.2.5" } }, { mirrorUrl: "http://mirror/amd64-usr" }),
    );
    assert.match(
      boot["ipxe/52-54-00-00-00-11.ipxe"],
      /^kernel http:..mirror.amd64-usr.4593.2.5.* console=tty0 console=ttyS0,115200n8$/m,
    );
    assert.match(
      boot["ipxe/52-54-00-00-00-21.ipxe"],
      /^kernel http:..mirror.arm64-usr.4593.2.5.* console=tty0 console=ttyAMA0,115200n8$/m,
    );
    assert.equal(JSON.parse(boot["ignition/w1.ign"]).kernelArguments, undefined);
  });

  it("keeps given consoles after the installation, and hands a boot script of the user's what it needs", async () => {
    const boot = await bootFilesOf(
      small({ bootScriptUrl: "http://192.0.2.2/own.ipxe" }, {}, { consoles: ["console=ttyS1,57600"] }),
    );
    assert.deepEqual(JSON.parse(boot["ignition/c1.ign"]).kernelArguments, { shouldExist: ["console=ttyS1,57600"] });
    assert.match(
      boot["ipxe/52-54-00-00-00-21.ipxe"],
      /^#!ipxe\nset kernel-url \S+\nset initrd-url \S+\nset kernel-args .*w1\.install\.ign console=ttyS1,57600\nchain http:..192.0.2.2.own.ipxe\n$/,
    );
    assert.match(boot["ipxe/52-54-00-00-00-11.ipxe"], /\nboot\n$/);
  });

  it("gives installer snippets to installers alone, and refuses a secret one", async () => {
    const platform = { installerSnippets: [pulumi.output(butaneFile("/etc/all", "a"))] };
    const boot = await bootFilesOf(small({ installerSnippets: [butaneFile("/etc/own", "b")] }, {}, platform));
    const found = ["w1.install", "c1.install", "w1"].map((name) => {
      const files = filesOf(boot[`ignition/${name}.ign`]);
      return [files["/etc/all"], files["/etc/own"]].join();
    });
    assert.deepEqual(found, ["a,b", "a,", ","]);
    await assert.rejects(
      deploy(small({ installerSnippets: [pulumi.secret(butaneFile("/etc/own", "b"))] })),
      /w1\.installerSnippets: holds a secret, but anyone can read an installer's config/,
    );
  });

  it("serves a proxy's address and never its password, which comes over SSH", async () => {
    const args = small(
      {},
      { proxy: { httpProxy: "http://user:pa%25ss$word@proxy.example:3128" } },
      { bootUrl: "http://boot.example" },
    );
    const { cluster, ofType, warnings } = await deploy(args);
    assert.match(warnings.join("\n"), /^proxy: needs a password .* Set bareMetal\.mirrorUrl/m);
    const boot = await resolved(cluster.bareMetal.bootFiles);
    assert.equal(await pulumi.isSecret(cluster.bareMetal.bootFiles), false);
    assert.doesNotMatch(Object.values(boot).map(decoded).join(), /ss\\?\$word|user:pa/);
    const environment = filesOf(boot["ignition/w1.install.ign"])["/etc/lokomotive/installer.env"];
    assert.match(environment, /^https_proxy=http:\/\/proxy\.example:3128\n[^]*^no_proxy=.*,boot\.example$/m);
    for (const name of ["w1", "w1.install"]) {
      assert.equal(JSON.parse(boot[`ignition/${name}.ign`]).ignition.proxy.httpsProxy, "http://proxy.example:3128");
    }
    assert.match(
      planFiles(ofType("Command")["k/w1/worker"].inputs.stdin)["/etc/lokomotive/proxy.env"],
      /user:pa%25ss\\\$word@/,
    );
  });

  it("opens SSH and the API to ranges of their own, and the rest to the private ones", async () => {
    const platform = {
      privateCidrs: ["192.0.2.0/24"],
      sshAllowedCidrs: ["198.51.100.7/32"],
      apiAllowedCidrs: ["2001:db8::/32"],
    };
    const boot = await bootFilesOf(small({}, {}, platform));
    const onWorkers = ["ip saddr 192.0.2.0/24", "ip saddr 10.2.0.0/16", "ip saddr 198.51.100.7/32 tcp dport 22"];
    assert.deepEqual(accepted(filesOf(boot["ignition/w1.ign"])[FIREWALL]), onWorkers);
    assert.deepEqual(accepted(filesOf(boot["ignition/c1.ign"])[FIREWALL]), [
      ...onWorkers,
      "ip6 saddr 2001:db8::/32 tcp dport 6443",
    ]);
  });

  it("lets Equinix Metal's workers through a closed API from any metro, and names the API's record", async () => {
    const pools = { controllers: { count: 1 }, workerPools: { far: { metro: "FR" } } };
    const { cluster, ofType } = await deploy(
      equinixMetal(pools, { apiAllowedCidrs: [], apiEndpoint: "api.example.com" }),
    );
    const addresses = await resolved(cluster.equinixMetal.publicAddresses);
    const rules = accepted(planFiles(ofType("Command")["k/controller-0/controller"].inputs.stdin)[FIREWALL]);
    assert.deepEqual(
      rules.filter((rule) => rule.endsWith("6443")),
      Object.values(addresses).map((address) => `ip saddr ${address} tcp dport 6443`),
    );
    assert.equal(ofType("Device")["k/far-0"].inputs.metro, "fr");
    assert.deepEqual(await resolved(cluster.equinixMetal.dnsRecords), [
      { name: "api.example.com", type: "A", values: [addresses["controller-0"]] },
    ]);
  });

  const records = [
    [{}, [{ name: "api.example.com", type: "A", values: ["192.0.2.11"] }]],
    [{ virtualIp: "192.0.2.10" }, [{ name: "api.example.com", type: "A", values: ["192.0.2.10"] }]],
    [{ apiEndpoint: "192.0.2.11" }, []],
  ];
  for (const [platform, expected] of records) {
    it(`names the DNS records that ${JSON.stringify(platform)} needs`, async () => {
      assert.deepEqual(await resolved((await deploy(small({}, {}, platform))).cluster.bareMetal.dnsRecords), expected);
    });
  }

  it("matches only physical ports and its own bond and VLAN, so networkd leaves the CNI's interfaces alone", async () => {
    const network = { prefixLength: 24, dns: ["192.0.2.2"], vlan: 40, bond: { macs: ["52:54:00:00:01:21"] } };
    const files = Object.entries(filesOf((await bootFilesOf(small({ network })))["ignition/w1.ign"]));
    const matches = files
      .filter(([path]) => path.endsWith(".network"))
      .map(([, text]) => /^\[Match\]\n([^[]*)\n\n/.exec(text)[1]);
    assert.deepEqual(matches, [
      "PermanentMACAddress=52:54:00:00:00:21 52:54:00:00:01:21\nType=ether",
      "Name=bond0",
      "Name=vlan40",
    ]);
  });
});
