// From checked arguments to what a member is rendered from.
import * as pulumi from "@pulumi/pulumi";
import { seconds } from "../cluster/fields";
import type { PoolsSpec, SettingsSpec } from "../cluster/schema";
import type { EtcdOrders, EtcdSetup } from "../node/etcd";
import { DEFAULT_ETCD, versionInTag } from "./versions";

export function etcdSetup({ etcd, images, backups }: SettingsSpec): EtcdSetup {
  return {
    version: etcd.version ?? (images.etcd === undefined ? DEFAULT_ETCD : versionInTag(images.etcd)),
    extraArgs: etcd.extraArgs,
    backupSeconds: backups.enabled ? seconds(backups.interval) : undefined,
    retentionDays: backups.retentionDays,
  };
}

/** Secret, if there is a store. */
export function etcdOrders(
  { restoreFrom, backups, controllers }: PoolsSpec,
  member: string,
): pulumi.Output<EtcdOrders> {
  return pulumi.output({ restoreFrom, store: backups.store, rejoinRevision: controllers.rejoinRevisions?.[member] });
}
