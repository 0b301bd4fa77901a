import assert from "node:assert/strict";
import * as aws from "@pulumi/aws";
import * as pulumi from "@pulumi/pulumi";
import { resolved } from "../../cli/mock-run";
import { serviceAccountRole } from "../../components";
import { MockStack, newCluster } from "./support/mock-stack";
import { allText, LEAST, problemsOf, statementsOf } from "./support/aws";

const KEY = "arn:aws:kms:us-east-1:123456789012:key/1234abcd-12ab-34cd-56ef-1234567890ab";
const BOUNDARY = "arn:aws:iam::123456789012:policy/boundary";
const LOGS = "arn:aws:iam::aws:policy/CloudWatchAgentServerPolicy";
const ECR = { url: "https://example.com/provider", sha256: "0".repeat(64) };

const OWN = {
  ...LEAST,
  aws: {
    bucket: " Theirs\r\n",
    kmsKeyArn: KEY,
    permissionsBoundary: BOUNDARY,
    dns: { zoneId: "/hostedzone/z123", name: "API.example.com." },
    ebsCsiDriver: true,
    ingress: {},
  },
  tags: { team: "a" },
  downloads: { ecrCredentialProvider: { amd64: ECR } },
  controllers: { policyArns: [LOGS], securityGroupIds: ["sg-b", "sg-a"] },
  workerPools: { web: { os: { imageId: "ami-0123" } } },
};

