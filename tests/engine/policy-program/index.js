const aws = require("@pulumi/aws");
const pulumi = require("@pulumi/pulumi");
const random = require("@pulumi/random");
const { LokomotiveCluster } = require("pulumi-lokomotive");

const { args, publicBucket, lateSnippet } = JSON.parse(new pulumi.Config().require("scenario"));

function openBucket({ type, name, props, opts }) {
  if (type !== "aws:s3/bucketPublicAccessBlock:BucketPublicAccessBlock" || name !== "prod") return undefined;
  return { props: { ...props, blockPublicPolicy: false, restrictPublicBuckets: false }, opts };
}

if (lateSnippet) args.snippets = [new random.RandomId("late", { byteLength: 1 }).hex.apply(() => lateSnippet)];
else new aws.ebs.Volume("not-the-clusters", { availabilityZone: `${process.env.AWS_REGION}a`, size: 1 });

const cluster = new LokomotiveCluster("prod", args, { transforms: publicBucket ? [openBucket] : [] });
exports.kubeconfig = cluster.kubeconfig;
