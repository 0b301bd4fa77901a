// Arguments that the node, and not their own syntax, makes wrong.
import assert from "node:assert/strict";
import { bareMetal, machine, problemsOf } from "../metal/support";
import { butane, fileSnippet, sshKey } from "../support/samples";
import { pool, problems, read } from "./support";

const link = (path: string, target: string) => butane({ storage: { links: [{ path, target, overwrite: true }] } });
const unit = (name: string, rest: object) => butane({ systemd: { units: [{ name, ...rest }] } });
const dropIn = (name: string, contents: string) => unit(name, { dropins: [{ name: "10-mine.conf", contents }] });
const kubelet = (config: object, extraArgs = {}) => ({ kubelet: { config, extraArgs } });
const mirrors = { registryMirrors: { "docker.io": "mirror.example.com" } };
const ECR = "123456789012.dkr.ecr.eu-west-1.amazonaws.com";
const CRI = 'plugins."io.containerd.grpc.v1.cri"';

/** Each case is its arguments and, unless they pass, the one problem that they have. */
function cases(groups: Record<string, [object, RegExp?][]>, problemsIn = problems) {
  for (const [name, list] of Object.entries(groups)) {
    it(name, () => {
      for (const [args, expected] of list) {
        const found = problemsIn(args);
        assert.equal(found.length, expected ? 1 : 0, `${JSON.stringify(args).slice(0, 400)}: ${found.join("\n")}`);
        if (expected) assert.match(found[0], expected);
      }
    });
  }
}

