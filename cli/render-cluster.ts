import type * as pulumi from "@pulumi/pulumi";
import { BootkubeAssets, LokomotiveCluster, type LokomotiveClusterArgs } from "../components";
import { parseCluster } from "../components/cluster/parse";
import type { Resource } from "../policy/scope";
import { Family } from "./family";
import { givenBy, ImaginedCloud } from "./imagined-cloud";
import { resolved, runMocked } from "./mock-run";
import { type Files, renderedFiles } from "./rendered-files";

/** The SDK keeps a stack trace with each of its promises. */
function withoutTraces<T>(make: () => T): T {
  const frames = Error.stackTraceLimit;
  Error.stackTraceLimit = 0;
  try {
    return make();
  } finally {
    Error.stackTraceLimit = frames;
  }
}

/** Runs the real component against an imagined cloud. */
export async function renderCluster(
  name: string,
  args: object,
  inspect?: (resources: Resource[]) => void,
): Promise<Files> {
  const cloud = new ImaginedCloud(givenBy(parseCluster(`The cluster "${name}"`, name, args).spec));
  const family = new Family();
  const folders = await runMocked(cloud, async () => {
    let assets: BootkubeAssets | undefined;
    const findAssets: pulumi.ResourceTransformation = ({ resource }) => {
      if (resource instanceof BootkubeAssets) assets = resource;
      return undefined;
    };
    // No machine will ever report.
    const unwaited = { ...args, waitForReady: false } as LokomotiveClusterArgs;
    const cluster = withoutTraces(
      () => new LokomotiveCluster(name, unwaited, { transformations: [findAssets, family.record] }),
    );
    const perController = Object.values(await resolved(assets?.files ?? {}));
    // The first controller's, and the manifests that only the last one carries.
    const bootkube = Object.assign({}, ...perController.reverse(), {
      "auth/kubeconfig": await resolved(cluster.kubeconfig),
    });
    const { bootFiles = {}, matchboxFiles = {} } = cluster.bareMetal ?? {};
    return { bootkube, boot: await resolved<Files>(bootFiles), matchbox: await resolved<Files>(matchboxFiles) };
  });
  inspect?.(cloud.resources.map(family.place));
  return renderedFiles(cloud.resources, folders);
}
