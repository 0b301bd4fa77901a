// What `render` writes, by path, as read from the resources that the component registered.
import { stableJson } from "../components/text";
import type { RegisteredResource } from "./imagined-cloud";

export type Files = Record<string, string>;

const lastPart = (name: string): string => name.slice(name.lastIndexOf("/") + 1);

function under(folder: string, files: Files): Files {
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

export function renderedFiles(resources: RegisteredResource[], bootkube: Files): Files {
  const objects = resources.filter(({ type }) => type === "aws:s3/bucketObjectv2:BucketObjectv2");
  const bucket = Object.fromEntries(objects.map(({ inputs }) => [inputs.key, inputs.content]));
  const sorted = resources.toSorted((a, b) => (`${a.type} ${a.name}` < `${b.type} ${b.name}` ? -1 : 1));
  return {
    "resources.json": `${JSON.stringify(JSON.parse(stableJson(sorted)), null, 2)}\n`,
    ...under("nodes", awsNodes(resources, bucket)),
    ...under("bucket", bucket),
    ...under("bootkube", bootkube),
  };
}
