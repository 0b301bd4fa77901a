import { X509Certificate } from "node:crypto";
import * as pulumi from "@pulumi/pulumi";
import type { ClusterSpec } from "../cluster/schema";
import { fingerprint } from "../text";
import { DEFAULT_CA_VALIDITY } from "./schema";

/** What a cluster had if its record says nothing of its CAs. */
export const DEFAULT_FIXED_PKI = { "certificates.caValidity": DEFAULT_CA_VALIDITY, "certificates.ca": "unset" };

/** A CA that is issued again with the same subject and key is the same CA: all that it signed stays valid. */
function identity(chain: string): string {
  const { subject, publicKey } = new X509Certificate(chain);
  return `the CA whose subject and key hash to ${fingerprint([subject, publicKey.export({ format: "jwk" })])}`;
}

/** The arguments whose change would replace a CA, and so lock out every node. */
export function fixedPki({ caValidity, ca }: ClusterSpec["certificates"]): Record<string, pulumi.Input<string>> {
  return {
    ...DEFAULT_FIXED_PKI,
    "certificates.caValidity": caValidity,
    ...(ca && { "certificates.ca": pulumi.unsecret(pulumi.output(ca.certificate).apply(identity)) }),
  };
}
