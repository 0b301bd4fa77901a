import assert from "node:assert/strict";
import { fileSnippet } from "../support/samples";
import { problems, read } from "./support";

const butane = (parts) => JSON.stringify({ variant: "flatcar", version: "1.0.0", ...parts });
const service = (...lines) => ["[Service]", ...lines, ""].join("\n");
const unit = (...lines) => butane({ systemd: { units: [{ name: "a.service", contents: service(...lines) }] } });
const dropIn = (name, ...lines) =>
  butane({ systemd: { units: [{ name, dropins: [{ name: "50.conf", contents: service(...lines) }] }] } });
const file = (path, mode, inline = "true") => butane({ storage: { files: [{ path, mode, contents: { inline } }] } });
const link = (path, target, hard = false) => butane({ storage: { links: [{ path, target, hard }] } });
const refused = (...snippets) => problems({ snippets });
const warned = (...snippets) => read({ snippets }).warnings.map(({ path, message }) => `${path}: ${message}`);
const CURE = 'but Flatcar mounts /etc noexec; put the program in /opt/bin, or start a script as "/bin/bash /etc/x.sh"';

describe("a snippet's program under /etc", () => {
  it("is refused in every setting that executes one", () => {
    for (const name of ["Condition", "StartPre", "Start", "StartPost", "Reload", "Stop", "StopPost"]) {
      assert.deepEqual(refused(unit(`Exec${name}=/etc/x.sh`)), [
        `snippets[0]: Exec${name} of a.service executes /etc/x.sh, ${CURE}`,
      ]);
    }
  });

  it("is refused however the line is written", () => {
    for (const line of [
      ..."- + ! !! : -+".split(" ").map((prefix) => `${prefix}/etc/x.sh --flag`),
      "@/etc/x.sh name",
      '"/etc/x.sh" "a b"',
      "\\\n  /etc/x.sh",
      "%E/x.sh",
      "/bin/true ; /etc/x.sh",
      "/usr/bin/env -i A=b /etc/x.sh",
      "/usr/bin/flock /etc/lock /etc/x.sh",
      "/bin/sh -c /etc/x.sh",
      "@/bin/bash name -ec 'cd /; A=b exec /etc/x.sh'",
      "/bin/bash -c 'until /etc/x.sh; do sleep 1; done'",
    ]) {
      const expected = [`snippets[0]: ExecStart of a.service executes /etc/x.sh, ${CURE}`];
      assert.deepEqual(refused(unit(`ExecStart=${line}`)), expected, line);
    }
  });

  it("is refused in a unit that is written as a file, and in an installer's snippet", () => {
    assert.deepEqual(refused(file("/etc/systemd/system/a.service.d/b.conf", 420, service("ExecStop=/etc/x.sh"))), [
      `snippets[0]: ExecStop of a.service.d/b.conf executes /etc/x.sh, ${CURE}`,
    ]);
    const machines = { a: { mac: "52:54:00:00:00:11", address: "192.0.2.11", installDisk: "smallest" } };
    const installerSnippets = [unit("ExecStart=/etc/x.sh")];
    const bareMetal = { apiEndpoint: "192.0.2.11", bootUrl: "http://192.0.2.2", installerSnippets };
    assert.deepEqual(problems({ aws: undefined, bareMetal, controllers: { machines } }), [
      `bareMetal.installerSnippets[0]: ExecStart of a.service executes /etc/x.sh, ${CURE}`,
    ]);
  });

  it("is refused behind links, which another snippet may make", () => {
    const links = [link("/opt/bin/x", "../tools/x.sh"), link("/opt/tools", "/etc")];
    assert.deepEqual(refused(...links, unit("ExecStart=/opt/bin/x")), [
      `snippets[2]: ExecStart of a.service executes /opt/bin/x, which leads to /etc/x.sh, ${CURE}`,
    ]);
  });

  it("is refused with the cure where a drop-in names one of the cluster's wrappers", () => {
    for (const name of ["kubelet", "etcd"]) {
      const wrapper = `/etc/kubernetes/${name}-wrapper`;
      assert.deepEqual(refused(dropIn(`${name}.service`, "ExecStart=", `ExecStart=${wrapper} --v=2`)), [
        `snippets[0]: ExecStart of ${name}.service.d/50.conf executes ${wrapper}, but Flatcar mounts /etc noexec; start it as "/bin/bash ${wrapper}"`,
      ]);
      assert.deepEqual(refused(dropIn(`${name}.service`, "ExecStart=", `ExecStart=/bin/bash ${wrapper} --v=2`)), []);
    }
  });

  it("is refused as the kubelet's credential provider", () => {
    const flag = "image-credential-provider-bin-dir";
    const inFolder = (folder) => ({
      kubelet: { extraArgs: { [flag]: folder, "image-credential-provider-config": "/etc/a.yaml" } },
      snippets: [fileSnippet("/etc/a.yaml", "a")],
    });
    assert.deepEqual(problems(inFolder("/etc/kubernetes/bin")), [
      `kubelet.extraArgs.${flag}: /etc/kubernetes/bin holds programs, but Flatcar mounts /etc noexec. Put them in /opt/lokomotive/bin, and give that`,
    ]);
    assert.deepEqual(problems(inFolder("/opt/lokomotive/bin")), []);
  });

  it("passes where nothing there is executed", () => {
    const bad = unit("ExecStart=/etc/x.sh");
    for (const snippets of [
      ...[
        "/bin/bash -e /etc/x.sh -c /etc/y",
        "/opt/bin/x --config /etc/x.conf",
        "/etcetera/x",
        "/usr/bin/flock -w 5 /etc/lock /opt/bin/x",
        "/usr/bin/find /opt -exec true \\; /etc/x",
        `/bin/sh -c '. /etc/x.sh; echo "a; /etc/x" >| /etc/y'`,
      ].map((line) => [unit(`ExecStart=${line}`)]),
      [unit("#ExecStart=/etc/x.sh", "EnvironmentFile=/etc/x.env")],
      [bad, link("/etc/x.sh", "/opt/bin/x")],
      [unit("ExecStart=/opt/bin/x"), link("/opt/bin/x", "/etc/x.sh", true)],
      [unit("ExecStart=/opt/a"), link("/opt/a", "/opt/b"), link("/opt/b", "/opt/a")],
      [bad, unit("ExecStart=/opt/bin/x")],
      [bad, dropIn("a.service", "ExecStart=", "ExecStart=/opt/bin/x")],
    ]) {
      assert.deepEqual(refused(...snippets), [], snippets.join("\n"));
    }
  });

  it("gets a warning for its mode alone, unless a unit gives it to a shell", () => {
    assert.deepEqual(warned(file("/etc/x.sh", 493)), [
      "snippets[0]: /etc/x.sh has an executable mode, but Flatcar mounts /etc noexec; put a program in /opt/bin, or remove the mode's executable bits",
    ]);
    assert.deepEqual(warned(file("/etc/x.sh", 493), unit("ExecStart=/bin/bash /etc/x.sh")), []);
    assert.deepEqual(warned(file("/etc/x.sh", 420), file("/opt/bin/x", 493)), []);
  });
});
