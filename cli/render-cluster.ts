import type * as pulumi from "@pulumi/pulumi";
import { BootkubeAssets, LokomotiveCluster, type LokomotiveClusterArgs } from "../components";
import { parseCluster } from "../components/cluster/parse";
import { ImaginedCloud } from "./imagined-cloud";
import { resolved, runMocked } from "./mock-run";
import { type Files, renderedFiles } from "./rendered-files";

function cloudFor(name: string, args: unknown): ImaginedCloud {
  const { aws, network } = parseCluster(`The cluster "${name}"`, name, args).spec;
  // A file holds no Outputs.
  const subnetLists = [aws?.privateSubnetIds ?? [], aws?.publicSubnetIds ?? []] as string[][];
  return new ImaginedCloud({
    zones: aws?.availabilityZones,
    vpcId: aws?.vpcId as string | undefined,
    subnetLists,
    takenCidrs: [network.podCidr, network.serviceCidr],
  });
}

/** Runs the real component against an imagined cloud. */
export async function renderCluster(name: string, args: object): Promise<Files> {
  const cloud = cloudFor(name, args);
  const folders = await runMocked(cloud, async () => {
    let assets: BootkubeAssets | undefined;
    const findAssets: pulumi.ResourceTransformation = ({ resource }) => {
      if (resource instanceof BootkubeAssets) assets = resource;
      return undefined;
    };
    // No machine will ever report.
    const unwaited = { ...args, waitForReady: false } as LokomotiveClusterArgs;
    const cluster = new LokomotiveCluster(name, unwaited, { transformations: [findAssets] });
    const perController = Object.values(await resolved(assets?.files ?? {}));
    // The first controller's, and the manifests that only the last one carries.
    const bootkube = Object.assign({}, ...perController.reverse(), {
      "auth/kubeconfig": await resolved(cluster.kubeconfig),
    });
    const { bootFiles = {}, matchboxFiles = {} } = cluster.bareMetal ?? {};
    return { bootkube, boot: await resolved<Files>(bootFiles), matchbox: await resolved<Files>(matchboxFiles) };
  });
  return renderedFiles(cloud.resources, folders);
}
