import { controllerNames } from "../aws/pool-shape";
import { when } from "../cluster/checks";
import { plainPart } from "../cluster/read";
import type { PoolsSpec } from "../cluster/schema";
import type { Findings, Problem } from "../problems";
import { isController, machinesOf } from "../ssh/machines";
import { minorOf } from "../versions";
import { etcdSetup } from "./settings";
import { NEWEST_ETCD_MINOR, versionInTag } from "./versions";

/** A cluster, or a `ControllerPool` on its own. */
type Spec = PoolsSpec & { aws?: object };

/** The flags that would part a member from its data, its peers or its certificates, each with the reason. */
const OWNED_FLAGS: [RegExp, string][] = [
  [/^(data-dir|wal-dir|config-file)$/, "the data and its settings must be where backups and restores look for them"],
  [/^(name|initial-cluster.*|discovery.*|force-new-cluster.*)$/, "the members follow from `controllers`"],
  [/^(listen|advertise|initial-advertise)-.*-urls$/, "peers and health checks use these addresses"],
  [/^(peer-)?(cert-file|key-file|trusted-ca-file|client-cert-auth|auto-tls)$/, "the package issues the certificates"],
  [/^(logger|version|help)$/, "etcd would not start with it"],
];

function checkFlags(spec: Spec, minor: number): Problem[] {
  return Object.keys(spec.etcd.extraArgs).flatMap((flag) => {
    const path = `etcd.extraArgs.${flag}`;
    const reason = OWNED_FLAGS.find(([pattern]) => pattern.test(flag))?.[1];
    return [
      ...when(reason, path, `cannot be set: ${reason}. Remove it`),
      ...when(flag.includes("_"), path, `is no flag of etcd. Give ${flag.replace(/^etcd_/, "").replaceAll("_", "-")}`),
      ...when(
        minor >= 7 && flag.startsWith("experimental-"),
        path,
        "is gone from etcd 3.7 on. Give the flag or feature gate that took its place",
      ),
    ];
  });
}

function checkBackups({ aws, backups, restoreFrom }: Spec): Problem[] {
  const from = plainPart(restoreFrom);
  if (aws) {
    return [
      ...when(backups.store, "backups.store", "is for clusters off AWS. Remove it: backups go to aws.backupBucket"),
      ...when(from?.startsWith("/"), "restoreFrom", `"${from}" is a path. On AWS, give s3://bucket/key`),
    ];
  }
  return [
    ...when(backups.deleteOnDestroy, "backups.deleteOnDestroy", "is for AWS's backup bucket. Remove it"),
    ...when(
      from?.startsWith("s3:") && !backups.store,
      "restoreFrom",
      `"${from}" is in a store, but backups.store names none. Give that, or the path of a copy on every controller`,
    ),
  ];
}

function checkRejoins(spec: Spec): Problem[] {
  const machines = machinesOf(spec).filter(isController);
  const names = spec.aws ? controllerNames(spec.controllers) : machines.map(({ name }) => name);
  return Object.entries(spec.controllers.rejoinRevisions ?? {}).flatMap(([name, revision]) => {
    const path = `controllers.rejoinRevisions.${name}`;
    if (!names.includes(name)) return [{ path, message: `is no controller. Use ${names.join(", ")}` }];
    return when(
      revision > 0 && names.length === 1,
      path,
      `is ${revision}, but a lone controller has no cluster to rejoin. Remove it, and give restoreFrom`,
    );
  });
}

export function checkEtcd(spec: Spec): Findings {
  const { version } = etcdSetup(spec);
  const minor = version === undefined ? 0 : minorOf(version);
  const tagged = versionInTag(spec.images.etcd ?? "");
  return {
    problems: [
      ...when(
        tagged !== undefined && tagged !== version,
        "etcd.version",
        `is ${version}, but images.etcd is of ${tagged}. Make them agree, or give only one`,
      ),
      ...checkFlags(spec, minor),
      ...checkBackups(spec),
      ...checkRejoins(spec),
    ],
    warnings: when(
      minor > NEWEST_ETCD_MINOR,
      "etcd.version",
      `${version} is newer than 3.${NEWEST_ETCD_MINOR}, the newest that this package knows. Read etcd's upgrade guide`,
    ),
  };
}
