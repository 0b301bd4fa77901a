import * as pulumi from "@pulumi/pulumi";
import { childName, typeToken } from "../../engine/naming";
import { after } from "../../engine/ordering";
import { aws } from "../../engine/sdks";
import { listAssets, readAsset } from "../../node/files";
import type { ScriptLocator } from "../../node/config";
import { scriptKey } from "../bucket/layout";
import { upload } from "../bucket/upload";
import type { StoreSpec } from "./schema";

export const keyIn = ({ prefix }: StoreSpec, path: string): string => (prefix ? `${prefix}/${path}` : path);

/** A folder in the user's bucket that machines read over HTTP: off EC2, Ignition has no credentials. */
export class PublicStore extends pulumi.ComponentResource {
  /** Known to its users only once the scripts are uploaded. */
  readonly locate: pulumi.Output<ScriptLocator>;

  constructor(
    private readonly storeName: string,
    private readonly store: StoreSpec,
    url: pulumi.Input<string>,
    opts: pulumi.ComponentResourceOptions,
  ) {
    super(typeToken("PublicStore"), storeName, {}, opts);
    // Retained, because a config that is still served or installed may name one.
    const scripts = listAssets("scripts").map((name) => {
      const args = { ...this.placeOf(scriptKey(name)), content: readAsset(`scripts/${name}`) };
      const options = { parent: this, retainOnDelete: true };
      return new aws.s3.BucketObjectv2(childName(storeName, `scripts/${name}`), args, options);
    });
    this.locate = after(scripts, pulumi.output(url)).apply(
      (folder) => (name: string) => `${folder}/${scriptKey(name)}`,
    );
    this.registerOutputs();
  }

  publish(path: string, content: pulumi.Input<string>): pulumi.Resource {
    return upload(childName(this.storeName, path), { ...this.placeOf(path), content }, { parent: this });
  }

  private placeOf(path: string): { bucket: pulumi.Input<string>; key: string; contentType: string } {
    return { bucket: this.store.bucket, key: keyIn(this.store, path), contentType: "text/plain" };
  }
}
