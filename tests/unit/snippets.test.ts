import assert from "node:assert/strict";
import { rootCertificates } from "node:tls";
import { dataUrl } from "../../components/node/ignition";
import { parseSnippet } from "../../components/node/snippets";

const butane = (body) => `variant: flatcar\nversion: 1.1.0\n${body}\n`;
const ignition = (sections, version = "3.3.0") => JSON.stringify({ ignition: { version }, ...sections });
const storage = (list, entries) => butane(`storage: { ${list}: [${entries}] }`);
const file = (fields) => storage("files", `{ ${fields} }`);
const contents = (fields) => file(`path: /opt/a, contents: { ${fields} }`);
const unit = (text) => ignition({ systemd: { units: [{ name: "a.service", contents: text }] } });
const disk = (partitions) => storage("disks", `{ device: /dev/sdb, partitions: [${partitions}] }`);
const embedding = (text) => butane(`ignition: { config: { merge: [{ inline: ${JSON.stringify(text)} }] } }`);

function accepted(text) {
  const { problems, config } = parseSnippet(text, "snippets[0]");
  assert.deepEqual(problems, []);
  return config;
}

describe("parseSnippet", () => {
  const sample = butane(`kernel_arguments:
  should_exist: [quiet]
passwd:
  users:
    - name: core
      ssh_authorized_keys: ["ssh-ed25519 AAAA a\\n", " ssh-ed25519\u00A0AAAA a", "ssh-ed25519 BBBB b"]
storage:
  files:
    - path: /etc/flatcar/update.conf
      overwrite: yes
      mode: 0644
      contents:
        inline: |
          SERVER=disabled
    - { path: /opt/version, mode: 420, user: ~, contents: { inline: 1.10 } }
systemd:
  units:
    - name: a.service
      contents: |
        [Service]
        ExecStart=/bin/echo %H \\
          $HOME`);
  const translated = {
    ignition: { version: "3.3.0" },
    kernelArguments: { shouldExist: ["quiet"] },
    passwd: { users: [{ name: "core", sshAuthorizedKeys: ["ssh-ed25519 AAAA a", "ssh-ed25519 BBBB b"] }] },
    storage: {
      files: [
        {
          path: "/etc/flatcar/update.conf",
          overwrite: true,
          mode: 420,
          contents: { source: dataUrl("SERVER=disabled\n"), compression: "" },
        },
        { path: "/opt/version", mode: 420, contents: { source: dataUrl("1.10"), compression: "" } },
      ],
    },
    systemd: { units: [{ name: "a.service", contents: "[Service]\nExecStart=/bin/echo %H \\\n  $HOME\n" }] },
  };

  it("translates Butane", () => assert.deepEqual(accepted(sample), translated));
  it("ignores a BOM, CRLF and an empty document", () => {
    assert.deepEqual(accepted(`\uFEFF---\n${sample}---\n`.replaceAll("\n", "\r\n")), translated);
  });
  for (const version of ["3.0.0", "3.3.0", "3.6.0"]) {
    it(`reads Ignition ${version} as 3.3.0`, () => {
      assert.deepEqual(
        accepted(`\uFEFF${JSON.stringify({ ...translated, ignition: { version } }, null, "\t")}`),
        translated,
      );
    });
  }

  it("expands with_mount_unit, under the snippet's own units", () => {
    const config = accepted(
      butane(`storage:
  filesystems:
    - { device: /dev/disk/by-label/x, format: xfs, path: /var/my-data, mount_options: [ro, noatime], with_mount_unit: true }
    - { device: /dev/sdc, format: swap, with_mount_unit: true }
systemd: { units: [{ name: dev-sdc.swap, enabled: false }] }`),
    );
    const fsck = "systemd-fsck@dev-disk-by\\x2dlabel-x.service";
    assert.deepEqual(config.storage.filesystems[1], { device: "/dev/sdc", format: "swap" });
    assert.deepEqual(config.systemd.units, [
      {
        name: "var-my\\x2ddata.mount",
        enabled: true,
        contents: `[Unit]\nRequires=${fsck}\nAfter=${fsck}\n\n[Mount]\nWhere=/var/my-data\nWhat=/dev/disk/by-label/x\nType=xfs\nOptions=ro,noatime\n\n[Install]\nRequiredBy=local-fs.target\n`,
      },
      {
        name: "dev-sdc.swap",
        enabled: false,
        contents: "[Swap]\nWhat=/dev/sdc\n\n[Install]\nRequiredBy=swap.target\n",
      },
    ]);
  });

  it("merges an embedded config", () => {
    const config = accepted(embedding(ignition({ storage: { files: [{ path: "/opt/a" }] } }, "3.5.0")));
    assert.deepEqual(config, {
      ignition: { version: "3.3.0", config: { merge: [] } },
      storage: { files: [{ path: "/opt/a" }] },
    });
  });

  const harmless = {
    "an empty replace": '{"ignition":{"version":"3.1.0","config":{"replace":{"source":null,"verification":{}}}}}',
    "appending to a file that Flatcar ships": file("path: /etc/hosts, append: [{ inline: a }]"),
    "a writable link under /usr": file("path: /usr/share/oem/a"),
    "a name that only starts like /usr": file("path: /usrdata/a"),
    "an odd mode written in octal": file("path: /opt/a, mode: 0764"),
    "adjacent partitions": disk("{ number: 1, start_mib: 1, size_mib: 9 }, { number: 2, start_mib: 10, size_mib: 0 }"),
    "anchors and merge keys": storage("files", "&a { path: /opt/a, mode: 0600 }, { <<: *a, path: /opt/b }"),
    "a bundle of certificates": butane(
      `ignition: { security: { tls: { certificate_authorities: [{ inline: ${JSON.stringify(rootCertificates.slice(0, 2).join("\n"))} }] } } }`,
    ),
  };
  for (const [name, text] of Object.entries(harmless)) {
    it(`accepts ${name}`, () => assert.equal(accepted(text).ignition.version, "3.3.0"));
  }

  it("warns of what it cannot check and what has no effect", () => {
    const text = butane(`ignition: { config: { merge: [{ source: "https://example.com/a.ign" }] } }
systemd: { units: [{ name: a.service, enabled: true, contents: "[Service]" }] }`);
    assert.deepEqual(
      parseSnippet(text, "s").warnings.map(({ message }) => message),
      [
        "systemd.units[0]: a.service has no [Install] section, so enabling it does nothing; add one with WantedBy=multi-user.target",
        "ignition.config.merge[0]: is fetched at boot, so it is not checked and can override anything",
      ],
    );
  });

  const refusals = [
    [
      "a Markdown fence",
      "```yaml\n" + butane("```"),
      "is not valid YAML or JSON at line 1, column 1: remove the Markdown fence",
    ],
    [
      "a no-break space",
      "variant:\u00A0flatcar\nversion: 1.1.0",
      "is not valid YAML or JSON at line 1, column 1: replace the no-break spaces with plain ones",
    ],
    [
      "cloud-init",
      "#cloud-config\nhostname: a",
      'is cloud-init, which Ignition cannot read; rewrite it as Butane, starting with "variant: flatcar" and "version: 1.1.0": write_files becomes storage.files, and runcmd a systemd unit',
    ],
    [
      "cloud-init without its header",
      "runcmd: [ls]",
      'is cloud-init, which Ignition cannot read; rewrite it as Butane, starting with "variant: flatcar" and "version: 1.1.0": write_files becomes storage.files, and runcmd a systemd unit',
    ],
    [
      "a Jinja header",
      "## template: jinja\n#cloud-config\n{% if a %}",
      'is a Jinja template for cloud-init, which nothing renders here; fill in the values in your program and rewrite it as Butane, starting with "variant: flatcar" and "version: 1.1.0"',
    ],
    [
      "a shell script",
      "\uFEFF#!/bin/bash\nls",
      'is a shell script, which Ignition cannot run; put it under storage.files of a Butane snippet ("variant: flatcar" and "version: 1.1.0") and run it from a systemd unit',
    ],
    [
      "a Container Linux Config",
      "storage: { files: [{ path: /a, filesystem: root }] }",
      'is a Container Linux Config; rewrite it as Butane, starting with "variant: flatcar" and "version: 1.1.0": drop "filesystem: root", write "enabled" for "enable", and turn networkd, update and locksmith settings into files',
    ],
    [
      "a missing header",
      "systemd: { units: [] }",
      'has no "variant" and no "ignition.version"; start Butane, or a Container Linux Config that you are converting, with "variant: flatcar" and "version: 1.1.0"',
    ],
    [
      "another variant",
      "variant: fcos\nversion: 1.5.0",
      'is Butane of variant "fcos"; nodes run Flatcar, so use "variant: flatcar" and "version: 1.1.0"',
    ],
    [
      "another Butane version",
      "variant: flatcar\nversion: 1.0",
      'has Butane version "1.0"; use "version: 1.1.0" or "version: 1.0.0"',
    ],
    [
      "Ignition 2",
      ignition({}, "2.3.0"),
      'is Ignition 2 (version "2.3.0"), which cannot be merged with Ignition 3; convert it to spec 3.3.0 or rewrite it as Butane, starting with "variant: flatcar" and "version: 1.1.0"',
    ],
    [
      "an experimental spec",
      ignition({}, "3.7.0-experimental"),
      'has Ignition version "3.7.0-experimental"; use a stable 3.x spec such as "3.3.0"',
    ],
    [
      "a later spec's field",
      ignition({ storage: { luks: [{ name: "a", device: "/dev/a", discard: true }] } }, "3.4.0"),
      'storage.luks[0]: "discard" needs Ignition spec 3.4, but nodes are configured with 3.3; remove it',
    ],
    [
      "Ignition that is not JSON",
      '{"ignition": {"version": "3.3.0"},}',
      'has "ignition.version" but is not JSON; remove comments and trailing commas, quote with ", and write modes in decimal',
    ],
    ["a file name", "./snippet.yaml", "is not a Butane or Ignition document; pass a file's text, not its name"],
    ["an empty text", "# nothing\n", "is empty; remove it"],
    ["two documents", `${butane("")}---\n${butane("")}`, "holds 2 YAML documents; make each a snippet of its own"],
    [
      "UTF-16",
      Buffer.from(butane(""), "utf16le").toString(),
      "holds NUL or U+FFFD characters, so its file was not UTF-8; save it as UTF-8",
    ],
    ["a text past the limit", "#".repeat(2 ** 20 + 1), "is 1048577 bytes, over the limit of 1 MiB"],
    [
      "a repeated key",
      butane("storage: {}\nstorage: {}"),
      "is not valid YAML or JSON at line 4, column 1: this key is already set in the same map; join the two",
    ],
    [
      "a tab",
      butane("storage:\n\tfiles: []"),
      "is not valid YAML or JSON at line 4, column 1: indent with spaces, not tabs",
    ],
    [
      "a circular alias",
      butane("storage: &a { files: [*a] }"),
      "has a YAML alias that is undefined, circular or used too often; quote a value that starts with *",
    ],
    ["a misspelt key, even when empty", butane("sytemd:"), 'unknown key "sytemd"; did you mean "systemd"?'],
    [
      "the other dialect's spelling",
      butane("kernelArguments: {}"),
      'unknown key "kernelArguments"; did you mean "kernel_arguments"?',
    ],
    [
      "a key like no other",
      butane("systemd: { quadlets: [] }"),
      'systemd: unknown key "quadlets"; the keys here are units',
    ],
    [
      "a leftover of Container Linux Config",
      file("path: /opt/a, filesystem: root"),
      'storage.files[0]: "filesystem" belongs to Container Linux Config and Ignition 2; remove it',
    ],
    [
      "local",
      contents("local: a.txt"),
      'storage.files[0].contents: "local" reads from a disk, but a snippet is only text; read the file in your program and use "inline"',
    ],
    [
      "trees",
      storage("trees", "{ local: a }"),
      'storage: "trees" reads from a disk, but a snippet is only text; read the file in your program and use "files"',
    ],
    [
      "replace",
      butane("ignition: { config: { replace: { source: 's3://a/b' } } }"),
      'ignition.config: "replace" would discard the configuration that makes this machine a node; use "merge"',
    ],
    [
      "wrong and missing values",
      file("overwrite: maybe, contents: text"),
      "storage.files[0].path: is missing; it must be text",
      "storage.files[0].overwrite: must be true or false",
      "storage.files[0].contents: must be a map",
    ],
    [
      "644 in Butane",
      file("path: /opt/a, mode: 644"),
      "storage.files[0].mode: 644 is read as decimal, which is mode 01204; write 0644",
    ],
    [
      "400 in Ignition",
      ignition({ storage: { files: [{ path: "/opt/a", mode: 400 }] } }),
      "storage.files[0].mode: 400 is read as decimal, which is mode 0620; write 256 for 0400",
    ],
    [
      "setuid",
      file("path: /opt/a, mode: 04755"),
      "storage.files[0].mode: must be at most 0777 (decimal 511); Ignition 3.3 sets no setuid, setgid or sticky bit, so use chmod in a unit",
    ],
    [
      "/usr",
      file("path: /usr/local/bin/a"),
      "storage.files[0]: /usr/local/bin/a is read-only on Flatcar; put programs in /opt/bin and settings in /etc",
    ],
    [
      "a link into /usr",
      file("path: /lib/systemd/system/a.service"),
      "storage.files[0]: /lib/systemd/system/a.service leads to /usr/lib/systemd/system/a.service, which is read-only on Flatcar; put programs in /opt/bin and settings in /etc",
    ],
    [
      "a link into /run",
      file("path: /var/run/a"),
      "storage.files[0]: /var/run/a leads to /run/a, which is lost when /run is mounted at boot; use /etc, /opt or /var, or a file in /etc/tmpfiles.d",
    ],
    [
      "a file that Flatcar ships",
      file("path: /etc/flatcar/update.conf, contents: { inline: a }"),
      'storage.files[0]: /etc/flatcar/update.conf already exists on Flatcar, which would stop the boot; set "overwrite" to true',
    ],
    [
      "an unclean path",
      file("path: opt//a/"),
      'storage.files[0].path: "opt//a/" must be absolute and in its simplest form, such as "/opt/a"',
    ],
    [
      "overwrite without contents",
      file("path: /opt/a, overwrite: true"),
      'storage.files[0]: /opt/a has "overwrite" but no contents; give it contents or remove "overwrite"',
    ],
    [
      "two owners",
      file("path: /opt/a, user: { id: 0, name: root }"),
      'storage.files[0].user: has both "id" and "name"; keep one',
    ],
    [
      "a path used twice",
      butane("storage: { files: [{ path: /opt/a }], directories: [{ path: /opt/a }] }"),
      "storage.files[0]: repeats directories[0], which Ignition refuses; keep one",
    ],
    [
      "two names of one path",
      storage("files", "{ path: /etc/flatcar/a }, { path: /etc/coreos/a }"),
      "storage.files[1]: /etc/coreos/a is the same place as /etc/flatcar/a; keep one",
    ],
    [
      "a file under a file",
      storage("files", "{ path: /opt/a }, { path: /opt/a/b }"),
      "storage.files[1]: /opt/a/b is under /opt/a, which is declared as a file; use a path under a directory",
    ],
    [
      "a hard link into /usr",
      storage("links", "{ path: /opt/a, target: /bin/ls, hard: true }"),
      'storage.links[0]: /opt/a cannot be a hard link to a directory or into /usr; remove "hard"',
    ],
    [
      "a file at a unit's path",
      butane(
        "storage: { files: [{ path: /etc/systemd/system/a.service }] }\nsystemd: { units: [{ name: a.service, mask: true }] }",
      ),
      "storage.files[0]: /etc/systemd/system/a.service is also written by systemd.units; keep one",
    ],
    [
      "inline with source",
      contents("inline: a, source: 's3://a/b'"),
      'storage.files[0].contents: has both "inline" and "source"; keep one',
    ],
    [
      "compression on S3",
      contents("source: 's3://a/b', compression: gzip"),
      "storage.files[0].contents: is compressed, which Ignition refuses for s3://; store it uncompressed",
    ],
    [
      "an ARN",
      contents("source: 'arn:aws:s3:::a/b'"),
      "storage.files[0].contents: has an arn: source, which needs Ignition spec 3.4; use s3://bucket/key",
    ],
    [
      "another scheme",
      contents("source: 'ftp://user:secret@example.com/a'"),
      "storage.files[0].contents: needs a source that is a well-formed http, https, s3, gs, tftp or data URL",
    ],
    [
      "headers without HTTP",
      contents("inline: a, http_headers: [{ name: a, value: b }]"),
      "storage.files[0].contents: has HTTP headers, which need an http:// or https:// source",
    ],
    [
      "a malformed data URL",
      contents("source: 'data:,a b'"),
      'storage.files[0].contents: has a malformed data URL; use "data:;base64," and padded base64 on one line, or percent-encode the text',
    ],
    [
      "false gzip",
      contents("inline: a, compression: gzip"),
      'storage.files[0].contents: is marked as gzip, but is not gzip or inflates past 64 MiB; fix it or remove "compression"',
    ],
    [
      "a wrong hash",
      contents(`inline: a, verification: { hash: sha256-${"0".repeat(64)} }`),
      "storage.files[0].contents: does not match its hash, which must be that of the uncompressed contents",
    ],
    [
      "an authority that is not PEM",
      butane("ignition: { security: { tls: { certificate_authorities: [{ inline: a }] } } }"),
      "ignition.security.tls.certificate_authorities[0]: must hold PEM certificates, and nothing after the last",
    ],
    [
      "a proxy without a scheme",
      butane("ignition: { proxy: { https_proxy: 'proxy:3128' } }"),
      "ignition.proxy.https_proxy: must be an http:// or https:// URL",
    ],
    [
      "a private key",
      butane("passwd: { users: [{ name: core, ssh_authorized_keys: ['-----BEGIN OPENSSH PRIVATE KEY-----'] }] }"),
      "passwd.users[0].ssh_authorized_keys: holds a private key; use the .pub file",
    ],
    [
      "a unit without a type",
      butane("systemd: { units: [{ name: backup }] }"),
      "systemd.units[0].name: must be a unit's name with its type, such as backup.service",
    ],
    [
      "a setting outside a section",
      unit("Restart=always"),
      "systemd.units[0].contents: line 1 comes before any section; start with one, such as [Service]",
    ],
    [
      "text after a section",
      unit("[Service] # main"),
      "systemd.units[0].contents: line 1 must hold a section's name in brackets and nothing else",
    ],
    [
      "a space after a backslash",
      unit("[Service]\nExecStart=a \\ \n  b"),
      "systemd.units[0].contents: line 3 is not Key=value; to continue a line, make a backslash its last character and use no CRLF",
    ],
    [
      "a long line",
      unit(`[Service]\nA=${"a".repeat(2046)}`),
      "systemd.units[0].contents: line 2 is longer than 2047 bytes; continue it on the next line with a backslash",
    ],
    [
      "overlapping partitions",
      disk("{ number: 1, start_mib: 1, size_mib: 10 }, { number: 2, start_mib: 10, size_mib: 1 }"),
      "storage.disks[0].partitions[1]: overlaps an earlier partition; move or shrink one",
    ],
    [
      "a deletion beside an unnumbered partition",
      disk("{ number: 1, should_exist: false }, { label: a }"),
      'storage.disks[0]: deletes a partition, so each of its partitions needs a "number"',
    ],
    [
      "a long label",
      storage("filesystems", "{ device: /dev/a, format: xfs, label: thirteen-long }"),
      "storage.filesystems[0].label: must be at most 12 bytes for xfs",
    ],
    [
      "a mount unit without a path",
      storage("filesystems", "{ device: /dev/a, format: xfs, with_mount_unit: true }"),
      'storage.filesystems[0].with_mount_unit: needs a "format" and, unless that is swap, a "path"',
    ],
    [
      "spares in a stripe",
      storage("raid", "{ name: a, level: 0, devices: [/dev/a], spares: 1 }"),
      "storage.raid[0]: level 0 cannot have spares",
    ],
    [
      "a fault in an embedded config",
      embedding(ignition({ storage: { files: [{ path: "/tmp/a" }] } })),
      "ignition.config.merge[0].storage.files[0]: /tmp/a is lost when /tmp is mounted at boot; use /etc, /opt or /var, or a file in /etc/tmpfiles.d",
    ],
    [
      "deep nesting",
      [1, 2, 3, 4, 5].reduce(embedding, ignition({})),
      "ignition.config.merge[0].ignition.config.merge[0].ignition.config.merge[0].ignition.config.merge[0].ignition.config.merge[0]: nests configs more than 4 deep; make it a snippet of its own",
    ],
  ];
  for (const [name, text, ...messages] of refusals) {
    it(`refuses ${name}`, () => {
      const problems = messages.map((message) => ({ path: "snippets[0]", message }));
      assert.deepEqual(parseSnippet(text, "snippets[0]"), { problems, warnings: [] });
    });
  }

  it("never repeats contents, however the text is damaged", () => {
    const secret = "T0kenZq9";
    const lines = butane(`storage:
  files:
    - path: /opt/a
      contents:
        inline: |
          ${secret}: ${secret}
          *${secret}
    - path: /opt/b
      contents:
        source: https://user:${secret}@example.com/?key=${secret}
systemd:
  units:
    - name: a.service
      contents: |
        [Service]
        Environment=KEY=${secret}`).split("\n");
    const damages = [0, 2, 4, 6, 8, 12].map((depth) => (line) => " ".repeat(depth) + line.trim());
    damages.push(
      () => "",
      (line) => `\t${line}`,
      (line) => line.replace(/[:|=]/, ""),
      (line) => line.replace(": ", ': "\\'),
    );
    const messages = damages.flatMap((damage) =>
      lines.flatMap((line, index) =>
        parseSnippet(lines.with(index, damage(line)).join("\n"), "s").problems.map(({ message }) => message),
      ),
    );
    assert.ok(messages.length > 100);
    assert.deepEqual(
      messages.filter((message) => message.includes(secret)),
      [],
    );
  });
});
