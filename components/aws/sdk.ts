import type * as sdk from "@pulumi/aws";

/** The AWS SDK, loaded on first use, so that a cluster on another platform never pays for it. */
export const aws = new Proxy({} as typeof sdk, {
  // eslint-disable-next-line @typescript-eslint/no-require-imports
  get: (_, name) => require("@pulumi/aws")[name],
});
