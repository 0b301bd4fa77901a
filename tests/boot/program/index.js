const { once } = require("node:events");
const https = require("node:https");
const { json } = require("node:stream/consumers");
const pulumi = require("@pulumi/pulumi");
const { LokomotiveCluster } = require("pulumi-lokomotive");
const YAML = require("yaml");

const config = new pulumi.Config();
const cluster = new LokomotiveCluster("boot", config.requireObject("cluster"));

/** One attempt, with no retry. Only the route differs from a Kubernetes provider's: it leads through the lab's port. */
async function listReadyNodes(kubeconfig) {
  const { clusters, users } = YAML.parse(kubeconfig);
  const decode = (text) => Buffer.from(text, "base64");
  const request = https.get({
    host: "127.0.0.1",
    port: config.requireNumber("apiPort"),
    servername: new URL(clusters[0].cluster.server).hostname,
    path: "/api/v1/nodes",
    ca: decode(clusters[0].cluster["certificate-authority-data"]),
    cert: decode(users[0].user["client-certificate-data"]),
    key: decode(users[0].user["client-key-data"]),
  });
  const [response] = await once(request, "response");
  const isReady = (node) => node.status.conditions.some(({ type, status }) => type === "Ready" && status === "True");
  return (await json(response)).items.filter(isReady).map((node) => node.metadata.name);
}

cluster.kubeconfig.apply(() => pulumi.runtime.isDryRun() && pulumi.log.info("kubeconfig is known"));

exports.kubeconfig = cluster.kubeconfig;
exports.nodesReadyAtFirstUse = cluster.kubeconfig.apply((kubeconfig) =>
  pulumi.runtime.isDryRun() ? [] : listReadyNodes(kubeconfig).catch((error) => error.message),
);
