import assert from "node:assert/strict";
import { checkSnippets, parseSnippet } from "../../../components/ignition/snippets";

const ours = {
  paths: [
    "/etc/kubernetes/kubelet.env",
    "/opt/lokomotive/bin/heartbeat",
    "/etc/systemd/system/docker.service.d/10-ours.conf",
  ],
  units: ["kubelet.service"],
};
const storage = (list, fields) => `storage: { ${list}: [{ ${fields} }] }`;
const unit = (fields) => `systemd: { units: [{ ${fields} }] }`;

function check(bodies) {
  const snippets = bodies.map((body, index) => ({
    path: `snippets[${index}]`,
    config: parseSnippet(`variant: flatcar\nversion: 1.1.0\n${body}`, "").config,
  }));
  return checkSnippets(snippets, ours).map(({ path, message }) => `${path}: ${message}`);
}

describe("checkSnippets", () => {
  const cases = [
    [
      "allows a drop-in on our unit",
      [unit("name: kubelet.service, enabled: true, dropins: [{ name: a.conf, contents: '[Unit]' }]")],
    ],
    ["allows a neighbour of our file", [storage("files", "path: /etc/kubernetes/kubelet.env2")]],
    ["allows a mode on a directory above ours", [storage("directories", "path: /etc/kubernetes, mode: 0700")]],
    [
      "allows a later snippet to override an earlier one",
      [storage("files", "path: /opt/a"), storage("links", "path: /opt/a, target: b")],
    ],
    [
      "allows a mounted filesystem above ours",
      [storage("filesystems", "device: /dev/a, format: xfs, path: /opt, with_mount_unit: true")],
    ],
    [
      "allows a conflict that a later snippet settles",
      [storage("files", "path: /opt/a/b"), storage("files", "path: /opt/a"), storage("directories", "path: /opt/a")],
    ],
    [
      "refuses our file",
      [storage("files", "path: /etc/kubernetes/kubelet.env")],
      "snippets[0]: /etc/kubernetes/kubelet.env is written by the cluster itself; use another path, the matching argument or a drop-in",
    ],
    [
      "refuses a path under our file",
      [storage("files", "path: /etc/kubernetes/kubelet.env/a")],
      "snippets[0]: /etc/kubernetes/kubelet.env/a is under /etc/kubernetes/kubelet.env, which the cluster writes as a file; use another path",
    ],
    [
      "refuses a link above our file",
      [storage("links", "path: /opt, target: /var/opt")],
      "snippets[0]: /opt cannot be a link: the cluster needs /opt/lokomotive/bin/heartbeat; use another path",
    ],
    [
      "refuses to overwrite a directory above our file",
      [storage("directories", "path: /etc/kubernetes, overwrite: true")],
      'snippets[0]: overwriting the directory /etc/kubernetes could delete /etc/kubernetes/kubelet.env; remove "overwrite"',
    ],
    [
      "refuses to overwrite etcd's directory",
      [storage("directories", "path: /var/lib/etcd, overwrite: true")],
      'snippets[0]: overwriting the directory /var/lib/etcd could delete etcd\'s data; remove "overwrite"',
    ],
    [
      "refuses an unmounted filesystem above ours",
      [storage("filesystems", "device: /dev/a, format: xfs, path: /opt")],
      'snippets[0]: the filesystem at /opt would hold /opt/lokomotive/bin/heartbeat, but nothing mounts it at boot; add "with_mount_unit: true" or a mount unit',
    ],
    [
      "refuses to replace our unit",
      [unit("name: kubelet.service, contents: '[Unit]'")],
      'snippets[0]: kubelet.service is the cluster\'s own unit and cannot be replaced; change it with "dropins"',
    ],
    [
      "refuses to disable our unit",
      [unit("name: kubelet.service, enabled: false")],
      "snippets[0]: kubelet.service cannot be disabled: the node needs it",
    ],
    [
      "refuses to mask our unit",
      [unit("name: kubelet.service, mask: true")],
      "snippets[0]: kubelet.service cannot be masked: the node needs it",
    ],
    [
      "refuses to mask our unit with a link",
      [storage("links", "path: /etc/systemd/system/kubelet.service, target: /dev/null")],
      "snippets[0]: /etc/systemd/system/kubelet.service is written by the cluster itself; use another path, the matching argument or a drop-in",
    ],
    [
      "refuses our drop-in",
      [unit("name: docker.service, dropins: [{ name: 10-ours.conf, contents: '[Unit]' }]")],
      "snippets[0]: 10-ours.conf is the cluster's own drop-in for docker.service; use another name",
    ],
    [
      "blames a conflict once, on the snippet that causes it",
      [storage("files", "path: /opt/a, user: { id: 1 }"), storage("files", "path: /opt/a, user: { name: core }"), ""],
      'snippets[1]: merged with the snippets before it, storage.files["/opt/a"].user: has both "id" and "name"; keep one',
    ],
    [
      "refuses a file under another snippet's link",
      [storage("links", "path: /opt/a, target: b"), storage("files", "path: /opt/a/b")],
      'snippets[1]: merged with the snippets before it, storage.files["/opt/a/b"]: /opt/a/b is under /opt/a, which is declared as a link; use a path under a directory',
    ],
    [
      "refuses to inherit another source's hash",
      [
        storage(
          "files",
          `path: /opt/a, contents: { source: 's3://a/b', verification: { hash: sha256-${"0".repeat(64)} } }`,
        ),
        storage("files", "path: /opt/a, contents: { inline: a }"),
      ],
      'snippets[1]: merged with the snippets before it, storage.files["/opt/a"].contents: does not match its hash, which must be that of the uncompressed contents',
    ],
  ];
  for (const [name, bodies, ...expected] of cases) it(name, () => assert.deepEqual(check(bodies), expected));
});
