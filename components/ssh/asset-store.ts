import * as pulumi from "@pulumi/pulumi";
import { scriptKey } from "../aws/bucket-layout";
import { aws } from "../aws/sdk";
import { childName, typeToken } from "../engine/naming";
import { after } from "../engine/ordering";
import { listAssets, readAsset } from "../node/files";
import type { ScriptLocator } from "../node/plan";
import type { StoreSpec } from "./schema";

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
    const scripts = listAssets("scripts").map((name) =>
      this.upload(`scripts/${name}`, scriptKey(name), readAsset(`scripts/${name}`), true),
    );
    this.locate = after(scripts, pulumi.output(url)).apply(
      (folder) => (name: string) => `${folder}/${scriptKey(name)}`,
    );
    this.registerOutputs();
  }

  publish(path: string, content: pulumi.Input<string>): pulumi.Resource {
    return this.upload(path, path, content, false);
  }

  private upload(name: string, path: string, content: pulumi.Input<string>, retainOnDelete: boolean): pulumi.Resource {
    const { bucket, prefix } = this.store;
    return new aws.s3.BucketObjectv2(
      childName(this.storeName, name),
      { bucket, key: prefix ? `${prefix}/${path}` : path, content, contentType: "text/plain" },
      { parent: this, retainOnDelete },
    );
  }
}
