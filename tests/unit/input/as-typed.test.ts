import assert from "node:assert/strict";
import { readArgumentsFile } from "../../../cli/arguments-file";
import { BadInput } from "../../../cli/bad-input";
import { parseCluster } from "../../../components/cluster/parse";
import { hostsPath } from "../../../components/node/registries";
import { kubeletConfig } from "../../../components/spec/schema/pools";
import { bareMetal } from "../metal/support";
import { fileSnippet, sshKey } from "../support/samples";
import { pool, problems, read, refusals, withFile } from "./support";

const HEAD = 'name: prod\nkubernetesVersion: "1.36.2"\n';
const argumentsIn = (text) => withFile(text, readArgumentsFile);
const specOf = (text) => parseCluster("The cluster", "prod", argumentsIn(HEAD + text).args).spec;

describe("a file of arguments", () => {
  it("reads the same as YAML or JSON, with a byte order mark and any line end", () => {
    const yaml = `${HEAD}aws: {}\ntags:\n  owner: Zoë\nsnippets:\n  - |\n    a\n    b\ncontrollers: {count: 3}\n`;
    const args = {
      kubernetesVersion: "1.36.2",
      aws: {},
      tags: { owner: "Zoë" },
      snippets: ["a\nb\n"],
      controllers: { count: 3 },
    };
    for (const text of [yaml, `---\n${yaml}---\n`, JSON.stringify({ name: "prod", ...args }, null, "\t")]) {
      for (const end of ["\n", "\r\n", "\r"])
        assert.deepEqual(argumentsIn(`\uFEFF${text.replaceAll("\n", end)}`), { name: "prod", args });
    }
  });

  it("keeps what looks like a number or a boolean as it was typed", () => {
    for (const typed of ["1.10", "0644", "012345678901", "1e3", "0x1F", "12345678901234567890", "True", "no", "4711"]) {
      const { tags, workerPools } = specOf(`aws: {}\ntags: {a: ${typed}}
workerPools: {${typed}: {labels: {a: ${typed}}, kubelet: {extraArgs: {runtime-cgroups: ${typed}}}}}`);
      const { labels, kubelet } = workerPools[typed];
      assert.deepEqual([tags.a, labels.a, kubelet.extraArgs["runtime-cgroups"]], [typed, typed, typed]);
    }
    assert.equal(argumentsIn("name: 2027").name, "2027");
  });

  it("takes a number or a boolean however it is spelt", () => {
    for (const [count, spot] of [
      ["08", "True"],
      ["8.0", "TRUE"],
      ["+8", '"true"'],
      ['" 8"', "true"],
    ]) {
      const { a } = specOf(`aws: {}\nworkerPools: {a: {count: ${count}, spot: ${spot}}}`).workerPools;
      assert.deepEqual([a.count, a.spot], [8, true]);
    }
  });

  it("takes an empty value for one that is left out, and `aws:` alone for `aws: {}`", () => {
    const full = specOf("aws: {}\nworkerPools: {a: {}}");
    assert.deepEqual(specOf("aws:\ntags:\ncontrollers:\n  schedulable: ~\nworkerPools:\n  a:\n"), full);
    assert.deepEqual(specOf("bareMetal: null\naws: {}\nworkerPools: {a: null}"), full);
  });

  it("lets all of 200 pools share their settings", () => {
    const others = Array.from({ length: 199 }, (_, index) => `  p${index}: {<<: *a, count: 0}`);
    const { workerPools } = specOf(["aws: {}\nworkerPools:\n  a: &a {spot: true, count: 1}", ...others].join("\n"));
    assert.deepEqual([workerPools.p198.spot, workerPools.p198.count], [true, 0]);
  });

  for (const [name, content, message] of [
    ["in UTF-16", Buffer.from(`\uFEFF${HEAD}`, "utf16le"), "saved as UTF-8."],
    ["in Windows-1252", Buffer.from("name: Zoë", "latin1"), "saved as UTF-8."],
    ["too large", "#".repeat(9 * 2 ** 20), "larger than 8 MiB"],
    ["empty", "", "holds no map of arguments"],
    ["a list", "- name: a", "holds no map of arguments"],
    ["of two documents", "name: a\n---\nname: b", "holds more than one document; keep one."],
    ["repeating a key", "name: a\nname: b", "line 2, column 1: this key is already set in the same map; join the two."],
    ["pasted from a web page", "name:\u00A0a\naws: {}", "look for tabs, no-break spaces"],
    ["indented with no-break spaces", "aws:\n\u00A0\u00A0internalApi: true", "line 2, column 1: replace the no-break"],
    ["indented with a tab", "aws:\n  internalApi: true\n\tvpcId: a", "line 3, column 1: tab as indent."],
    ["in a Markdown fence", '```json\n{\n  "name": "a"\n}\n```', "line 1, column 1: multiline implicit key."],
    ["JSON with a comment", '// prod\n{\n  "name": "a"\n}', "line 1, column 1: multiline implicit key."],
    ["in a merge conflict", "name: a\n<<<<<<< HEAD\naws: {}\n=======\n", "line 2, column 1: multiline implicit key."],
    ["a template", "name: {{ name }}", "line 1, column 8: a key must be text; fill in or quote a template's {{ }}."],
    ["merging a text", "a: &a b\nc: {<<: *a}", "<< takes only maps."],
  ] as const) {
    it(`is refused when it is ${name}`, () => {
      assert.throws(
        () => argumentsIn(content),
        (error) => error instanceof BadInput && error.message.includes(message),
      );
    });
  }

  it("is refused when it is missing", () =>
    assert.throws(() => readArgumentsFile("none.yaml"), /Cannot read .*ENOENT/));
});