describe("a preview refuses", () => {
  cases({
    "a snippet that removes what the node runs on": [
      [
        { snippets: [link("/etc/extensions/docker-flatcar.raw", "/dev/null")] },
        /^snippets\[0]: turns off Flatcar's extension docker-flatcar/,
      ],
      [
        {
          snippets: [
            link("/etc/extensions/docker-flatcar.raw", "/dev/null"),
            link("/etc/extensions/docker.raw", "/opt/docker.raw"),
          ],
        },
      ],
      [
        pool({ snippets: [fileSnippet("/etc/flatcar/enabled-sysext.conf", "zfs\n-containerd-flatcar\n")] }),
        /^workerPools.a.snippets\[0]: .*containerd-flatcar/,
      ],
      [
        { snippets: [link("/etc/systemd/system/containerd.service", "/dev/null")] },
        /containerd.service cannot be masked/,
      ],
      [{ snippets: [unit("docker.socket", { mask: true })] }, /^snippets\[0]: docker.socket cannot be masked/],
      [{ snippets: [unit("systemd-resolved.service", { mask: true })] }, /systemd-resolved.service cannot be masked/],
      [
        {
          snippets: [unit("systemd-resolved.service", { mask: true })],
          ...kubelet({ resolvConf: "/etc/resolv.conf" }),
        },
      ],
      [
        {
          snippets: [fileSnippet("/etc/modprobe.d/cis.conf", "install cramfs /bin/true\ninstall squashfs /bin/true\n")],
        },
        /turns off the module squashfs/,
      ],
      [{ snippets: [fileSnippet("/etc/sysctl.d/99-cis.conf", "net.ipv4.ip_forward=0")] }, /would cut pods off/],
      [{ snippets: [fileSnippet("/etc/sysctl.d/60-cis.conf", "net.ipv4.ip_forward=0")] }],
      [
        { snippets: [butane({ kernel_arguments: { should_exist: ["systemd.unified_cgroup_hierarchy=0"] } })] },
        /the kubelet cannot run/,
      ],
      [{ snippets: [fileSnippet("/etc/docker/daemon.json", '{"debug": true,}')] }, /is not a JSON object/],
      [
        { snippets: [fileSnippet("/etc/docker/daemon.json", '{"hosts": ["fd://"]}')] },
        /sets hosts, so Docker would not start/,
      ],
    ],
    "a snippet that drops containerd's settings, and settings that containerd cannot run with": [
      [
        {
          snippets: [
            dropIn("containerd.service", "[Service]\nExecStart=\nExecStart=/usr/bin/containerd --config /etc/c.toml\n"),
          ],
          ...mirrors,
        },
        /Move its settings to containerd.config/,
      ],
      [{ snippets: [dropIn("containerd.service", "[Service]\nEnvironment=CONTAINERD_CONFIG=/etc/c.toml\n")] }],
      [{ containerd: { config: "a = " } }, /^containerd.config: is not valid TOML at line 1/],
      [{ containerd: { config: "version =\u00A02" } }, /at line 1, column 10.*no-break spaces/],
      [{ containerd: { config: "version = 3" } }, /Give version 2/],
      [
        pool({ containerd: { config: `[${CRI}.registry.mirrors."docker.io"]\nendpoint = ["a"]` } }),
        /^workerPools.a.containerd.config: sets mirrors.*registryMirrors/,
      ],
      [{ containerd: { config: `[${CRI}.containerd]\ndefault_runtime_name = "kata"` } }, /has none of that name/],
      [
        {
          containerd: {
            config: `\uFEFF[${CRI}.containerd.runtimes.runsc]\r\nruntime_type = "io.containerd.runsc.v1"\r\n`,
          },
        },
      ],
    ],
    "a kubelet setting that the host cannot meet": [
      [
        kubelet({ resolvConf: "/etc/my-resolv.conf" }),
        /^kubelet: resolvConf names \/etc\/my-resolv.conf, which no snippet of controllers writes/,
      ],
      [
        {
          ...kubelet({ resolvConf: "/etc/my-resolv.conf" }),
          snippets: [fileSnippet("/etc/my-resolv.conf", "nameserver 192.0.2.1")],
        },
      ],
      [kubelet({ maxPods: 254 }), /253 addresses/],
      [kubelet({ address: "127.0.0.1" }), /cut the API server off/],
      [
        kubelet({ allowedUnsafeSysctls: ["net.core.somaxconn", "vm.max_map_count"] }),
        /vm.max_map_count, which no pod can set/,
      ],
      [
        {
          ...kubelet({ protectKernelDefaults: true }),
          snippets: [fileSnippet("/etc/sysctl.d/90-a.conf", "kernel.panic = 5")],
        },
        /starts only on 10/,
      ],
      [{ kubelet: { hostPaths: ["/usr/local"] } }, /would hide the kubelet's own programs/],
      [
        { selfHostedKubelet: true, ...pool({ kubelet: { hostPaths: ["/storage"] } }) },
        /one DaemonSet serves every pool/,
      ],
    ],
    "ECR where nothing can sign in to it": [
      [
        { registryMirrors: { "registry.k8s.io": `${ECR}/k8s` } },
        /^registryMirrors\["registry.k8s.io"]: .*neither Docker nor containerd/,
      ],
      [{ images: { pause: `${ECR}/pause:3.10` } }, /^images.pause: .*does not pull this image/],
      [{ images: { coreDns: `${ECR}/coredns:1` } }, /Give downloads.ecrCredentialProvider too/],
      [{ images: { pause: "public.ecr.aws/eks-distro/kubernetes/pause:3.10" } }],
    ],
    "a range or a size that does not fit another": [
      [{ aws: { sshAllowedCidrs: ["172.17.8.0/24", "10.0.0.0/8"] }, network: { podCidr: "172.17.128.0/17" } }],
      [{ aws: { sshAllowedCidrs: ["10.2.8.0/24"] } }, /^aws.sshAllowedCidrs: 10.2.8.0\/24 overlaps network.podCidr/],
      [{ timeServers: ["10.3.0.7"] }, /^timeServers: 10.3.0.7 lies in network.serviceCidr/],
      [{ network: { mtu: 9100 } }, /more than a VPC carries/],
      [
        { aws: { vpcCidr: "10.0.0.0/21" }, network: { podCidr: "10.64.0.0/12" }, ...pool({ count: 800 }) },
        /room for 753 nodes/,
      ],
    ],
    "what would be misread": [
      [{ controllers: { count: null } }, /^controllers.count: is empty. Give 1, 3 or 5/],
      [{ aws: { region: "eu-west-1" } }, /^aws.region: .*pulumi config set aws:region/],
      [{ aws: { sshAllowedCidrs: ["2001:db8::5/32"] } }, /Give 2001:db8::5\/128 for that address/],
      [{ downloads: { cniPlugins: { amd64: { url: "http://192.168.001.010/a.tgz" } } } }, /no leading zeros/],
      [kubelet({ kubeReserved: { memory: "512m" } }), /is 0.512 bytes; give a unit, such as "512Mi"/],
      [kubelet({ systemReserved: { cpu: "500" } }), /is 500 whole CPUs/],
      [
        { aws: Object.fromEntries(Array.from({ length: 200_000 }, (_, index) => [`k${index}`, 1])) },
        /^aws: has 200000 unknown keys/,
      ],
      [{ sshKeys: [`${sshKey()}\n`.repeat(5000)] }, /has 5000 keys. Give at most 500/],
    ],
    "DNS settings that CoreDNS would not start with": [
      [{ coreDns: { upstreams: ["dns.example.com"] } }, /Give an address/],
      [{ coreDns: { upstreams: ["10.3.0.10"] } }, /is CoreDNS itself/],
      [{ coreDns: { zones: { "cluster.local": ["192.0.2.53"] } } }, /the cluster's own names/],
      [{ coreDns: { extraConfig: "rewite name a b" } }, /Did you mean rewrite/],
      [{ coreDns: { extraConfig: "hosts {\n192.0.2.1 a" } }, /braces/],
      [{ coreDns: { extraConfig: ".:53 {\nforward . 192.0.2.1\n}" } }, /which another block does/],
      [
        {
          coreDns: {
            extraConfig: "log\r\nconsul:53 {\r\n forward . 192.0.2.1:8600 # a }\r\n}",
            zones: { "Corp.Example.": ["[2001:db8::1]:53"] },
          },
        },
      ],
    ],
  });

  const object = (kind: string, metadata: object, apiVersion = "v1") => JSON.stringify({ apiVersion, kind, metadata });
  const shop = (labels?: object) => object("Namespace", { name: "shop", labels });
  const metricsServer = object("Deployment", { name: "metrics-server", namespace: "kube-system" }, "apps/v1");
  cases({
    "a manifest that would erase another, or one of the cluster's": [
      [
        { extraManifests: [shop({ a: "b" }), shop()] },
        /^extraManifests\[1]: Namespace shop is also in extraManifests\[0]/,
      ],
      [{ extraManifests: [shop(), shop()], namespacedManifests: { shop: [object("ConfigMap", { name: "a" })] } }],
      [
        { namespacedManifests: { "kube-system": [object("ConfigMap", { name: "coredns" })] } },
        /^namespacedManifests.kube-system\[0]: .*Change DNS with `coreDns`/,
      ],
      [{ extraManifests: [metricsServer] }],
      [{ extraManifests: [metricsServer], metricsServer: true }, /Set `metricsServer` to false/],
      [
        { extraManifests: [object("ClusterRole", { name: "system:node-proxier" }, "rbac.authorization.k8s.io/v1")] },
        /belongs to the cluster/,
      ],
      [
        {
          extraManifests: [
            object("Namespace", { name: "kube-system", labels: { "pod-security.kubernetes.io/enforce": "baseline" } }),
          ],
        },
        /the add-ons do not meet/,
      ],
      [
        { extraManifests: ["{apiVersion: v1, kind: Secret, metadata: {name: a}, stringData: {password: 83920174}}"] },
        /^(?!.*83920174).*map of text as its stringData/,
      ],
    ],
  });

  describe("off AWS", () => {
    const network = { prefixLength: 24, gateway: "192.0.2.1", dns: ["192.0.2.3"] };
    const routed = (platform: object, more = {}) =>
      bareMetal({ controllers: { machines: { c1: machine(11, { network, ...more }) } } }, platform);
    const hardened = (snippet: string, platform = {}) => bareMetal({ snippets: [snippet] }, platform);
    const sshd = (text: string) => fileSnippet("/etc/ssh/sshd_config.d/mine.conf", text);
    const socket = dropIn("sshd.socket", "[Socket]\nListenStream=\nListenStream=2222\n");
    cases(
      {
        "hardening that would lock Pulumi out": [
          [
            hardened(butane({ passwd: { users: [{ name: "core", shell: "/sbin/nologin" }] } })),
            /^snippets\[0]: gives core the shell \/sbin\/nologin, but Pulumi/,
          ],
          [
            hardened(fileSnippet("/etc/sudoers.d/core-passwd", "core\tALL=(ALL) \tALL")),
            /has sudo ask core for a password/,
          ],
          [hardened(fileSnippet("/etc/sudoers.d/ops", "alice ALL=(ALL) ALL"))],
          [hardened(socket), /listen on 2222, but Pulumi connects to 22.*bareMetal.sshPort/],
          [hardened(socket, { sshPort: 2222 })],
          [hardened(sshd("Port 2222")), /bareMetal.sshPort/],
          [hardened(sshd("AllowUsers alice bob")), /gives sshd "allowusers alice bob"/],
          [hardened(sshd("AllowUsers alice c*\nPasswordAuthentication no\nMatch User alice\n  ForceCommand a"))],
          [hardened(sshd("AuthenticationMethods publickey,password")), /authenticationmethods/],
          [hardened(unit("sshd.socket", { mask: true })), /turns sshd off/],
          [bareMetal({}, { sshPort: 6443 }), /is a port of Kubernetes/],
        ],
        "an address that another host has, or that no host can": [
          [routed({ virtualIp: "192.0.2.10" })],
          [
            routed({ virtualIp: "192.0.2.1" }),
            /^bareMetal.virtualIp: 192.0.2.1 is also at controllers.machines.c1.network.gateway/,
          ],
          [routed({ virtualIp: "192.0.2.2" }), /is also at bareMetal.bootUrl/],
          [routed({ virtualIp: "192.0.2.255" }), /is the first or the last address/],
          [routed({ virtualIp: "198.51.100.9" }), /lies outside the network of c1/],
          [routed({}, { address: "192.0.2.1" }), /^controllers.machines.c1.address: 192.0.2.1 is also at/],
          [routed({}, { network: { ...network, dns: ["10.3.0.53"] } }), /lies in network.serviceCidr/],
          [
            { ...routed({}, { network: { ...network, mtu: 1400 } }), network: { mtu: 1500 } },
            /1400 cannot carry network.mtu/,
          ],
          [bareMetal({}, { kernelArgs: ["isolcpus=0", 1] }), /put that in quotes, comma and all/],
          [bareMetal({}, { kernelArgs: ["single"] }), /the kubelet cannot run/],
        ],
      },
      problemsOf,
    );
  });
});

describe("a preview warns of a snippet's setting that would have no effect", () => {
  const warnings = (path: string, text: string) =>
    read({ snippets: [fileSnippet(path, text)] })
      .warnings.map(({ message }) => message)
      .join();
  it("in containerd's usual file, or in a sysctl file that the cluster's overrides", () => {
    assert.match(warnings("/etc/containerd/config.toml", "version = 2"), /is not read by Flatcar's containerd/);
    assert.match(
      warnings("/etc/sysctl.d/10-a.conf", "fs.inotify.max_user_watches=1"),
      /Begin the file's name with 90-/,
    );
    assert.equal(warnings("/etc/sysctl.d/90-a.conf", "fs.inotify.max_user_watches=1"), "");
  });
});
