// Mocks the tls provider with real keys and certificates, which nothing keeps.
import "reflect-metadata";
import { createPrivateKey, createPublicKey, generateKeyPair, generateKeyPairSync, webcrypto } from "node:crypto";
import { promisify } from "node:util";
import * as x509 from "@peculiar/x509";
import sshpk from "sshpk";

x509.cryptoProvider.set(webcrypto as Parameters<typeof x509.cryptoProvider.set>[1]);

interface Subject {
  commonName: string;
  organization?: string;
  serialNumber?: string;
}

interface Request {
  privateKeyPem: string;
  subject: Subject;
  dnsNames?: string[];
  ipAddresses?: string[];
}

interface Issuer {
  caCertPem: string;
  caPrivateKeyPem: string;
}

interface Terms {
  validityPeriodHours: number;
  allowedUses: string[];
}

const KEY_USES: Record<string, number> = {
  digital_signature: x509.KeyUsageFlags.digitalSignature,
  key_encipherment: x509.KeyUsageFlags.keyEncipherment,
  cert_signing: x509.KeyUsageFlags.keyCertSign,
  crl_signing: x509.KeyUsageFlags.cRLSign,
};
const EXTENDED_USES: Record<string, string> = {
  server_auth: x509.ExtendedKeyUsage.serverAuth,
  client_auth: x509.ExtendedKeyUsage.clientAuth,
};

const newKeys = promisify(generateKeyPair);

const pem = (item: { toString(format: "pem"): string }): string => `${item.toString("pem")}\n`;

export async function importKeys(privateKeyPem: string): Promise<webcrypto.CryptoKeyPair> {
  const key = createPrivateKey(privateKeyPem);
  const algorithm =
    key.asymmetricKeyType === "rsa"
      ? { name: "RSASSA-PKCS1-v1_5", hash: "SHA-256" }
      : { name: "ECDSA", namedCurve: key.export({ format: "jwk" }).crv! };
  const [privateKey, publicKey] = await Promise.all([
    webcrypto.subtle.importKey("pkcs8", key.export({ type: "pkcs8", format: "der" }), algorithm, false, ["sign"]),
    webcrypto.subtle.importKey("spki", createPublicKey(key).export({ type: "spki", format: "der" }), algorithm, true, [
      "verify",
    ]),
  ]);
  return { privateKey, publicKey };
}

function distinguishedName({ commonName, organization, serialNumber }: Subject): x509.JsonName {
  const parts = { O: organization, CN: commonName, "2.5.4.5": serialNumber };
  return Object.entries(parts).flatMap(([type, value]): x509.JsonName =>
    value === undefined ? [] : [{ [type]: [value] }],
  );
}

export const signingAlgorithm = (key: webcrypto.CryptoKey): { name: string; hash: string } => ({
  name: key.algorithm.name,
  hash: "SHA-256",
});

async function sign(
  { validityPeriodHours, allowedUses }: Terms,
  fields: Pick<x509.X509CertificateCreateWithKeyParams, "subject" | "issuer" | "publicKey" | "signingKey">,
  extensions: x509.Extension[],
): Promise<Record<"certPem" | "validityStartTime" | "validityEndTime", string>> {
  const notBefore = new Date(Math.floor(Date.now() / 1000) * 1000);
  const notAfter = new Date(notBefore.getTime() + validityPeriodHours * 3_600_000);
  const extended = allowedUses.flatMap((use) => EXTENDED_USES[use] ?? []);
  const certificate = await x509.X509CertificateGenerator.create({
    ...fields,
    notBefore,
    notAfter,
    signingAlgorithm: signingAlgorithm(fields.signingKey),
    extensions: [
      new x509.BasicConstraintsExtension(allowedUses.includes("cert_signing"), undefined, true),
      new x509.KeyUsagesExtension(
        allowedUses.reduce<number>((flags, use) => flags | (KEY_USES[use] ?? 0), 0),
        true,
      ),
      ...(extended.length > 0 ? [new x509.ExtendedKeyUsageExtension(extended)] : []),
      ...extensions,
    ],
  });
  return {
    certPem: pem(certificate),
    validityStartTime: notBefore.toISOString(),
    validityEndTime: notAfter.toISOString(),
  };
}

