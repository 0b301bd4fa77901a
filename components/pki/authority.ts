import * as pulumi from "@pulumi/pulumi";
import * as tls from "@pulumi/tls";
import { childName } from "../engine/naming";

const YEAR_HOURS = 365 * 24;
/** Eight months, so that a one-year certificate is replaced with at least four left. */
const RENEWAL_PERIOD_MS = ((YEAR_HOURS * 2) / 3) * 3_600_000;

export const P256 = { algorithm: "ECDSA", ecdsaCurve: "P256" };
const RSA = { algorithm: "RSA", rsaBits: 2048 };

/** A certificate and its key. */
export interface KeyPair {
  /** The certificate, in PEM. */
  certificate: pulumi.Input<string>;
  /** The private key, in PEM. Secret. */
  privateKey: pulumi.Input<string>;
}

export interface Leaf {
  commonName: string;
  organization?: string;
  uses: ("server_auth" | "client_auth")[];
  dnsNames?: pulumi.Input<pulumi.Input<string>[]>;
  ipAddresses?: pulumi.Input<pulumi.Input<string>[]>;
  rsa?: boolean;
}

export function renewalPeriod(caStart: string, now: number): number {
  return Math.max(0, Math.floor((now - Date.parse(caStart)) / RENEWAL_PERIOD_MS));
}

export function earliest(times: pulumi.Output<string>[]): pulumi.Output<string> {
  return pulumi.all(times).apply((all) => new Date(Math.min(...all.map(Date.parse))).toISOString());
}

/** A ten-year CA that issues one-year certificates. */
export class Authority {
  readonly pair: KeyPair;
  /** When the CA, and each certificate issued so far, ends. */
  readonly expiries: pulumi.Output<string>[];
  private readonly period: pulumi.Output<string>;

  constructor(
    private readonly name: string,
    commonName: string,
    private readonly parent: pulumi.Resource,
    protect: boolean,
  ) {
    const key = new tls.PrivateKey(name, P256, { parent, protect });
    const certificate = new tls.SelfSignedCert(
      name,
      {
        privateKeyPem: key.privateKeyPem,
        subject: { commonName },
        isCaCertificate: true,
        setSubjectKeyId: true,
        validityPeriodHours: 10 * YEAR_HOURS,
        allowedUses: ["cert_signing", "crl_signing", "digital_signature"],
      },
      { parent, protect },
    );
    this.pair = { certificate: certificate.certPem, privateKey: pulumi.secret(key.privateKeyPem) };
    this.expiries = [certificate.validityEndTime];
    this.period = certificate.validityStartTime.apply((start) => String(renewalPeriod(start, Date.now())));
  }

  issue(leafName: string, leaf: Leaf): KeyPair {
    const name = childName(this.name, leafName);
    const opts = { parent: this.parent };
    const key = new tls.PrivateKey(name, leaf.rsa ? RSA : P256, opts);
    const request = new tls.CertRequest(
      name,
      {
        privateKeyPem: key.privateKeyPem,
        // A new period is a new request. The provider's own early renewal is not known to fire under Pulumi.
        subject: { commonName: leaf.commonName, organization: leaf.organization, serialNumber: this.period },
        dnsNames: leaf.dnsNames,
        ipAddresses: leaf.ipAddresses,
      },
      opts,
    );
    const certificate = new tls.LocallySignedCert(
      name,
      {
        certRequestPem: request.certRequestPem,
        caCertPem: this.pair.certificate,
        caPrivateKeyPem: this.pair.privateKey,
        validityPeriodHours: YEAR_HOURS,
        allowedUses: ["digital_signature", ...(leaf.rsa ? ["key_encipherment"] : []), ...leaf.uses],
      },
      opts,
    );
    this.expiries.push(certificate.validityEndTime);
    return { certificate: certificate.certPem, privateKey: pulumi.secret(key.privateKeyPem) };
  }
}
