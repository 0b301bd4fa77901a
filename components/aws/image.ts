import * as pulumi from "@pulumi/pulumi";
import type { SettingsSpec } from "../cluster/schema";
import { warn } from "../cluster/parse";
import { checked, failure } from "../engine/failure";
import { childName } from "../engine/naming";
import { recordAtCreation } from "../engine/record";
import type { Architecture } from "../node/settings";
import { fingerprint } from "../text";
import { FLATCAR_AMI_OWNER } from "../versions";
import { aws } from "./sdk";

/** Flatcar withdraws a public image nine months after its release. */
const WARNING_AGE_MS = 182 * 86_400_000;
const NONE = "none";

export interface Image {
  id: pulumi.Output<string>;
  rootDevice: pulumi.Output<string>;
}

export interface ImageRequest {
  /** The pool's path in the arguments. */
  path: string;
  os: SettingsSpec["os"];
  architecture: Architecture;
  revision: number;
}

type Found = { id: string; name: string; rootDeviceName: string; creationDate: string; architecture: string };

async function find(
  parent: pulumi.Resource,
  filters: Record<string, string>,
  owners?: string[],
): Promise<Found | undefined> {
  const list = Object.entries(filters).map(([name, value]) => ({ name, values: [value] }));
  try {
    return await aws.ec2.getAmi({ mostRecent: true, includeDeprecated: true, owners, filters: list }, { parent });
  } catch (error) {
    if (/no results|InvalidAMIID/i.test(String(error))) return undefined;
    throw error;
  }
}

function warnOfAge({ path, os }: ImageRequest, id: string, image: Found | undefined, parent: pulumi.Resource): void {
  const fix = os.version === "current" ? `Raise ${path}.revision` : "Choose a newer os.version";
  const advice = `${fix}, or copy the image into your account and give os.imageId`;
  if (image === undefined) {
    warn([{ path, message: `the image ${id} is gone, so no new machine can start. ${advice}` }], parent);
  } else if (os.imageId === undefined && Date.now() - Date.parse(image.creationDate) > WARNING_AGE_MS) {
    warn(
      [{ path, message: `${image.name} is over six months old, and Flatcar withdraws it at nine. ${advice}` }],
      parent,
    );
  }
}

/** Looks the image up once for each request, and keeps it: a new release must never replace machines unasked. */
export function pinImage(name: string, request: ImageRequest, parent: pulumi.Resource): Image {
  const { path, os, architecture, revision } = request;
  const awsArchitecture = architecture === "arm64" ? "arm64" : "x86_64";
  const release = os.version === "current" ? "*" : `${os.version}-${architecture === "arm64" ? "arm64-" : ""}hvm`;
  const imageName = `Flatcar-${os.channel}-${release}`;

  if (os.imageId !== undefined) {
    const rootDevice = checked(os.imageId, async (id) => {
      const image = await find(parent, { "image-id": id });
      if (image?.architecture && image.architecture !== awsArchitecture) {
        throw failure(
          `${path}: os.imageId ${id} is ${image.architecture}, but the machines are ${awsArchitecture}. Give an image that suits them`,
        );
      }
      warnOfAge(request, id, image, parent);
      return image?.rootDeviceName ?? "/dev/xvda";
    });
    return { id: pulumi.output(os.imageId), rootDevice };
  }

  const newest = checked(imageName, async () => {
    const image = await find(parent, { name: imageName, architecture: awsArchitecture }, [FLATCAR_AMI_OWNER]);
    return { id: image?.id ?? NONE, rootDevice: image?.rootDeviceName ?? NONE };
  });
  const recordName = childName(name, `image-${fingerprint([imageName, architecture, revision])}`);
  const pinned = checked(recordAtCreation(recordName, newest, { parent }).values, async (values) => {
    if (values.id === NONE) {
      throw failure(
        `${path}: Flatcar has no public ${architecture} image named ${imageName} in this region. It publishes to 20 regions, ` +
          "and withdraws a release after nine months. Choose another os.version, or give os.imageId",
      );
    }
    warnOfAge(request, values.id, await find(parent, { "image-id": values.id }, [FLATCAR_AMI_OWNER]), parent);
    return values;
  });
  return { id: pinned.id, rootDevice: pinned.rootDevice };
}
