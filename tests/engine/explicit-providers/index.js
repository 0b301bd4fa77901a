const aws = require("@pulumi/aws");
const random = require("@pulumi/random");
const tls = require("@pulumi/tls");
const { LokomotiveCluster } = require("pulumi-lokomotive");

const providers = [
  new aws.Provider("ireland", { region: "eu-west-1" }),
  new tls.Provider("tls"),
  new random.Provider("random"),
];
const args = {
  kubernetesVersion: "1.34.3",
  aws: {},
  workerPools: { general: { count: 1, instanceTypes: ["m7i.large"] } },
  waitForReady: false,
};

exports.kubeconfig = new LokomotiveCluster("abroad", args, { providers }).kubeconfig;
