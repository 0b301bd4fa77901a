import { toYaml } from "../text";

/** The balancer's health check has no credentials. Nothing else is open to a stranger. */
const AUTHENTICATION = {
  // v1 begins with Kubernetes 1.34.
  apiVersion: "apiserver.config.k8s.io/v1beta1",
  kind: "AuthenticationConfiguration",
  anonymous: { enabled: true, conditions: ["/livez", "/readyz", "/healthz"].map((path) => ({ path })) },
};

/** Who did what, and never a body: bodies hold Secrets and tokens. */
const AUDIT_POLICY = {
  apiVersion: "audit.k8s.io/v1",
  kind: "Policy",
  omitStages: ["RequestReceived"],
  rules: [
    { level: "None", nonResourceURLs: ["/livez*", "/readyz*", "/healthz*", "/version"] },
    { level: "None", verbs: ["get", "update"], resources: [{ group: "coordination.k8s.io", resources: ["leases"] }] },
    { level: "Metadata" },
  ],
};

/** @param encryptionKey 32 bytes, in base64. */
export function apiServerConfig(encryptionKey: string): Record<string, string> {
  const providers = [{ secretbox: { keys: [{ name: "key1", secret: encryptionKey }] } }, { identity: {} }];
  return {
    "config/authentication.yaml": toYaml(AUTHENTICATION),
    "config/audit-policy.yaml": toYaml(AUDIT_POLICY),
    "config/encryption.yaml": toYaml({
      apiVersion: "apiserver.config.k8s.io/v1",
      kind: "EncryptionConfiguration",
      resources: [{ resources: ["secrets"], providers }],
    }),
  };
}
