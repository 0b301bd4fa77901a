import assert from "node:assert/strict";
import { createPrivateKey, X509Certificate } from "node:crypto";
import { mock } from "node:test";
import { resolved } from "../../cli/mock-run";
import { EtcdTls } from "../../components";
import { MockStack, tenLineStack } from "./support/mock-stack";

const DAY = 86_400_000;
const USES = { "1.3.6.1.5.5.7.3.1": "server", "1.3.6.1.5.5.7.3.2": "client" };
const days = ({ validFrom, validTo }) => (Date.parse(validTo) - Date.parse(validFrom)) / DAY;

describe("certificates", () => {
  let built, files;
  before(async () => {
    built = (await tenLineStack()).update;
    files = built.files("controller-1");
  });
  const certificate = (name) => new X509Certificate(files[`/etc/kubernetes/pki/${name}.crt`]);
  const AUTHORITIES = ["ca", "etcd/ca", "front-proxy-ca"];

  it("come from three P-256 CAs of ten years", () => {
    for (const ca of AUTHORITIES.map(certificate)) {
      assert.deepEqual([ca.ca, days(ca), ca.publicKey.asymmetricKeyDetails.namedCurve], [true, 3650, "prime256v1"]);
    }
  });

  for (const [name, issuer, subject, uses, keyType = "ec"] of [
    ["apiserver", "ca", "CN=kube-apiserver", "server", "rsa"],
    ["apiserver-kubelet-client", "ca", "CN=kube-apiserver-kubelet-client", "client"],
    ["bootkube", "ca", "O=system:masters CN=bootkube", "client"],
    ["front-proxy-client", "front-proxy-ca", "CN=front-proxy-client", "client"],
    ["apiserver-etcd-client", "etcd/ca", "CN=kube-apiserver-etcd-client", "client"],
    ["etcd/server", "etcd/ca", "CN=controller-1", "server client"],
    ["etcd/peer", "etcd/ca", "CN=controller-1", "server client"],
  ]) {
    it(`${name} is signed by ${issuer} alone, for a year, and lies beside its key`, () => {
      const leaf = certificate(name);
      assert.deepEqual(
        AUTHORITIES.filter((ca) => leaf.verify(certificate(ca).publicKey)),
        [issuer],
      );
      assert.deepEqual(
        [
          leaf.subject.replaceAll("\n", " "),
          leaf.keyUsage.map((use) => USES[use]).join(" "),
          leaf.publicKey.asymmetricKeyType,
          days(leaf),
          leaf.ca,
        ],
        [`${subject} serialNumber=0`, uses, keyType, 365, false],
      );
      assert.ok(leaf.checkPrivateKey(createPrivateKey(files[`/etc/kubernetes/pki/${name}.key`])));
    });
  }

  it("name every way to the API and to a member", () => {
    const names = (name) =>
      certificate(name)
        .subjectAltName.replace(/DNS:|IP Address:/g, "")
        .split(", ");
    const service = [
      "kubernetes",
      "kubernetes.default",
      "kubernetes.default.svc",
      "kubernetes.default.svc.cluster.local",
    ];
    assert.deepEqual(names("apiserver"), [
      ...service,
      "localhost",
      built.one("LoadBalancer").outputs.dnsName,
      "127.0.0.1",
      "10.3.0.1",
      "10.0.0.10",
      "10.0.32.11",
      "10.0.64.12",
    ]);
    assert.deepEqual(
      [names("etcd/server"), names("etcd/peer")],
      [["localhost", "10.0.32.11", "127.0.0.1"], ["10.0.32.11"]],
    );
  });

  it("report the first expiry", async () => {
    const ends = built.all("LocallySignedCert").map(({ outputs }) => outputs.validityEndTime);
    assert.equal(await resolved(built.result.certificatesExpireAt), ends.sort()[0]);
  });

  it("are renewed once in every eight months, even after they have expired, under the same CA and keys", async () => {
    const [stack, start, seen] = [new MockStack(), Date.UTC(2030, 0, 1), []];
    let last;
    for (const day of [0, 243, 244, 245, 1000]) {
      const clock = mock.method(Date, "now", () => start + day * DAY);
      const update = await stack
        .run(() => new EtcdTls("etcd", { members: { a: "192.0.2.1" } }))
        .finally(() => clock.mock.restore());
      const changed = new Set(update.changedSince(last ?? update).map((id) => id.split(" ")[0]));
      seen.push([day, (Date.parse(await resolved(update.result.expireAt)) - start) / DAY, ...changed]);
      last = update;
    }
    const renewal = ["CertRequest", "LocallySignedCert"];
    assert.deepEqual(seen, [
      [0, 365],
      [243, 365],
      [244, 609, ...renewal],
      [245, 609],
      [1000, 1365, ...renewal],
    ]);
  });
});
