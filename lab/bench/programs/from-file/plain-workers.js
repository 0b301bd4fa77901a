// Each worker's nine resources with nothing in them, and no package: what Pulumi's own work costs.
const { remote } = require("@pulumi/command");
const { ComponentResource } = require("@pulumi/pulumi");
const { RandomId } = require("@pulumi/random");
const { CertRequest, LocallySignedCert, PrivateKey } = require("@pulumi/tls");

module.exports = ({ workerPools }) => {
  const ca = new PrivateKey("ca", { algorithm: "ECDSA" }).privateKeyPem;
  const terms = { caCertPem: ca, caPrivateKeyPem: ca, allowedUses: ["client_auth"], validityPeriodHours: 1 };
  for (const [name, { address }] of Object.values(workerPools).flatMap(({ machines }) => Object.entries(machines))) {
    const opts = { parent: new ComponentResource("bench:index:Machine", name) };
    new RandomId(name, { byteLength: 1 }, opts);
    const { privateKeyPem } = new PrivateKey(name, { algorithm: "ECDSA" }, opts);
    const { certRequestPem } = new CertRequest(name, { privateKeyPem }, opts);
    let stdin = new LocallySignedCert(name, { certRequestPem, ...terms }, opts).certPem;
    for (const step of ["host-key", "node", "worker", "finish"]) {
      stdin = new remote.Command(
        `${name}/${step}`,
        { connection: { host: address }, create: "true", addPreviousOutputInEnv: false, stdin },
        opts,
      ).stdout;
    }
  }
};
