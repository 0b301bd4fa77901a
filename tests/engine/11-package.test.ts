import assert from "node:assert/strict";
import { existsSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import path from "node:path";
import execa from "execa";
import { Stack } from "../../lab/engine";
import { repositoryRoot } from "../../lab/tools";
import { scratchFolder, startAws } from "./support/cluster";

describe("the packed tarball, installed in an empty project @ci", () => {
  let project: string;
  const inProject = (file: string, ...args: string[]) => execa(file, args, { cwd: project });

  before(async () => {
    project = scratchFolder();
    // The suite's set-up has just built dist/.
    const pack = ["pack", "--ignore-scripts", "--json", "--pack-destination", project];
    const [{ filename }] = JSON.parse((await execa("npm", pack, { cwd: repositoryRoot })).stdout);
    writeFileSync(path.join(project, "package.json"), JSON.stringify({ name: "stranger", private: true }));
    await inProject("npm", "install", "--prefer-offline", "--no-audit", "--no-fund", "--ignore-scripts", filename);
  });

  it("holds neither the lab nor the tests", () => {
    const entries = readdirSync(path.join(project, "node_modules/pulumi-lokomotive"));
    assert.ok(entries.includes("assets"));
    assert.ok(!entries.includes("lab") && !entries.includes("tests"), entries.join(" "));
  });

  it("type-checks the README's program, and not a misspelling of it", async () => {
    const readme = readFileSync(path.join(repositoryRoot, "README.md"), "utf8");
    const blocks = [...readme.matchAll(/^```(?:ts|typescript)\n(.*?)^```/gms)].map(([, code]) => code);
    const program = blocks.find((code) => code.includes("new LokomotiveCluster("));
    writeFileSync(path.join(project, "index.ts"), program);
    writeFileSync(path.join(project, "misspelt.ts"), program.replace("workerPools", "wrokerPools"));
    const options = "--noEmit --strict --skipLibCheck --target es2020 --module commonjs --moduleResolution node";
    const check = inProject("node_modules/.bin/tsc", ...options.split(" "), "index.ts", "misspelt.ts");
    const { stdout } = await check.catch((failure) => failure);
    assert.match(stdout, /^misspelt\.ts\(\d+,\d+\): error .*wrokerPools.*$/);
  });

  it("renders a cluster", async () => {
    const args = {
      name: "packed",
      kubernetesVersion: "1.36.2",
      aws: {},
      workerPools: { general: { count: 2, instanceTypes: ["m7i.large"] } },
    };
    writeFileSync(path.join(project, "cluster.json"), JSON.stringify(args));
    await inProject("node_modules/.bin/pulumi-lokomotive", "render", "cluster.json", "--out", "out");
    for (const node of ["controller-0", "general"]) {
      const pointer = JSON.parse(readFileSync(path.join(project, "out/nodes", node, "user-data.json"), "utf8"));
      const key = new URL(pointer.ignition.config.replace.source).pathname;
      assert.ok(existsSync(path.join(project, "out/bucket", key)), key);
    }
  });

  it("gives its schema to `pulumi package get-schema`", async () => {
    const stack = await Stack.create({ aws: await startAws(), folder: scratchFolder() });
    const installed = path.join(project, "node_modules/pulumi-lokomotive");
    const { stdout } = await stack.run(["package", "get-schema", `${installed}/`], {
      env: { PULUMI_NODEJS_TRANSPILE_ONLY: "" },
    });
    const cluster = JSON.parse(stdout).resources["pulumi-lokomotive:index:LokomotiveCluster"];
    assert.deepEqual(cluster.requiredInputs, ["kubernetesVersion"]);
    assert.ok(cluster.inputProperties.workerPools.description);
    assert.ok("kubeconfig" in cluster.properties);
  });
});
