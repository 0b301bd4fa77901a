const { readlinkSync } = require("node:fs");
const aws = require("@pulumi/aws");
const pulumi = require("@pulumi/pulumi");

if (new pulumi.Config().getBoolean("hang")) {
  console.log(`hanging as ${process.pid}`);
  process.on("SIGINT", () => {});
  setInterval(() => {}, 1000);
} else {
  const elsewhere = { profile: "production", endpoints: [{ s3: "http://127.0.0.1:1" }] };
  new aws.s3.Bucket("probe", { bucket: "probe" }, { provider: new aws.Provider("elsewhere", elsewhere) });
  exports.environment = JSON.stringify(process.env);
  exports.networkNamespace = readlinkSync("/proc/self/ns/net");
}