describe("a cluster in the user's account", () => {
  const stack = new MockStack();
  let built, cluster, reader, id;
  before(async () => {
    built = await stack.run(() => {
      cluster = newCluster(OWN);
      const rights = { policy: "{}", policyArns: [LOGS], tags: { app: "b" } };
      // As a service account would that waits for the whole cluster.
      const serviceAccount = new aws.s3.Bucket("account", { bucket: "reader", tags: OWN.tags }, { dependsOn: cluster })
        .bucket;
      reader = serviceAccountRole("reader", { cluster, namespace: " Apps", serviceAccount, ...rights });
    });
    id = await resolved(cluster.clusterIdentifier);
  });

  it("keeps to a folder of their bucket, and neither owns nor configures the bucket", async () => {
    const inTheirs = built.resources.filter(({ inputs }) => inputs.bucket === "theirs");
    assert.deepEqual(new Set(inTheirs.map(({ kind }) => kind)), new Set(["BucketObjectv2"]));
    assert.ok(inTheirs.every(({ inputs }) => inputs.key.startsWith(`${id}/`)));
    for (const node of ["controller-0", "web"]) {
      assert.match(built.files(node)["/etc/lokomotive/node.env"], new RegExp(`^ASSET_BUCKET=theirs/${id}$`, "m"));
    }
    const listings = built.calls.filter(({ token }) => token.endsWith("getObjects"));
    const folders = listings.map(({ inputs }) => inputs.prefix.split("/", 2).join("/"));
    assert.deepEqual(
      new Set(folders),
      new Set(["status", "controllers", "updates"].map((folder) => `${id}/${folder}`)),
    );
    assert.equal(await resolved(cluster.aws.bucket), "theirs");
  });

  it("gives a controller a plan from which it downloads nothing, since 0.2.0 would miss the folder", () => {
    const plan = JSON.parse(built.bucket[Object.keys(built.bucket).find((key) => key.endsWith("plan.json"))]);
    assert.deepEqual(
      plan.files.filter(({ content }) => content === undefined).map(({ path }) => path),
      [],
    );
  });

  it("lets nodes use that bucket's default key, but only through S3 and for that bucket", () => {
    const { Action, Condition } = statementsOf(built, "prod/web").find(({ Resource }) => Resource[0] === "*");
    assert.deepEqual(Action, ["kms:Decrypt", "kms:GenerateDataKey"]);
    assert.deepEqual(Condition, {
      StringEquals: { "kms:ViaService": "s3.us-east-1.amazonaws.com" },
      StringLike: { "kms:EncryptionContext:aws:s3:arn": ["arn:aws:s3:::theirs", `arn:aws:s3:::theirs/${id}/*`] },
    });
  });

  it("makes no key, and puts configs, disks, backups and volume claims under theirs", () => {
    assert.deepEqual(built.all("Key"), []);
    const backups = built.one("BucketServerSideEncryptionConfiguration", "prod/backups").inputs.rules[0];
    assert.deepEqual(
      [
        built.one("BucketObjectv2", "prod/controller-0/config").inputs.kmsKeyId,
        built.one("Volume", "prod/controller-0").inputs.kmsKeyId,
        built.one("Instance", "prod/controller-0").inputs.rootBlockDevice.kmsKeyId,
        built.one("LaunchTemplate", "prod/web").inputs.blockDeviceMappings[0].ebs.kmsKeyId,
        backups.applyServerSideEncryptionByDefault.kmsMasterKeyId,
        /kmsKeyId: (\S+)/.exec(allText(built, "controller-0"))[1],
      ],
      Array(6).fill(KEY),
    );
  });

  it("starts a pool only once Auto Scaling's role may use the key", () => {
    const [group, grant] = [built.one("Group", "prod/web"), built.one("Grant", "prod/auto-scaling")];
    assert.equal(group.inputs.serviceLinkedRoleArn, grant.inputs.granteePrincipal);
    assert.ok(built.before(group).includes(grant.id));
  });

  it("stores a controller's config only once a grant lets its role decrypt it, whatever the key's policy", () => {
    const grant = built.one("Grant", "prod/controllers");
    const { keyId, granteePrincipal, operations } = grant.inputs;
    assert.deepEqual(
      [keyId, granteePrincipal, operations],
      [KEY, built.one("Role").outputs.arn, ["Decrypt", "GenerateDataKey"]],
    );
    assert.ok(built.before(built.one("BucketObjectv2", "prod/controller-0/config")).includes(grant.id));
  });

  it("lets the EBS driver make its dry run for the limits of IOPS", () => {
    const { Action } = statementsOf(built, "prod/ebs-csi").find(
      ({ Condition }) => Condition?.StringEquals["aws:RequestTag/CSIVolumeName"] === "IopsLimitDryRun",
    );
    assert.deepEqual(Action, ["ec2:CreateVolume"]);
  });

  it("bounds and tags every role", () => {
    assert.deepEqual(
      built.all("Role").map(({ inputs }) => [inputs.permissionsBoundary, inputs.tags.team]),
      Array(4).fill([BOUNDARY, "a"]),
    );
  });

  it("tags everything else that takes tags", () => {
    const untagged = /^(Bucket.+|Route|Record|Grant|Group|.+Association|.*Attachment|RolePolicy|LifecycleHook)$/;
    for (const { type, kind, id: resource, inputs } of built.resources) {
      if (type.startsWith("aws:") && !untagged.test(kind)) assert.equal(inputs.tags.team, "a", resource);
    }
    assert.match(allText(built, "controller-0"), /--extra-tags=.*team=a/);
  });

  it("adds their policies, security groups and image, and the rights to pull from ECR", () => {
    const { role, policyArn } = built.all("RolePolicyAttachment").find(({ name }) => name.startsWith("prod")).inputs;
    assert.deepEqual([role, policyArn], [`${id}-controllers`, LOGS]);
    assert.deepEqual(built.one("NetworkInterface", "prod/controller-0").inputs.securityGroups.slice(1), [
      "sg-a",
      "sg-b",
    ]);
    assert.equal(built.one("LaunchTemplate", "prod/web").inputs.imageId, "ami-0123");
    for (const name of ["prod/ecr", "prod/web/ecr"]) {
      assert.ok(statementsOf(built, name)[0].Action.includes("ecr:BatchGetImage"));
    }
  });

  it("gives people the API's name, and nodes the balancer's", async () => {
    const { name, zoneId, aliases } = built.one("Record").inputs;
    const balancer = built.one("LoadBalancer").outputs.dnsName;
    assert.deepEqual([name, zoneId, aliases[0].name], ["api.example.com", "Z123", balancer]);
    assert.equal(await resolved(cluster.apiEndpoint), "https://api.example.com:6443");
    assert.ok(allText(built, "web").includes(`server: https://${balancer}:6443`));
    assert.ok(built.all("CertRequest").some(({ inputs }) => inputs.dnsNames?.includes(name)));
  });

  it("rolls no worker when the name, the issuer and the ingress go", async () => {
    const aws = { ...OWN.aws, dns: undefined, ebsCsiDriver: false, ingress: undefined };
    const changed = (await stack.fork().up({ ...OWN, aws })).changedSince(built);
    assert.deepEqual(
      changed.filter((each) => /^(Instance|LaunchTemplate|Group) /.test(each)),
      [],
    );
  });

  it("opens two documents of a bucket of their own to the public, and nothing else", async () => {
    const granted = built
      .all("BucketPolicy")
      .flatMap(({ inputs }) => JSON.parse(inputs.policy).Statement)
      .filter(({ Effect }) => Effect === "Allow");
    const keys = [".well-known/openid-configuration", "openid/v1/jwks"];
    const Resource = keys.map((key) => `arn:aws:s3:::${id}-issuer/${key}`);
    assert.deepEqual(granted, [{ Effect: "Allow", Action: ["s3:GetObject"], Resource, Principal: "*" }]);

    const provider = built.one("OpenIdConnectProvider", "prod/issuer");
    assert.equal(provider.inputs.url, JSON.parse(built.bucket[keys[0]]).issuer);
    for (const needed of ["BucketPolicy prod/issuer", ...keys.map((key) => `BucketObjectv2 prod/issuer/${key}`)]) {
      assert.ok(built.before(provider).includes(needed), needed);
    }
  });

  it("gives a pod the token and the settings for a role that trusts its service account alone", async () => {
    const issuer = `${id}-issuer.s3.us-east-1.amazonaws.com`;
    const [{ Condition }] = JSON.parse(built.one("Role", "reader").inputs.assumeRolePolicy).Statement;
    const [{ serviceAccountToken: token }] = reader.volume.projected.sources;
    assert.deepEqual(Condition, {
      StringEquals: { [`${issuer}:sub`]: "system:serviceaccount:apps:reader", [`${issuer}:aud`]: token.audience },
    });
    const env = Object.fromEntries(
      (await resolved<{ name; value }[]>(reader.env)).map(({ name, value }) => [name, value]),
    );
    assert.deepEqual(
      [env.AWS_ROLE_ARN, env.AWS_WEB_IDENTITY_TOKEN_FILE, env.AWS_REGION, reader.volumeMount.name],
      [
        `arn:aws:iam::123456789012:role/${id}-sa-reader`,
        `${reader.volumeMount.mountPath}/${token.path}`,
        "us-east-1",
        reader.volume.name,
      ],
    );
  });

  it("runs the EBS driver on a role that reaches only what carries the cluster's tag, which no disk of ours does", () => {
    assert.ok(allText(built, "controller-0").includes(`value: ${built.one("Role", "prod/ebs-csi").outputs.arn}`));
    const tag = `kubernetes.io/cluster/${id}`;
    const unconfined = statementsOf(built, "prod/ebs-csi")
      .filter(({ Condition }) => !JSON.stringify(Condition ?? {}).includes(tag))
      .filter(({ Condition }) => !JSON.stringify(Condition ?? {}).includes("IopsLimitDryRun"))
      .flatMap(({ Action }) => Action.filter((action) => !/^(ec2:Describe|kms:)/.test(action)));
    assert.deepEqual(unconfined, ["ec2:CreateTags"]);
    const disks = [
      built.one("Volume", "prod/controller-0").inputs,
      built.one("Instance", "prod/controller-0").inputs.rootBlockDevice,
      built.one("LaunchTemplate", "prod/web").inputs.tagSpecifications[0],
    ];
    assert.deepEqual(
      disks.map(({ tags }) => [tags.team, tags[tag]]),
      Array(3).fill(["a", undefined]),
    );
  });

  it("refuses another bucket or key later, and changes nothing", async () => {
    const update = await stack
      .fork()
      .attempt(() => newCluster({ ...OWN, aws: { ...OWN.aws, bucket: "other", kmsKeyArn: undefined } }));
    assert.deepEqual(
      problemsOf(update).map((problem) => problem.split(" when")[0]),
      ["aws.bucket: is now other, but was theirs", `aws.kmsKeyArn: is now unset, but was ${KEY}`],
    );
    assert.ok(!update.resources.some(({ type }) => type.startsWith("aws:")));
  });

  it("previews with all of it unknown", async () => {
    const unknown = () => new aws.s3.Bucket(`made-${made++}`).arn;
    let made = 0;
    const program = () =>
      newCluster({
        ...LEAST,
        aws: {
          ...{ vpcId: unknown(), privateSubnetIds: [unknown()], internalApi: true, ebsCsiDriver: true },
          ...{ bucket: unknown(), kmsKeyArn: unknown(), permissionsBoundary: unknown() },
          dns: { zoneId: unknown(), name: unknown() },
          ingress: { allowedCidrs: [unknown()] },
        },
        workerPools: { web: { policyArns: [unknown(), LOGS], securityGroupIds: [unknown()], subnetIds: [unknown()] } },
      });
    const preview = await new MockStack().run(program, { preview: true, empty: true });
    const counts = ["Instance", "Group", "Record", "Grant", "RolePolicyAttachment"].map(
      (kind) => preview.all(kind).length,
    );
    assert.deepEqual(counts, [1, 1, 1, 2, 1]);
  });
});

