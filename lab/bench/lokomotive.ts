import path from "node:path";
import { prepareCloudImage } from "../cloud/images";
import { volumesFolder } from "../nodes";
import { RenderedController, serviceEnvironment } from "../rendered";
import { labKubernetesVersion, Progress } from "../tools";
import { Contender } from "./race";

/** @param written What the last machine wrote to the bucket. */
export async function lokomotive(
  controller: RenderedController,
  written: Map<string, Buffer>,
  progress: Progress,
): Promise<Contender> {
  return {
    name: "lokomotive",
    image: await prepareCloudImage([labKubernetesVersion], progress),
    userData: controller.userData,
    environment: serviceEnvironment,
    prepare(machine) {
      written.clear();
      // An empty volume, already attached.
      machine.writeFile(path.join(volumesFolder, controller.volumeSerial, "lost+found/.keep"), "");
    },
    kubeconfig: () => controller.kubeconfig,
  };
}
