// Takes every argument from the stack's config: pulumi config set --path cluster.kubernetesVersion v1.36.2
import * as pulumi from "@pulumi/pulumi";
import { LokomotiveCluster, type LokomotiveClusterArgs } from "pulumi-lokomotive";

type ClusterConfig = LokomotiveClusterArgs & { name?: string };

const config = new pulumi.Config();
const { name = pulumi.getStack(), ...args } = config.requireObject<ClusterConfig>("cluster");

// Pulumi hands a program the whole object in plain text, even where a part was set with --secret.
const asSecret = <T>(value: pulumi.Input<T> | undefined): pulumi.Input<T> | undefined =>
  value === undefined ? undefined : (pulumi.secret(value) as pulumi.Output<T>);
for (const level of [args, args.controllers, ...Object.values(args.workerPools ?? {})]) {
  if (level) level.snippets = asSecret(level.snippets);
}
args.extraManifests = asSecret(args.extraManifests);

const cluster = new LokomotiveCluster(name, args);

export const { kubeconfig, clusterIdentifier, apiEndpoint, caCertificate, certificatesExpireAt, aws } = cluster;