describe("an account that does not suit", () => {
  const key = { keySpec: "RSA_2048", keyState: "PendingDeletion", keyManager: "CUSTOMER" };
  for (const [given, answers, ...problems] of [
    [
      { bucket: "theirs" },
      { getBucket: () => ({ bucketRegion: "eu-west-1" }) },
      "aws.bucket: is in eu-west-1. Give a bucket in us-east-1",
    ],
    [
      { kmsKeyArn: pulumi.output(KEY.replace("us-east-1", "eu-west-1")) },
      {},
      "aws.kmsKeyArn: is in eu-west-1. Give a key in us-east-1",
    ],
    [
      { kmsKeyArn: KEY },
      { getKey: () => key },
      "aws.kmsKeyArn: is a key of the kind RSA_2048. Give a symmetric encryption key",
      "aws.kmsKeyArn: is in the state PendingDeletion. Enable the key",
    ],
    [
      { dns: { zoneId: "Z1", name: "api.myexample.com" } },
      {},
      "aws.dns.name: is not in the zone example.com. Give the whole name, such as api.example.com",
    ],
    [
      { vpcId: "vpc-1", privateSubnetIds: ["subnet-1"], internalApi: true },
      { getVpc: () => Promise.reject(Object.assign(new Error(), { details: "no matching EC2 VPC found" })) },
      "aws.vpcId: could not be read (no matching EC2 VPC found). Check it, and the AWS provider's region and permissions",
    ],
  ] as [object, object, ...string[]][]) {
    it(`gets nothing made: ${problems[0]}`, async () => {
      const update = await new MockStack().attempt(() => newCluster({ ...LEAST, aws: given }), { answers });
      assert.deepEqual(problemsOf(update), problems);
      assert.ok(!update.resources.some(({ type }) => type.startsWith("aws:")));
    });
  }

  it("refuses a role on a cluster that publishes no keys", async () => {
    const update = await new MockStack().attempt(() => serviceAccountRole("a", { cluster: { aws: {} } } as never));
    assert.match(problemsOf(update)[0], /^cluster: .*aws\.serviceAccountRoles/);
  });
});

