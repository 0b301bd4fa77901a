// Whatever text is not refused reaches its process as it was written, but for the spaces around it.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import path from "node:path";
import fc from "fast-check";
import { parse, parseAllDocuments } from "yaml";
import { resolved } from "../../../cli/mock-run";
import * as node from "../../../components/input/node-fields";
import { readArguments } from "../../../components/spec/read";
import { siteFields } from "../../../components/spec/schema/site";
import { readAsset } from "../../../components/node/files";
import { proxyFiles } from "../../../components/node/proxy";
import { FILES, FOLDERS } from "../../../components/versions";
import { MockStack } from "../support/mock-stack";
import { sshKey } from "../support/samples";
import { read, withFile } from "./support";
import { tags as tagsSchema } from "../../../components/spec/schema/pools";

const SEED = 20261225;

/** What a shell, systemd, YAML, JSON, a URL or the kubelet gives a meaning to. */
const TRAPS = [
  ...`$ $$ \${HOME} $(NODE_NAME) $(id) \` \\ \\n \\" " ' % %H %5D # : , = ; & | < > * ? ~ ! @ / - + . _ [ ] { }`.split(
    " ",
  ),
  ...[
    " ",
    "  ",
    ": ",
    " #",
    "\t",
    "\n",
    "\r",
    "\0",
    "\u0085",
    "\u00A0",
    "\u2028",
    "\u2029",
    "\uFEFF",
    "\uFFFE",
    "\uD800",
  ],
  ...["no", "null", "0644", "1e3", "é", "日本", "😀"],
];
const piece = fc.oneof(
  fc.constantFrom(...TRAPS),
  fc.stringMatching(/^[a-zA-Z0-9]{1,3}$/),
  fc.string({ unit: "binary", maxLength: 1 }),
);
const anyText = fc.array(piece, { minLength: 1, maxLength: 6 }).map((pieces) => pieces.join(""));

/** The first `count` seeded texts that a reader takes. One cluster carries them all, since each takes a second to make. */
function accepted(count: number, isAccepted: (text: string) => boolean): string[] {
  const found = [...new Set(fc.sample(anyText, { seed: SEED, numRuns: 2000 }))].filter(isAccepted);
  assert.ok(found.length >= count, `only ${found.length} texts were accepted`);
  return found.slice(0, count);
}

const byName = (texts) => Object.fromEntries(texts.map((text, index) => [`x${String(index).padStart(3, "0")}`, text]));
const trimmed = (texts) => texts.map((text) => text.trim());
const valuesOf = (words) => words.flatMap((word) => /^--x\d{3}=(.*)$/s.exec(word)?.[1] ?? []);

/** The words that a script prints, with `file` holding `content`. */
function bash(script: (file: string) => string, content: string): string[] {
  const run = (file) =>
    execFileSync("bash", ["--norc", "-c", script(file)], { encoding: "utf8", env: { PATH: process.env.PATH } });
  return withFile(content, run).split("\0").slice(0, -1);
}

/** As the kubelet reads a container's command, were every variable set. */
const expanded = (word) => word.replace(/\$\$|\$\([^)]*\)/g, (found) => (found === "$$" ? "$" : "(a variable)"));