export async function privateKey({
  algorithm,
  rsaBits = 2048,
}: {
  algorithm: string;
  rsaBits?: number;
}): Promise<object> {
  if (algorithm === "ED25519") {
    const key = sshpk.generatePrivateKey("ed25519");
    key.comment = "throw-away";
    return { privateKeyOpenssh: key.toString("openssh"), publicKeyOpenssh: `${key.toPublic().toString("ssh")}\n` };
  }
  const isRsa = algorithm === "RSA";
  const pair = isRsa ? await newKeys("rsa", { modulusLength: rsaBits }) : await newKeys("ec", { namedCurve: "P-256" });
  return {
    privateKeyPem: pair.privateKey.export({ type: isRsa ? "pkcs1" : "sec1", format: "pem" }),
    publicKeyPem: pair.publicKey.export({ type: "spki", format: "pem" }),
  };
}

function alternativeNames({ dnsNames = [], ipAddresses = [] }: Request): x509.Extension[] {
  const names = [
    ...dnsNames.map((value) => ({ type: "dns" as const, value })),
    ...ipAddresses.map((value) => ({ type: "ip" as const, value })),
  ];
  return names.length > 0 ? [new x509.SubjectAlternativeNameExtension(names)] : [];
}

export async function selfSignedCert(inputs: Request & Terms): Promise<object> {
  const { privateKey: signingKey, publicKey } = await importKeys(inputs.privateKeyPem);
  const subject = distinguishedName(inputs.subject);
  return sign(inputs, { subject, issuer: subject, publicKey, signingKey }, [
    await x509.SubjectKeyIdentifierExtension.create(publicKey),
    ...alternativeNames(inputs),
  ]);
}

export async function certRequest(inputs: Request): Promise<object> {
  const keys = await importKeys(inputs.privateKeyPem);
  const request = await x509.Pkcs10CertificateRequestGenerator.create({
    name: distinguishedName(inputs.subject),
    keys,
    signingAlgorithm: signingAlgorithm(keys.privateKey),
    extensions: alternativeNames(inputs),
  });
  return { certRequestPem: pem(request) };
}

async function readIssuer({
  caCertPem,
  caPrivateKeyPem,
}: Issuer): Promise<{ signingKey: webcrypto.CryptoKey; name: x509.Name; keyIdentifier: x509.Extension }> {
  const ca = new x509.X509Certificate(caCertPem);
  return {
    signingKey: (await importKeys(caPrivateKeyPem)).privateKey,
    name: ca.subjectName,
    keyIdentifier: await x509.AuthorityKeyIdentifierExtension.create(ca.publicKey),
  };
}

/** By certificate and key. */
const issuers = new Map<string, ReturnType<typeof readIssuer>>();

export async function locallySignedCert(inputs: Terms & Issuer & { certRequestPem: string }): Promise<object> {
  const request = new x509.Pkcs10CertificateRequest(inputs.certRequestPem);
  const pair = inputs.caCertPem + inputs.caPrivateKeyPem;
  if (!issuers.has(pair)) issuers.set(pair, readIssuer(inputs));
  const { signingKey, name, keyIdentifier } = await issuers.get(pair)!;
  const fields = { subject: request.subjectName, issuer: name, publicKey: request.publicKey, signingKey };
  return sign(inputs, fields, [...request.extensions, keyIdentifier]);
}

/** Makes many clients' keys and certificates from one CA, with no requests. */
export async function clientIssuer(
  { caCertPem, caPrivateKeyPem }: Issuer,
  validityPeriodHours: number,
): Promise<(subject: Subject) => Promise<{ certificate: string; privateKey: string }>> {
  const { signingKey, name, keyIdentifier } = await readIssuer({ caCertPem, caPrivateKeyPem });
  const terms = { validityPeriodHours, allowedUses: ["digital_signature", "client_auth"] };
  return async (subject) => {
    const { privateKey, publicKey } = generateKeyPairSync("ec", {
      namedCurve: "P-256",
      privateKeyEncoding: { type: "sec1", format: "pem" },
      publicKeyEncoding: { type: "spki", format: "der" },
    });
    const fields = { subject: distinguishedName(subject), issuer: name, publicKey, signingKey };
    return { certificate: (await sign(terms, fields, [keyIdentifier])).certPem, privateKey };
  };
}
