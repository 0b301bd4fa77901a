import assert from "node:assert/strict";
import { bootUrl } from "../../lab/metal";
import { waitFor } from "../../lab/nodes";
import { mistypedUnit, SYSCTL } from "../boot/scenarios/changed-files";
import { bootId } from "../boot/support/on-nodes";
import { fileSnippet } from "../unit/support/samples";
import { MetalCluster } from "./support/metal-cluster";

describe("a worker's snippets on bare metal, with sshd on another port", () => {
  const cluster = new MetalCluster("edits");
  const worker = () => cluster.machine("work");
  const withSnippets = (snippets: string[], options = {}) => {
    cluster.args.workerPools.general.snippets = snippets;
    return cluster.up(options);
  };

  before("pulumi up", async () => {
    const { rack } = cluster;
    const [ctl, work] = [await rack.add("ctl"), await rack.add("work")];
    Object.assign(cluster.args, {
      bareMetal: { apiEndpoint: ctl.address, bootUrl, sshPort: 2222 },
      controllers: { machines: { ctl } },
      workerPools: { general: { machines: { work }, labels: { "node-role.kubernetes.io/worker": "" } } },
    });
    cluster.stack = await cluster.createStack("cluster");
    await cluster.up();
  });

  it("reload a sysctl, with no reboot", async () => {
    const boot = await bootId(worker());
    await withSnippets([SYSCTL.snippet]);
    assert.deepEqual([await SYSCTL.valueOn(worker()), await bootId(worker())], ["321", boot]);
    assert.equal((await cluster.get("node", "work")).metadata.labels["node-role.kubernetes.io/worker"], "");
  });

  it("reboot it when that is dropped, as the preview has said, and put it back in service", async () => {
    const boot = await bootId(worker());
    const { output } = await withSnippets([], { skipPreview: false });
    assert.match(
      output,
      /workerPools.general: work\n\s+- is drained first\n\s+- reboots.*\n\s+because of workerPools.general.snippets\[0]/,
    );
    assert.notEqual(await bootId(worker()), boot);
    assert.notEqual(await SYSCTL.valueOn(worker()), "321");
    await cluster.assertReadyNodes("ctl", "work");
  });

  it("are reverted if a unit fails, which is named", async () => {
    const { output } = await withSnippets([mistypedUnit], { expectFailure: true });
    assert.match(output, /was reverted, at stage units: the unit agent\.service of your snippets has failed/);
    assert.equal(await worker().succeeds(["test", "-e", "/etc/systemd/system/agent.service"]), false);
  });

  it("are reverted if Docker fails until it has used up its starts, and the kubelet comes back", async () => {
    const dropIn = fileSnippet(
      "/etc/systemd/system/docker.service.d/50-a.conf",
      "[Service]\nExecStartPre=/bin/false\n",
    );
    const { output } = await withSnippets([dropIn], { expectFailure: true });
    assert.match(output, /was reverted, at stage/);
    assert.ok(await worker().succeeds(["systemctl", "is-active", "--quiet", "docker.service"]));
  });

  it("are reverted with another reboot if it fails after one, and the next up ends well", async () => {
    const RULE = "/etc/udev/rules.d/90-a.rules";
    const { output } = await withSnippets([mistypedUnit, fileSnippet(RULE, "# a")], { expectFailure: true });
    assert.match(output, /was reverted with a reboot, at stage units/);
    const boots = worker().boots;
    await waitFor(
      "the second reboot",
      { seconds: 120 },
      async () => worker().boots > boots && (await bootId(worker())),
    );
    assert.equal(await worker().succeeds(["test", "-e", RULE]), false);
    await withSnippets([]);
    await cluster.assertReadyNodes("ctl", "work");
  });

  it("and a preview names the worker that has left the program", async () => {
    const { output } = await cluster.with({ workerPools: {} }, () => cluster.preview());
    assert.match(output, /! DRAINS AND REMOVES work/);
  });
});