describe("other partitions", () => {
  for (const [region, partition, suffix] of [
    ["cn-north-1", "aws-cn", "amazonaws.com.cn"],
    ["us-gov-west-1", "aws-us-gov", "amazonaws.com"],
  ]) {
    it(`names nothing outside ${partition}`, async () => {
      const args = { ...LEAST, aws: { ebsCsiDriver: true }, os: { imageId: "ami-1" }, workerPools: { web: {} } };
      const built = await new MockStack().up(args, { given: { region } });
      const text =
        JSON.stringify(built.resources.map(({ custom, inputs }) => custom && inputs)) + allText(built, "controller-0");
      assert.deepEqual(new Set(text.match(/(?<=\barn:)aws[\w-]*/g)), new Set([partition]));
      assert.doesNotMatch(text, /us-east-1/);
      assert.ok(built.one("OpenIdConnectProvider", "prod/issuer").inputs.url.endsWith(`.s3.${region}.${suffix}`));
      assert.ok(allText(built, "web").includes(`AWS_DNS_SUFFIX=${suffix}\n`));
    });
  }
});

describe("a secret that is fixed at creation", () => {
  it("is refused when it changes, and neither value is repeated", async () => {
    const stack = new MockStack();
    const withBucket = (name) => () => newCluster({ ...LEAST, aws: { bucket: pulumi.secret(name) } });
    await stack.run(withBucket("hidden-first"));
    const { error } = await stack.attempt(withBucket("hidden-second"));
    assert.match(error.message, /aws\.bucket: is a secret that had another value when the cluster was created/);
    assert.doesNotMatch(error.message, /hidden/);
  });
});
