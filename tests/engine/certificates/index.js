const pulumi = require("@pulumi/pulumi");
const { KubernetesTls } = require("pulumi-lokomotive");

const names = { apiHosts: ["api.example.com"], serviceCidr: "10.3.0.0/16", clusterDomain: "cluster.local" };
const config = new pulumi.Config();

exports.made = new KubernetesTls("made", names).certificates;
exports.given = new KubernetesTls("given", { ...names, ca: config.requireObject("ca") }).certificates;
