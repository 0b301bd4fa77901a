import assert from "node:assert/strict";
import YAML from "yaml";
import { newCluster, TEN_LINES, tenLineStack } from "./support/mock-stack";

const alertTopicArn = "arn:aws:sns:us-east-1:123456789012:alerts";
const withAws = (fields, others = {}) => ({ ...TEN_LINES, ...others, aws: { ...TEN_LINES.aws, ...fields } });
const edited = async (args, options = {}) =>
  (await tenLineStack()).stack.fork().attempt(() => void newCluster(args), options);

describe("aws.alertTopicArn, aws.loadBalancers and monitoring", () => {
  let plain, all;
  before(async () => {
    plain = (await tenLineStack()).update;
    all = await edited(
      withAws({ alertTopicArn, loadBalancers: true }, { monitoring: true, backups: { interval: "30m" } }),
    );
    assert.ifError(all.error);
  });

  it("replace no machine", () => {
    assert.deepEqual(
      all.changedSince(plain).filter((id) => /^(Instance|LaunchTemplate|Volume|Group) /.test(id)),
      [],
    );
  });

  it("open the metrics' ports to the cluster's own nodes alone, and only when asked", () => {
    const rules = (update) => update.all("SecurityGroupIngressRule").filter(({ name }) => name.includes("metrics"));
    assert.deepEqual([rules(plain), plain.all("MetricAlarm")], [[], []]);
    const toWorkers = rules(all).filter(({ name }) => name.startsWith("prod/workers/"));
    assert.deepEqual([...new Set(toWorkers.map(({ inputs }) => inputs.fromPort))].sort(), [10249, 9100]);
    assert.ok(rules(all).every(({ inputs }) => inputs.referencedSecurityGroupId && inputs.fromPort === inputs.toPort));
  });

  it("alarm on backups by their interval, and not without a timer", async () => {
    assert.equal(all.one("MetricAlarm", "prod/backup-old").inputs.threshold, 4200);
    const without = await edited(withAws({ alertTopicArn }, { backups: { enabled: false } }));
    assert.equal(without.all("MetricAlarm").length, 5);
  });

  it("refuse a topic that CloudWatch cannot publish to, before any machine changes", async () => {
    const elsewhere = await edited(withAws({ alertTopicArn: alertTopicArn.replace("us-east-1", "eu-west-1") }));
    assert.match(elsewhere.error.message, /aws.alertTopicArn: .*eu-west-1.* Give a topic in us-east-1/);
    assert.deepEqual(elsewhere.all("Instance"), []);
    assert.match(
      (await edited(withAws({ alertTopicArn: `${alertTopicArn}.fifo` }))).error.message,
      /a standard SNS topic/,
    );
  });

  it("let controllers change only balancers with the cluster's tag, which the API's lacks", () => {
    const { Statement } = JSON.parse(all.one("RolePolicy", "prod/load-balancers").inputs.policy);
    const free = Statement.filter(({ Condition, Resource }) => !Condition && !Resource[0].includes(":vpc/vpc-"));
    const actions = free.flatMap(({ Action }) => Action);
    assert.deepEqual(
      actions.filter((action) => !/:Describe/.test(action)),
      ["ec2:GetSecurityGroupsForVpc"],
    );
    // For a Service with Elastic IPs.
    assert.ok(actions.includes("ec2:DescribeAddresses"));
    for (const kind of ["LoadBalancer", "TargetGroup", "Listener"])
      assert.doesNotMatch(Object.keys(all.one(kind).inputs.tags).join(), /kubernetes.io\/cluster/);
  });

  it("run the service controller, and keep it from the controllers", () => {
    const [files, earlier] = [all, plain].map((update) => update.files("controller-2"));
    const argsIn = (each) =>
      YAML.parseAllDocuments(each["/etc/kubernetes/bootkube/20-cloud-controller-manager.yaml"])
        .at(-1)
        .toJS()
        .spec.template.spec.containers[0].args.join();
    assert.deepEqual(
      [files, earlier].map((each) => argsIn(each).includes("service-lb-controller")),
      [true, false],
    );
    assert.match(files["/etc/lokomotive/labels.json"], /exclude-from-external-load-balancers/);
  });

  it("name the Services that have balancers once nothing manages or protects them", async () => {
    const answers = {
      getResources: () => ({ resourceTagMappingLists: [{ tags: { "kubernetes.io/service-name": "shop/web" } }] }),
    };
    const { warnings } = await edited(withAws({ loadBalancers: false }), { answers });
    assert.match(warnings.join(), /aws.loadBalancers: .*shop\/web. Nothing manages those now/);
    assert.deepEqual(
      all.calls.filter(({ token }) => token.endsWith("getResources")),
      [],
    );
  });
});
