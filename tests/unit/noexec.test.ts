import assert from "node:assert/strict";
import { listAssets, readAsset } from "../../components/node/files";
import { DATA_FOLDERS } from "../../components/kubelet/mounts";
import { FILES } from "../../components/versions";

describe("Flatcar's /etc, which is mounted noexec", () => {
  it("holds no program that one of our units executes", () => {
    const commands = listAssets("units").flatMap((name) => readAsset(`units/${name}`).match(/^Exec\w+=.*/gm) ?? []);
    assert.ok(commands.includes(`ExecStart=/bin/bash ${FILES.etcdWrapper}`));
    assert.deepEqual(
      commands.filter((command) => /^\w+=\W*etc\//.test(command)),
      [],
    );
  });

  it("does not hold the ECR credential provider, which lies in a folder that the kubelet sees", () => {
    const folder = FILES.ecrProvider.replace(/\/[^/]+$/, "");
    assert.match(folder, /^\/opt\//);
    assert.ok(DATA_FOLDERS.includes("/opt"));
    assert.ok(readAsset("scripts/install-ecr-provider").includes(`program=${FILES.ecrProvider}\n`));
  });
});