describe("arguments as people type them", () => {
  it("may have a whole number or a boolean as a tag or a label, as `pulumi config set` stores them", () => {
    const { tags, workerPools } = read({ tags: { a: 4711, b: true }, ...pool({ labels: { a: 2, b: false } }) }).spec;
    assert.deepEqual(
      [tags, workerPools.a.labels],
      [
        { a: "4711", b: "true" },
        { a: "2", b: "false" },
      ],
    );
  });

  it("may have an accent in a tag as macOS writes it", () => {
    assert.deepEqual(read({ tags: { ["Équipe".normalize("NFD")]: "Zoë".normalize("NFD") } }).spec.tags, {
      Équipe: "Zoë",
    });
  });

  it("give each kubelet field the type that the kubelet wants", () => {
    const typed = {
      maxPods: " 200",
      failSwapOn: "False",
      memoryThrottlingFactor: "0.90",
      cpuManagerPolicy: "Static",
      memoryManagerPolicy: "static",
      reservedSystemCPUs: 0,
      kubeReserved: { cpu: 1, memory: "1Gi\r\n", pid: null },
      featureGates: { ImageVolume: "true" },
      cpuManagerPolicyOptions: { "full-pcpus-only": true },
      reservedMemory: [{ numaNode: "0", limits: { memory: "1M" } }],
    };
    assert.deepEqual(kubeletConfig.parse(typed), {
      maxPods: 200,
      failSwapOn: false,
      memoryThrottlingFactor: 0.9,
      cpuManagerPolicy: "static",
      memoryManagerPolicy: "Static",
      reservedSystemCPUs: "0",
      kubeReserved: { cpu: "1", memory: "1Gi" },
      featureGates: { ImageVolume: true },
      cpuManagerPolicyOptions: { "full-pcpus-only": "true" },
      reservedMemory: [{ numaNode: 0, limits: { memory: "1M" } }],
    });
  });

  it("may put options before an SSH key", () => {
    assert.deepEqual(problems({ sshKeys: [`from="192.0.2.0/24",no-pty\t${sshKey()}`] }), []);
  });

  const bare = sshKey(0, { comment: "" }).trim();
  const shown = (key) => JSON.stringify(key).slice(0, 77) + "...";
  const ecr = { ecrCredentialProvider: { amd64: { url: "https://example.com/a", sha256: "a".repeat(64) } } };
  describe("are refused", () =>
    refusals({
      "a key with no value": [
        [
          { controllers: { "count:3": null } },
          'controllers["count:3"]: is not an argument. Put a space after the colon',
        ],
        [{ workerpools: null }, "workerpools: is not an argument. Did you mean workerPools?"],
        [
          { tags: { "team:ops": null } },
          'tags["team:ops"]: is missing. Give "" or up to 256 letters, digits, spaces and _ . : / = + - @',
        ],
        [
          { kubelet: { config: { kubeReserved: { cpus: null } } } },
          "kubelet.config.kubeReserved.cpus: is not a known key. Did you mean cpu?",
        ],
      ],
      "characters that look like others, or like nothing": [
        [
          { os: { channel: "sta\u200Bble" } },
          'os.channel: "sta<U+200B>ble" is not valid. Give one of stable, beta, alpha, lts',
        ],
        [{ aws: { vpcId: "vpc–1" } }, 'aws.vpcId: "vpc<U+2013>1" is not valid. Give an id that begins with vpc-'],
        [
          { kubelet: { extraArgs: { v: "\uD83D" } } },
          "kubelet.extraArgs.v: holds damaged characters. Save its source as UTF-8",
        ],
      ],
      "SSH keys that sshd would not read": [
        [
          { sshKeys: [`${bare} ${sshKey(1)}`] },
          `sshKeys[0]: ${shown(bare)} has two keys on one line, of which sshd reads the first. Give each a line of its own`,
        ],
        [
          { sshKeys: [`${bare}\u00A0me`] },
          `sshKeys[0]: ${shown(bare)} has a space that sshd cannot read. Type its spaces again`,
        ],
        [
          { sshKeys: [`${bare},`] },
          `sshKeys[0]: ${shown(bare)} is cut short or damaged. Copy the whole line of the .pub file`,
        ],
      ],
      "what another argument sets": [
        [
          { downloads: ecr, ...pool({ kubelet: { extraArgs: { "image-credential-provider-config": "/a" } } }) },
          "workerPools.a.kubelet.extraArgs.image-credential-provider-config: is set by downloads.ecrCredentialProvider. Remove one of the two",
          "workerPools.a.kubelet: image-credential-provider-config and image-credential-provider-bin-dir work only together; set both",
        ],
        [
          { registryMirrors: { "quay.io": "mirror.example" }, snippets: [fileSnippet(hostsPath("quay.io"), "a")] },
          `snippets[0]: ${hostsPath("quay.io")} is written by the cluster itself; use another path, the matching argument or a drop-in`,
        ],
        [
          { ...bareMetal(), aws: undefined, downloads: ecr },
          "downloads.ecrCredentialProvider: is set, but has no meaning on bareMetal. Remove it",
        ],
      ],
    }));
});
