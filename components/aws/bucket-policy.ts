import { policy } from "./iam";

/** @param allowed Further statements. */
export function tlsOnlyPolicy(bucketArn: string, ...allowed: object[]): string {
  const statement = {
    Effect: "Deny",
    Principal: "*",
    Action: "s3:*",
    Resource: [bucketArn, `${bucketArn}/*`],
    Condition: { Bool: { "aws:SecureTransport": "false" } },
  };
  return policy(statement, ...allowed);
}
