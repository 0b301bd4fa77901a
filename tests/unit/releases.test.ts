import assert from "node:assert/strict";
import { publicNames, readApi } from "../../scripts/api-reference";
import { lossesOf } from "./support/recorded-stack";
import { missing, recordOf, RELEASES } from "./support/releases";

describe("compatibility", () => {
  let names;
  before(() => (names = publicNames(readApi())));

  for (const release of RELEASES) {
    describe(`with ${release}`, () => {
      it("keeps every export, argument and output", () => {
        assert.deepEqual(missing(recordOf(release, "names"), names), []);
      });

      it("would replace no key, volume or controller of its AWS stack", async () => {
        assert.deepEqual(await lossesOf(recordOf(release, "throw-away-stack")), []);
      });

      it("would replace no key, remove no worker and grant no permit again in its bare-metal stack", async () => {
        assert.deepEqual(await lossesOf(recordOf(release, "throw-away-metal-stack")), []);
      });
    });

    describe(`with ${release}, would notice`, () => {
      it("a new machine, a key of another kind and a renamed volume", async () => {
        const stack = recordOf(release, "throw-away-stack");
        const find = (suffix: string) => stack.deployment.resources.find(({ urn }) => urn.endsWith(suffix));
        find("PrivateKey::throw-away/etcd-ca").inputs.ecdsaCurve = "P384";
        const volume = structuredClone(find("Volume::throw-away/controller-0"));
        stack.deployment.resources.push({ ...volume, urn: `${volume.urn}-old` });
        const controllers = { count: 3, instanceRevisions: { "controller-1": 1 } };
        assert.deepEqual(await lossesOf(stack, { controllers }), [
          "delete Volume throw-away/controller-0-old",
          "replace Instance throw-away/controller-1: userData",
          "replace PrivateKey throw-away/etcd-ca: ecdsaCurve",
          "replace SelfSignedCert throw-away/etcd-ca: privateKeyPem",
        ]);
      });

      it("an SSH key of another kind, and SSH steps that are renamed, replaced or run again", async () => {
        const stack = recordOf(release, "throw-away-metal-stack");
        const find = (name: string) => stack.deployment.resources.find(({ urn }) => urn.endsWith(`throw-away/${name}`));
        find("ssh").inputs.algorithm = "RSA";
        find("work-a/node").urn += "-old";
        find("work-b/node").inputs.triggers = ["old"];
        find("ctl-a/may-bootstrap").urn = find("ctl-a/may-bootstrap").urn.replace(/bootstrap$/, "start");
        find("ctl-b/may-bootstrap").inputs.logging = "none";
        find("ctl-b/may-rejoin").inputs.triggers = ["old"];
        assert.deepEqual(await lossesOf(stack), [
          "create Command throw-away/ctl-a/may-bootstrap",
          "delete Command throw-away/ctl-a/may-start",
          "delete Command throw-away/work-a/node-old",
          "repeat Command throw-away/ctl-b/may-bootstrap: logging",
          "replace Command throw-away/ctl-b/may-rejoin: triggers",
          "replace Command throw-away/work-b/node: triggers",
          "replace PrivateKey throw-away/ssh: algorithm",
        ]);
      });
    });
  }
});
