import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import path from "node:path";
import execa from "execa";
import { installConda, repositoryRoot } from "../../lab/tools";

describe("the GitHub workflows @ci", () => {
  let actionlint: string;
  before(async () => {
    actionlint = path.join(await installConda("actionlint", ["actionlint=1.7.12"], console.log), "bin/actionlint");
  });

  it("pass actionlint", async () => {
    const { stdout, stderr, exitCode } = await execa(actionlint, ["-verbose"], { cwd: repositoryRoot, reject: false });
    assert.deepEqual({ stdout, exitCode }, { stdout: "", exitCode: 0 });
    assert.match(stderr, /Found 0 errors in 2 files/);
  });

  it("would not with a misspelt permission", async () => {
    const workflow = readFileSync(path.join(repositoryRoot, ".github/workflows/publish.yml"), "utf8");
    const { stdout } = await execa(actionlint, ["-"], {
      input: workflow.replace("id-token", "idtoken"),
      reject: false,
    });
    assert.match(stdout, /unknown permission scope "idtoken"/);
  });
});
