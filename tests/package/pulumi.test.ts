import assert from "node:assert/strict";
import path from "node:path";
import { OperationOptions, Stack } from "../../lab/engine";
import { listNodes, LocalAws } from "../../lab/local-aws";
import { scratchFolder, startAws } from "../engine/support/cluster";
import { fromGit, fromTarball, ProgramKind, Project } from "./support/project";

const CLUSTER = "pulumi-lokomotive:index:LokomotiveCluster";

describe("the installed package, on the real engine", () => {
  let aws: LocalAws;
  before(async () => (aws = await startAws()));

  async function newStack(project: Project, kind: ProgramKind) {
    const folder = project.writeProgram(kind);
    if (kind === "esm") await project.run("tsc", "--noCheck", "--project", kind);
    const stack = await Stack.create({ aws, folder: scratchFolder(), project: folder });
    const env = { LAB_NODE: project.node, PATH: project.PATH };
    return { stack, env, preview: (options: OperationOptions = {}) => stack.preview({ ...options, env }) };
  }

  it("constructs a new cluster as a remote component", async () => {
    const { steps } = await (await newStack(await fromTarball(), "remote")).preview();
    const created = (type: string) => steps.filter((step) => step.type === type).map(({ op, name }) => `${op} ${name}`);
    assert.deepEqual(created(CLUSTER), ["create prod"]);
    assert.deepEqual(
      created("aws:ec2/instance:Instance").sort(),
      [0, 1, 2].map((index) => `create prod/controller-${index}`),
    );
  });

  // One `up` takes two minutes. Every other way to run the program must find nothing to change in what it made.
  describe("after `pulumi up` of the README's program, from the tarball and CommonJS", () => {
    let state: string;
    let first: Awaited<ReturnType<typeof newStack>>;
    before(async () => {
      first = await newStack(await fromTarball(), "commonjs");
      await first.stack.up({ skipPreview: true, env: { PULUMI_NODEJS_TRANSPILE_ONLY: "" } });
      state = path.join(scratchFolder(), "state.json");
      await first.stack.run(["stack", "export", "--file", state]);
    });

    it("has three controllers, two workers and a kubeconfig", async () => {
      assert.deepEqual(
        (await listNodes(aws)).map(({ name }) => name),
        ["controller-0", "controller-1", "controller-2", "general", "general"],
      );
      assert.match((await first.stack.outputs<Record<string, string>>()).kubeconfig, /^kind: Config$/m);
    });

    const others = [
      ["the tarball", fromTarball, "esm", "baseline"],
      ["a git URL, on Node 24", fromGit, "commonjs", "baseline"],
      ["a git URL, on Node 24", fromGit, "esm", undefined],
      ["a git URL, on Node 24", fromGit, "remote", undefined],
    ] as const;
    for (const [source, install, kind, policy] of others) {
      it(`previews no change from ${source}, as ${kind}${policy ? ", under the policy pack" : ""}`, async () => {
        const project = await install();
        const { stack, preview } = await newStack(project, kind);
        await stack.run(["stack", "import", "--file", state]);
        const args = policy ? ["--policy-pack", path.join(project.installed, "policy")] : [];
        const { steps, output } = await preview({ args });
        assert.deepEqual(
          steps.filter(({ type }) => type !== "pulumi:providers:pulumi-lokomotive"),
          [],
        );
        assert.match(output, /\d{3} unchanged/);
        if (policy) assert.match(output, /lokomotive-baseline@v/);
      });
    }

    it("gives its join, as a remote component, to a remote WorkerPool in another stack", async () => {
      const project = await fromTarball();
      const [{ stack: cluster }, { stack: pool }] = [
        await newStack(project, "remote"),
        await newStack(project, "pool"),
      ];
      await cluster.run(["stack", "import", "--file", state]);
      await cluster.up({ skipPreview: true });
      const env = { PULUMI_BACKEND_URL: cluster.invocation("pulumi", []).env.PULUMI_BACKEND_URL };
      await pool.run(["stack", "init", "lab"], { env });
      await pool.up({ env });
      assert.equal((await listNodes(aws)).filter(({ name }) => name === "apart").length, 1);
      assert.deepEqual(
        (await pool.preview({ env })).steps.map(({ op }) => op),
        ["read"],
      );
    });
  });

  describe("from a git URL, on Node 24", () => {
    it("runs `pulumi up` of the README's program", async () => {
      const earlier = (await listNodes(aws)).length;
      const { stack, env } = await newStack(await fromGit(), "commonjs");
      await stack.up({ skipPreview: true, env });
      assert.equal((await listNodes(aws)).length - earlier, 5);
      assert.match((await stack.outputs<Record<string, string>>()).kubeconfig, /^kind: Config$/m);
    });
  });
});
