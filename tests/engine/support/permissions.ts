import { readFileSync } from "node:fs";
import path from "node:path";
import { LocalAws } from "../../../lab/local-aws";
import { repositoryRoot } from "../../../lab/tools";

/** The actions that the provider has called, and that the policy in the manual does not allow. */
export async function undocumentedActions(aws: LocalAws): Promise<string[]> {
  const page = readFileSync(path.join(repositoryRoot, "sdk-docs/aws-permissions.md"), "utf8");
  const allowed = JSON.parse(/```json([^`]+)```/.exec(page)[1])
    .Statement.flatMap(({ Action }) => Action)
    .map((action) => new RegExp(`^${action.replaceAll("*", ".*")}$`));
  const called = await aws.providerActions();
  if (!called.includes("ec2:RunInstances")) throw new Error(`Local AWS recorded only: ${called}`);
  // The provider tries GetUser to learn its account, and goes on to STS if that is refused.
  return called.filter((action) => action !== "iam:GetUser" && !allowed.some((pattern) => pattern.test(action)));
}