describe("any text that is not refused", () => {
  let flags, labels, comments, tags, built, controller, worker;

  before(async () => {
    flags = accepted(100, (a) => node.extraArgs.safeParse({ a }).success);
    labels = accepted(90, (a) => node.labelValue.safeParse(a).success);
    tags = accepted(35, (a) => tagsSchema.safeParse({ a }).success && !/\p{M}/u.test(a));
    // A line end begins the next key.
    comments = accepted(
      200,
      (comment) => !/[\r\n]/.test(comment) && node.sshKey.safeParse(sshKey(0, { comment })).success,
    );
    const own = { extraArgs: byName(flags) };
    built = await new MockStack().up({
      // A version that is not known yet, whose kubelet may have any flag.
      kubernetesVersion: "1.99.0",
      aws: {},
      ...Object.fromEntries(
        ["kubelet", "apiServer", "controllerManager", "scheduler", "kubeProxy", "etcd"].map((name) => [name, own]),
      ),
      sshKeys: comments.map((comment) => sshKey(0, { comment })),
      tags: byName(tags),
      workerPools: { a: { labels: byName(labels) } },
    });
    [controller, worker] = ["controller-0", "a"].map(built.files);
  });

  function kubeletWords(): string[] {
    // The wrapper itself, kept away from this machine's folders, with a docker that prints its arguments.
    const wrapper = (file) =>
      readAsset("scripts/kubelet-wrapper")
        .replace(/\/(run|var)\//g, `${path.dirname(file)}/`)
        .replace("exec docker run", "printf '%s\\0'");
    return bash(
      (file) => `docker() { :; }; NODE_NAME=a NODE_IP=b; source ${file}\n${wrapper(file)}`,
      worker[FILES.kubeletEnv],
    );
  }

  it("reaches the kubelet in a flag", () => assert.deepEqual(valuesOf(kubeletWords()), trimmed(flags)));

  it("reaches the kubelet in a label", () => {
    const pairs = kubeletWords()
      .find((word) => word.startsWith("--node-labels="))!
      .slice("--node-labels=".length);
    assert.deepEqual(valuesOf(pairs.split(",").map((pair) => `--${pair}`)), trimmed(labels));
  });

  it("reaches etcd in a flag", () => {
    const line = readAsset("scripts/etcd-wrapper")
      .split("\n")
      .find((text) => text.includes(FILES.etcdFlags))!;
    const script = (file) => `${line.replace(FILES.etcdFlags, file)}; printf '%s\\0' "\${flags[@]}"`;
    assert.deepEqual(valuesOf(bash(script, controller[FILES.etcdFlags])), trimmed(flags));
  });

  for (const name of ["kube-apiserver", "kube-controller-manager", "kube-scheduler"]) {
    it(`reaches ${name} in a flag`, () => {
      const { spec } = parse(controller[`${FOLDERS.staticPods}/${name}.yaml`], { version: "1.1" });
      assert.deepEqual(valuesOf(spec.containers[0].command.map(expanded)), trimmed(flags));
    });
  }

  it("reaches kube-proxy in a flag", () => {
    const file = Object.keys(controller).find((name) => /kube-proxy\.yaml$/.test(name))!;
    const objects = parseAllDocuments(controller[file], { version: "1.1" }).map((document) => document.toJS());
    const [{ command }] = objects.find(({ kind }) => kind === "DaemonSet").spec.template.spec.containers;
    assert.deepEqual(valuesOf(command.map(expanded)), trimmed(flags));
  });

  it("is never written as what Go's YAML takes for a line end", () => {
    assert.ok(flags.some((flag) => /.\u2028./s.test(flag.trim())));
    assert.doesNotMatch(controller[`${FOLDERS.staticPods}/kube-apiserver.yaml`], /[\u0085\u2028\u2029]/);
  });

  it("reaches Ignition in a key's comment", () => {
    const wanted = new Set(trimmed(comments.map((comment) => sshKey(0, { comment }))));
    assert.deepEqual(new Set(built.config("a").passwd.users[0].sshAuthorizedKeys), wanted);
  });

  it("reaches AWS in a tag", () => {
    const { inputs } = built.one("LaunchTemplate", "prod/a");
    for (const sent of [
      built.one("Vpc").inputs.tags,
      inputs.tags,
      ...inputs.tagSpecifications.map((each) => each.tags),
    ])
      assert.deepEqual(
        Object.keys(byName(tags)).map((name) => sent[name]),
        trimmed(tags),
      );
  });

  it("reaches a script in a proxy's password", async () => {
    const urlOf = (password) => `http://u%40corp:${password}@proxy.example:3128`;
    const urls = accepted(60, (password) => siteFields.proxy.safeParse({ httpProxy: urlOf(password) }).success).map(
      urlOf,
    );
    const { result } = await new MockStack().run(() =>
      resolved(urls.map((httpProxy) => readArguments("proxy", siteFields.proxy, { httpProxy }))),
    );
    const { network } = read({}).spec;
    const each = result.map((proxy) => `${proxyFiles(proxy, network)[0].content}printf '%s\\0' "$HTTPS_PROXY"\n`);
    assert.deepEqual(
      bash((file) => `source ${file}`, each.join("")),
      urls,
    );
  });
});
