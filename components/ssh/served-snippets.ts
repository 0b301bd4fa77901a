import * as pulumi from "@pulumi/pulumi";
import { when } from "../cluster/checks";
import { snippetsAt } from "../cluster/resolve";
import type { SettingsSpec } from "../cluster/schema";
import { checked, refuse } from "../engine/failure";
import { inlineContents } from "../node/ignition";
import { machineId } from "../node/plan";
import type { Snippet } from "../node/settings";
import { usersConfig } from "../node/snippet-parts";

/** Whether or not it was marked, and however it is encoded. */
export function holdsPrivateKey(snippet: Snippet): boolean {
  const files = usersConfig([], [snippet]).storage?.files ?? [];
  return [snippet.text, ...files.map((file) => String(inlineContents(file)))].some((text) =>
    text.includes("PRIVATE KEY-----"),
  );
}

/** The snippets of one level that machines may fetch without credentials. The others come over SSH, with the plan. */
export function servedSnippets(
  subject: string,
  path: string,
  list: SettingsSpec["snippets"],
): pulumi.Output<Snippet[]> {
  const served = checked(list, async (texts) => {
    const snippets = snippetsAt(path, texts);
    const marks = await Promise.all(
      snippets.map((_, index) => pulumi.isSecret(pulumi.output<unknown>(Array.isArray(list) ? list[index] : list))),
    );
    const secrets = snippets.filter((snippet, index) => marks[index] || holdsPrivateKey(snippet));
    const message =
      "is secret, so it comes over SSH, which carries only inline files and units. " +
      "Move its users, disks, links, folders and remote files to a snippet that is not secret";
    refuse(
      subject,
      secrets.flatMap((snippet) => when(machineId([], [snippet], "") !== machineId([], [], ""), snippet.path, message)),
    );
    return snippets.filter((snippet) => !secrets.includes(snippet));
  });
  return pulumi.unsecret(served);
}
