import assert from "node:assert/strict";
import sshpk from "sshpk";
import { renderTo } from "../../../cli/render-cluster";
import { bareMetal, filesOf, machine } from "./support";

describe("rendering a cluster's workers in batches", () => {
  const key = sshpk.generatePrivateKey("ed25519");
  const args = bareMetal(
    {
      sshKeys: [key.toPublic().toString("ssh")],
      controllers: { machines: { c1: machine(11) } },
      workerPools: {
        a: { machines: { a1: machine(21) } },
        b: {
          count: 2,
          labels: { pool: "b" },
          machines: { b1: machine(22), b2: machine(23, { labels: { own: "x" } }) },
        },
      },
    },
    { sshPrivateKey: key.toString("openssh") },
  );
  let whole, batched;

  async function render(workersInBatch: number) {
    const files = {};
    await renderTo("k", args, { workersInBatch, append: (name, text) => (files[name] = (files[name] ?? "") + text) });
    return files;
  }

  before(async () => {
    whole = await render(3);
    batched = await render(2);
  });

  it("gives the same files, and the same boot files byte for byte", () => {
    assert.deepEqual(Object.keys(batched).sort(), Object.keys(whole).sort());
    for (const name of Object.keys(whole).filter((file) => /^(boot|matchbox)\//.test(file))) {
      assert.equal(batched[name], whole[name], name);
    }
  });

  it("gives every batch the cluster's one CA", () => {
    const caOf = (node) => filesOf(batched[`nodes/${node}/config.ign`])["/etc/kubernetes/pki/ca.crt"];
    for (const node of ["a1", "b2"]) assert.equal(caOf(node), batched["bootkube/tls/ca.crt"]);
  });

  it("lists the same resources, and every machine among the cluster's inputs", () => {
    const [one, other] = [whole, batched].map((files) => JSON.parse(files["resources.json"]));
    const names = (resources) => resources.map(({ type, name }) => `${type} ${name}`);
    const machines = (resources) =>
      resources.find(({ type }) => type.endsWith(":LokomotiveCluster")).inputs.workerPools.b.machines;
    assert.deepEqual(names(other), names(one));
    assert.deepEqual(machines(other), machines(one));
  });
});
