const { renameSync, writeFileSync } = require("node:fs");
const pulumi = require("@pulumi/pulumi");
const { LokomotiveCluster } = require("pulumi-lokomotive");

const config = new pulumi.Config();
const cluster = new LokomotiveCluster("metal", config.requireObject("cluster"));

// The machines boot from these while the same `up` waits for them. They are not exported, as the CLI takes most of
// a minute to print a difference in them.
cluster.bareMetal.bootFiles.apply((files) => {
  if (pulumi.runtime.isDryRun()) return;
  const file = config.require("bootFilesPath");
  writeFileSync(`${file}.new`, JSON.stringify(files));
  renameSync(`${file}.new`, file);
});

exports.kubeconfig = cluster.kubeconfig;
