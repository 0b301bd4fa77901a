import { checked, refuse, warn } from "../../engine/failure";
import { lookedUp } from "../../engine/look-up";
import { when } from "../../input/problems";
import type { Platform } from "../platform";
import { awsFacts, standInAddOns } from "./audit";
import { buildAws, zonesIn } from "./build";
import { lookUpLocation } from "./common/context";
import { readAccount } from "./given-account";
import { readVpc } from "./network/given-vpc";
import { chooseZones, surveyZones, zoneProblems } from "./network/zones";
import { checkAws } from "./spec/checks";
import type { AwsOutputs } from "./spec/outputs";
import {
  AWS_DEFAULTS,
  awsControllerFields,
  type AwsRoster,
  awsSchema,
  type AwsSpec,
  awsWorkerFields,
} from "./spec/schema";

const preflight: Platform<AwsRoster, AwsSpec, AwsOutputs>["preflight"] = (roster, aws, { subject, parent }) => {
  const count = roster.controllerNames.length;
  const givenVpc = aws.vpcId === undefined ? undefined : readVpc(subject, aws, roster.settings.network, parent);
  const account = readAccount(subject, aws, parent);
  // Checked before they are recorded, so that a first attempt that fails leaves no record to trip the next.
  const survey = lookedUp(undefined, async () => {
    const found = await surveyZones(roster, parent);
    refuse(subject, zoneProblems(roster, aws, found, aws.availabilityZones));
    return found;
  });
  const { region } = lookUpLocation(parent);
  const newZones = survey.apply((found) => aws.availabilityZones ?? chooseZones(found));
  return {
    fixed: {
      "the AWS provider's region": region,
      "aws.vpcId": givenVpc?.id ?? "unset",
      "aws.vpcCidr": givenVpc ? "unset" : (aws.vpcCidr ?? AWS_DEFAULTS.vpcCidr),
      "aws.availabilityZones": aws.availabilityZones?.toSorted().join(", ") ?? "unset",
      "aws.internalApi": String(aws.internalApi),
      "aws.bucket": account.bucket ?? "unset",
      "aws.kmsKeyArn": account.kmsKeyArn ?? "unset",
      "controllers.etcdVolumeSize": String(roster.controllers.etcdVolumeSize ?? AWS_DEFAULTS.etcdVolumeSize),
    },
    chosen: {
      "controllers.count": String(count),
      zones: newZones.apply((zones) => (givenVpc ? "" : zones.join(","))),
      natZones: newZones.apply((zones) => String(zones.length)),
    },
    directHosts: givenVpc?.ranges ?? [aws.vpcCidr ?? AWS_DEFAULTS.vpcCidr],
    facts: { ...awsFacts(roster, aws), zoneCount: (givenVpc?.zones ?? newZones).apply((zones) => zones.length) },
    check: (recorded) =>
      checked(
        { recorded, survey, region, topic: aws.alertTopicArn, givenZones: givenVpc?.zones, dnsName: account.dnsName },
        (known) => {
          const zones = known.givenZones ?? zonesIn(known.recorded);
          const elsewhere = `${known.topic} is in another region than the cluster, where CloudWatch cannot publish. Give a topic in ${known.region}`;
          refuse(subject, [
            ...zoneProblems(roster, aws, known.survey, zones),
            ...when(known.topic && known.topic.split(":")[3] !== known.region, "aws.alertTopicArn", elsewhere),
          ]);
          const spread = zones.length;
          const message = `${count} controllers share ${spread} zone${spread > 1 ? "s" : ""}, so etcd can lose its quorum with one zone`;
          warn(when(count > 1 && spread < 3, "controllers.count", message), parent);
        },
      ),
    build: (context) => buildAws(context, aws, givenVpc),
  };
};

export const awsPlatform: Platform<AwsRoster, AwsSpec, AwsOutputs> = {
  name: "aws",
  settings: awsSchema,
  controllers: awsControllerFields,
  workers: awsWorkerFields,
  reads: ["os.imageId", "os.copyImage", "downloads.ecrCredentialProvider"],
  check: checkAws,
  addOns: (_, aws) => standInAddOns(aws),
  preflight,
};
