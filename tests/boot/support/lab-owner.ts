// A program that owns a lab with one running node, prints where it is, and ends in the way that its input names.
import { createInterface } from "node:readline";
import { defaultImages } from "../../../components/versions";
import { Cloud } from "../../../lab/cloud";
import { LocalAws } from "../../../lab/local-aws";
import { waitFor } from "../../../lab/nodes";
import { labKubernetesVersion } from "../../../lab/tools";
import { launchBareInstance } from "./bare-instance";

async function main(folder: string): Promise<void> {
  const aws = await LocalAws.start({ folder });
  const cloud = await Cloud.start({ aws });
  const id = await launchBareInstance(aws, {});
  const machine = await waitFor("the machine", { seconds: 60 }, () => cloud.fleet.machineOf(id));
  await machine.waitForSystemd();
  await machine.exec(["systemctl", "start", "docker.service"]);
  await machine.exec(["docker", "run", "--detach", "--network=host", defaultImages(labKubernetesVersion).etcd, "etcd"]);
  console.log(JSON.stringify({ cgroup: cloud.fabric.sandbox.cgroup, folder: cloud.fabric.sandbox.folder }));

  for await (const ending of createInterface(process.stdin)) {
    if (ending === "throw") throw new Error("The lab's owner fails.");
    await cloud.stop();
    await aws.stop();
    process.stdin.destroy();
    break;
  }
}

void main(process.argv[2]);
