import path from "node:path";
import { defaultImages } from "../../components/versions";
import { ContainerImage, kubernetesImages, MachineImage, prepareMachineImage, scriptTools } from "../nodes";
import { labKubernetesVersion, Progress } from "../tools";
import { metadataHost } from "./metadata";

/** Plain HTTP, since a cached image cannot know the lab's certificate authority. */
export const ec2Host = "ec2.lab.test";

/** The machine image, with the product's default container images for these Kubernetes versions. Cached. */
export async function prepareCloudImage(versions = [labKubernetesVersion], progress?: Progress): Promise<MachineImage> {
  const images = new Map<string, ContainerImage>();
  for (const version of versions) {
    const names = defaultImages(version);
    const kubernetes = await kubernetesImages(version, names, progress);
    for (const image of [...kubernetes, cloudControllerManager(names.cloudControllerManager)]) {
      images.set(`${image.runtime} ${image.name}`, image);
    }
  }
  return prepareMachineImage([...images.values()], progress);
}

function cloudControllerManager(name: string): ContainerImage {
  const program = "/bin/aws-cloud-controller-manager";
  return {
    name,
    runtime: "containerd",
    layers: [scriptTools, { files: { [program]: path.join(__dirname, "stand-ins/cloud-controller-manager.sh") } }],
    entrypoint: [program],
    environment: {
      AWS_EC2_METADATA_SERVICE_ENDPOINT: `http://${metadataHost}`,
      AWS_ENDPOINT_URL_EC2: `http://${ec2Host}`,
    },
  };
}
