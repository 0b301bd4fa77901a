import assert from "node:assert/strict";
import { X509Certificate } from "node:crypto";
import path from "node:path";
import { ageCertificates } from "../../lab/certificates";
import { Stack } from "../../lab/engine";
import { companyCa } from "../unit/support/authorities";
import { scratchFolder, startAws } from "./support/cluster";

describe("certificates, from the real engine and tls provider", () => {
  const { own, ca } = companyCa();
  let stack: Stack;
  let first;
  let aged;

  before(async () => {
    stack = await Stack.create({
      aws: await startAws(),
      folder: scratchFolder(),
      project: path.join(__dirname, "certificates"),
    });
    await stack.setConfig({ ca });
    assert.doesNotMatch((await stack.preview()).output, /certificates: /);
    await stack.up({ skipPreview: true });
    first = await stack.outputs();
  });

  it("come from the user's intermediate CA, whose key stays out of the state", async () => {
    assert.ok(
      new X509Certificate(first.given.apiServer.certificate).verify(new X509Certificate(own.certificate).publicKey),
    );
    assert.doesNotMatch(JSON.stringify(await stack.export()), /PRIVATE KEY/);
  });

  it("are announced in a preview once they are due, and renewed with no edit, under the same CAs and keys", async () => {
    aged = await ageCertificates(stack, 400);
    const due = new Date(Date.now() - (400 - 730 / 3) * 86_400_000).toISOString().slice(0, 7);
    assert.match(
      (await stack.preview()).output,
      new RegExp(`certificates: they have been due for renewal since ${due}`),
    );
    await stack.up({ skipPreview: true });
    const { made } = await stack.outputs<typeof first>();
    assert.deepEqual([made.ca, made.serviceAccountPublicKey], [first.made.ca, first.made.serviceAccountPublicKey]);
    for (const leaf of [
      "apiServer",
      "kubeletClient",
      "frontProxyClient",
      "controllerManager",
      "scheduler",
      "bootkube",
      "admin",
    ]) {
      assert.match(new X509Certificate(made[leaf].certificate).subject, /^serialNumber=1$/m);
      assert.equal(made[leaf].privateKey, first.made[leaf].privateKey);
    }
  });

  it("then preview no change and no warning, even after a refresh", async () => {
    const { output } = await stack.preview({ args: ["--refresh", "--expect-no-changes"] });
    assert.doesNotMatch(output, /certificates: /);
  });

  it("can be backdated on a lab machine", async () => {
    const { ca, admin } = first.made;
    const files = { "ca.crt": ca.certificate, "admin.conf": `client-certificate-data: ${btoa(admin.certificate)}` };
    const exec = async ([command, file], options?) =>
      command === "sh" ? Object.keys(files).join("\n") : (files[file] = options?.input ?? files[file]);
    await aged.install({ exec });
    const twin = new X509Certificate(atob(files["admin.conf"].split(" ")[1]));
    assert.equal(files["ca.crt"], ca.certificate);
    assert.ok(twin.verify(new X509Certificate(ca.certificate).publicKey) && Date.parse(twin.validTo) < Date.now());
  });
});
