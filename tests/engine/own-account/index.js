// A cluster in an account that already has a VPC, a bucket and a key. The rest that it is given is made beside it.
const aws = require("@pulumi/aws");
const pulumi = require("@pulumi/pulumi");
const random = require("@pulumi/random");
const tls = require("@pulumi/tls");
const { LokomotiveCluster, serviceAccountRole } = require("pulumi-lokomotive");

const config = new pulumi.Config();
const account = config.requireObject("account");
const { team, withoutWeb } = config.requireObject("edits");

const provider = new aws.Provider("ireland", { region: "eu-west-1" });
const opts = { provider };
const vpcId = aws.ec2.getVpcOutput({ id: account.vpcId }, opts).id;
const subnetIds = aws.ec2.getSubnetsOutput({ filters: [{ name: "vpc-id", values: [vpcId] }] }, opts).ids;

const allowing = (Action) =>
  JSON.stringify({ Version: "2012-10-17", Statement: [{ Effect: "Allow", Action, Resource: "*" }] });
const boundary = new aws.iam.Policy("boundary", { policy: allowing("*") }, opts);
const logs = new aws.iam.Policy("logs", { policy: allowing("logs:PutLogEvents") }, opts);
const database = new aws.ec2.SecurityGroup("database", { vpcId }, opts);
const targets = new aws.lb.TargetGroup("theirs", { vpcId, protocol: "TCP", port: 31000 }, opts);
const zone = new aws.route53.Zone("zone", { name: "example.com" }, opts);

const batch = {
  minSize: 0,
  maxSize: 5,
  instanceTypes: ["m7g.large", "m6g.large"],
  spot: true,
  spotMaxPrice: "0.05",
  onDemandBase: 1,
  diskIops: 4000,
  diskThroughput: 250,
  labels: { work: "batch" },
  subnetIds: subnetIds.apply((ids) => ids.toSorted().slice(0, 1)),
  policyArns: [logs.arn],
  securityGroupIds: [database.id],
  targetGroupArns: [targets.arn],
  drainTimeout: "10s",
};
const cluster = new LokomotiveCluster(
  "prod",
  {
    kubernetesVersion: "1.34.3",
    aws: {
      vpcId,
      privateSubnetIds: subnetIds,
      internalApi: true,
      bucket: account.bucket,
      kmsKeyArn: account.keyArn,
      permissionsBoundary: boundary.arn,
      dns: { zoneId: zone.zoneId, name: "api.example.com" },
      nodePortAllowedCidrs: ["10.0.0.0/16"],
      ingress: { ports: { 443: 30443 } },
      ebsCsiDriver: true,
      alertTopicArn: "arn:aws:sns:eu-west-1:123456789012:alerts",
      loadBalancers: true,
    },
    controllers: { diskType: "io2", diskIops: 5000, securityGroupIds: [database.id] },
    workerPools: withoutWeb ? { batch } : { web: { count: 1, instanceTypes: ["m7i.large"] }, batch },
    tags: { team },
    backups: { deleteOnDestroy: true },
    waitForReady: false,
    deletionProtection: false,
  },
  { providers: [provider, new tls.Provider("tls"), new random.Provider("random")] },
);
const reader = serviceAccountRole("reader", {
  cluster,
  namespace: "apps",
  serviceAccount: "reader",
  policy: allowing("s3:GetObject"),
});

exports.kubeconfig = cluster.kubeconfig;
exports.clusterId = cluster.clusterIdentifier;
exports.issuerUrl = cluster.aws.issuer.url;
exports.readerRole = reader.name;
exports.theirTargetGroup = targets.arn;
