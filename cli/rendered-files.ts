// What `render` writes, by path, as read from the resources that the component registered.
import { nodeConfigPath } from "../components/platforms/bare-metal/boot-files";
import { type IgnitionConfig, type IgnitionFile, type IgnitionUnit, mergeIgnition } from "../components/ignition";
import type { Plan } from "../components/node/plan";
import { stableJson } from "../components/text";
import { FOLDERS } from "../components/versions";
import type { RegisteredResource } from "../testing/imagined-cloud";

export type Files = Record<string, string>;

const lastPart = (name: string): string => name.slice(name.lastIndexOf("/") + 1);

export function under(folder: string, files: Files): Files {
  return Object.fromEntries(Object.entries(files).map(([name, content]) => [`${folder}/${name}`, content]));
}

function awsNodes(resources: RegisteredResource[], bucket: Files): Files {
  const userData = resources.flatMap(({ type, name, inputs }) => {
    if (type === "aws:ec2/instance:Instance") return [[lastPart(name), inputs.userData as string]];
    if (type === "aws:ec2/launchTemplate:LaunchTemplate")
      return [[lastPart(name), Buffer.from(inputs.userData, "base64").toString()]];
    return [];
  });
  return Object.fromEntries(
    userData.flatMap(([node, pointer]) => [
      [`${node}/user-data.json`, pointer],
      [`${node}/config.ign`, bucket[new URL(JSON.parse(pointer).ignition.config.replace.source).pathname.slice(1)]],
    ]),
  );
}

/** The machine's first boot with its plan laid over it: all that it holds once `pulumi up` has reached it. */
function afterDelivery(firstBoot: string, plan: Plan): string {
  const config: IgnitionConfig = JSON.parse(firstBoot);
  const isUnit = (path: string): boolean => path.startsWith(`${FOLDERS.units}/`);
  const served = new Map(config.storage?.files?.map((file) => [file.path, file]));
  const files = plan.files
    .filter(
      ({ path, sha512 }) => !isUnit(path) && served.get(path)?.contents?.verification?.hash !== `sha512-${sha512}`,
    )
    .map(({ path, mode, owner, content }): IgnitionFile => {
      const [user, group] = owner.split(":").map((id) => ({ id: Number(id) }));
      return {
        path,
        mode: parseInt(mode, 8),
        user,
        group,
        overwrite: true,
        contents: { source: `data:;base64,${content}` },
      };
    });
  const units = new Map<string, IgnitionUnit>();
  for (const { path, content } of plan.files.filter(({ path }) => isUnit(path) && !served.has(path))) {
    const [name, dropIn] = path.slice(FOLDERS.units.length + 1).split(".d/");
    const contents = Buffer.from(content, "base64").toString();
    const unit = units.get(name);
    const part = dropIn
      ? { dropins: [...(unit?.dropins ?? []), { name: dropIn, contents }] }
      : { contents, enabled: plan.enabled.includes(name) || undefined };
    units.set(name, { ...unit, name, ...part });
  }
  const delivered = { ignition: config.ignition, storage: { files }, systemd: { units: [...units.values()] } };
  return stableJson(mergeIgnition(config, delivered));
}

export const sshNodeFiles = (machine: string, firstBoot: string, plan: string): Files => ({
  [`${machine}/user-data.json`]: firstBoot,
  [`${machine}/config.ign`]: afterDelivery(firstBoot, JSON.parse(plan)),
});

function sshNodes(resources: RegisteredResource[], bootFiles: Files): Files {
  const devices = resources.filter(({ type }) => type === "equinix-metal:index/device:Device");
  const deliveries = resources.filter(
    ({ type, name }) => type === "command:remote:Command" && /\/(controller|worker)$/.test(name),
  );
  return Object.fromEntries(
    deliveries.flatMap(({ name, inputs }) => {
      const machine = name.split("/").at(-2) ?? "";
      const firstBoot =
        bootFiles[nodeConfigPath(machine)] ??
        devices.find((device) => lastPart(device.name) === machine)?.inputs.userData;
      return Object.entries(sshNodeFiles(machine, firstBoot, inputs.stdin));
    }),
  );
}

/** What the component gives as outputs, by the folder that it goes in. */
export interface Folders {
  bootkube: Files;
  boot: Files;
  matchbox: Files;
}

export function renderedFiles(resources: RegisteredResource[], { bootkube, boot, matchbox }: Folders): Files {
  const objects = resources.filter(({ type }) => type === "aws:s3/bucketObjectv2:BucketObjectv2");
  const bucket = Object.fromEntries(objects.map(({ inputs }) => [inputs.key, inputs.content]));
  return {
    ...under("nodes", { ...awsNodes(resources, bucket), ...sshNodes(resources, boot) }),
    ...under("bucket", bucket),
    ...under("bootkube", bootkube),
    ...under("boot", boot),
    ...under("matchbox", matchbox),
  };
}

/** resources.json, a resource at a time. */
export function* resourceList(resources: RegisteredResource[]): Generator<string> {
  const sorted = resources.toSorted((a, b) => (`${a.type} ${a.name}` < `${b.type} ${b.name}` ? -1 : 1));
  for (const [index, resource] of sorted.entries()) {
    const text = JSON.stringify(JSON.parse(stableJson(resource)), null, 2);
    yield `${index === 0 ? "[" : ","}\n  ${text.replaceAll("\n", "\n  ")}`;
  }
  yield "\n]\n";
}
