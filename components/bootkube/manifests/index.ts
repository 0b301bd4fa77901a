import type { SharedSettings, Taint } from "../../node/settings";
import { toYaml } from "../../text";
import { EQUINIX_CLOUD_CONTROLLER } from "../../versions";
import { parseManifests } from "../extra-manifests";
import { awsCloudController, equinixCloudController } from "./cloud-controller";
import { coreDns } from "./coredns";
import { flannel } from "./flannel";
import { kubeProxy } from "./kube-proxy";
import { kubeletConfigMap, nodeAccess } from "./nodes";
import { selfHostedKubelet } from "./self-hosted-kubelet";

export interface ManifestInputs {
  shared: SharedSettings;
  clusterId: string;
  apiEndpoint: string;
  bootstrapToken: string;
  kubeletConfig: Record<string, unknown>;
  controllerTaints: Taint[];
  cloudProvider?: string;
  cloudConfig: string;
  /** The user's override. */
  cloudControllerImage?: string;
  extraManifests: string[];
}

/** kubectl applies the files in the order of their names. */
const MANIFESTS: Record<string, (inputs: ManifestInputs) => object[]> = {
  "manifests/10-node-access.yaml": ({ bootstrapToken }) => nodeAccess(bootstrapToken),
  "manifests/11-kubelet-config.yaml": ({ shared, kubeletConfig }) => kubeletConfigMap(shared, kubeletConfig),
  "manifests/20-cloud-controller-manager.yaml": ({
    shared,
    clusterId,
    cloudProvider,
    cloudConfig,
    cloudControllerImage,
  }) => {
    if (cloudProvider === "equinixmetal")
      return equinixCloudController(cloudControllerImage ?? EQUINIX_CLOUD_CONTROLLER, cloudConfig);
    return cloudProvider === "aws" ? awsCloudController(shared.images.cloudControllerManager, clusterId) : [];
  },
  "manifests/30-flannel.yaml": ({ shared, apiEndpoint }) =>
    shared.network.cni === "flannel" ? flannel(shared, apiEndpoint) : [],
  "manifests/31-kube-proxy.yaml": ({ shared, apiEndpoint }) => kubeProxy(shared, apiEndpoint),
  "manifests/40-coredns.yaml": ({ shared, controllerTaints }) => coreDns(shared, controllerTaints),
  "manifests/50-self-hosted-kubelet.yaml": ({ shared }) => (shared.selfHostedKubelet ? selfHostedKubelet(shared) : []),
  "manifests/90-extra.yaml": ({ extraManifests }) =>
    extraManifests.flatMap((text) => parseManifests(text, "extraManifests").objects),
};

export const MANIFEST_FILES = Object.keys(MANIFESTS);

export function clusterManifests(inputs: ManifestInputs): Record<string, string> {
  return Object.fromEntries(
    Object.entries(MANIFESTS)
      .map(([name, objects]) => [name, toYaml(...objects(inputs))])
      .filter(([, text]) => text !== ""),
  );
}
