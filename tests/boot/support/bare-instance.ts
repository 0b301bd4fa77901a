import { LocalAws } from "../../../lab/local-aws";

/** Launches one instance with this Ignition config into the default VPC, without Pulumi, and returns its id. */
export async function launchBareInstance(aws: LocalAws, ignition: object): Promise<string> {
  const { Images } = await aws.ec2.describeImages({ Filters: [{ Name: "architecture", Values: ["x86_64"] }] });
  const { Instances } = await aws.ec2.runInstances({
    ImageId: Images[0].ImageId,
    InstanceType: "t3.small",
    MinCount: 1,
    MaxCount: 1,
    UserData: Buffer.from(JSON.stringify({ ignition: { version: "3.3.0" }, ...ignition })).toString("base64"),
  });
  return Instances[0].InstanceId;
}
