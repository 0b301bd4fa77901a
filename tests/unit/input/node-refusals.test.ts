import { butane, fileSnippet, sshKey } from "../support/samples";
import { pool, refusals } from "./support";

const REFUSED = {
  "SSH keys": [
    [{ sshKeys: ["-----BEGIN OPENSSH PRIVATE KEY-----\nhunter2"] }, "sshKeys[0]: is a private key. Give its .pub file"],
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
      pool({ labels: { "kubernetes.io/role": "" } }),
      'workerPools.a.labels["kubernetes.io/role"]: "kubernetes.io/role" is a label that a kubelet may not set. Use node.kubernetes.io/role, or a domain of your own',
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
      'tags.owner: "a&b" has a character that AWS refuses. Use letters, digits, spaces and _ . : / = + - @',
    ],
    [
      { tags: { Team: "a" }, ...pool({ tags: { team: "b" } }) },
      'workerPools.a.tags: "Team" differs from another key only in case, which IAM refuses. Keep one',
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
      "kubelet.config.maxPods: is not plain data. Give text, numbers, booleans, and lists and maps of those",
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
};

describe("the nodes' arguments are refused", () => refusals(REFUSED));
