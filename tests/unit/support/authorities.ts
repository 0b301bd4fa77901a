// CAs as a user would make them, with openssl.
import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";

export const openssl = (...args: string[]) => execFileSync("openssl", args, { encoding: "utf8", stdio: "pipe" });

export const ecKey = (curve = "prime256v1") => openssl("ecparam", "-genkey", "-name", curve);

export function makeCertificate(
  subject,
  { privateKey = ecKey(), issuer = undefined, days = 3000, extensions = ["basicConstraints=critical,CA:TRUE"] } = {},
) {
  const folder = mkdtempSync(`${tmpdir()}/lokomotive-ca-`);
  const file = (name, content) => (writeFileSync(`${folder}/${name}`, content), `${folder}/${name}`);
  try {
    const certificate = openssl(
      ...[
        "req",
        "-x509",
        "-config",
        "/dev/null",
        "-subj",
        subject,
        "-days",
        `${days}`,
        "-key",
        file("key", privateKey),
      ],
      ...(issuer ? ["-CA", file("issuer", issuer.certificate), "-CAkey", file("issuer-key", issuer.privateKey)] : []),
      ...extensions.flatMap((extension) => ["-addext", extension]),
    );
    return { certificate, privateKey };
  } finally {
    rmSync(folder, { recursive: true });
  }
}

/** A company's root, and the cluster's CA beneath it. `ca` is the argument: that CA's key, and both certificates. */
export function companyCa() {
  const root = makeCertificate("/CN=Example root");
  const own = makeCertificate("/O=Example/CN=Kubernetes", { issuer: root, privateKey: ecKey("secp384r1") });
  return { root, own, ca: { certificate: own.certificate + root.certificate, privateKey: own.privateKey } };
}
