// The arguments are in a file, since those of 1,000 machines would not fit the variable that carries a stack's config.
const { readFileSync } = require("node:fs");
require("../../note-peak-memory");

const { args, isPlain } = JSON.parse(readFileSync(process.env.CLUSTER_FILE, "utf8"));
if (isPlain) require("./plain-workers")(args);
else exports.kubeconfig = new (require("pulumi-lokomotive").LokomotiveCluster)("bench", args).kubeconfig;
