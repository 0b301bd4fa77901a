// The nodes that differ in their snippets, for the checks of what those leave on a machine.
import type { IgnitionConfig } from "../ignition";
import type { Problem } from "../input/problems";
import type { Snippet } from "../node/settings";
import { parsedSnippets, usersConfig } from "../node/snippet-parts";
import { plainPart } from "./read";
import { isEmptyList, knownSnippets, knownTexts } from "./resolve";
import type { Pool, Roster, SnippetList } from "./roster";

export interface NodeKind {
  pool: Pool;
  snippets: Snippet[];
  /** The snippets, merged. */
  users: IgnitionConfig;
}

const isKnown = ({ texts }: SnippetList): boolean =>
  plainPart(texts) !== undefined && !knownTexts(texts).includes(undefined);

/** Only those whose snippets are all known and valid, since one may mend another. The checks run again once all are. */
export function nodeKinds({ pools, members }: Roster): NodeKind[] {
  const withOwn = members.filter(({ own }) => !isEmptyList(own.snippets));
  const hasPlainMember = (pool: Pool): boolean =>
    Object.keys(pool.machines ?? {}).length !== withOwn.filter((one) => one.pool === pool).length || !pool.machines;
  return [...pools.filter(hasPlainMember).map((pool) => ({ pool, snippetLists: pool.snippetLists })), ...withOwn]
    .filter(({ snippetLists }) => snippetLists.every(isKnown))
    .map(({ pool, snippetLists }) => ({ pool, snippets: knownSnippets(snippetLists) }))
    .filter(({ snippets }) => parsedSnippets(snippets).length === snippets.length)
    .map((kind) => ({ ...kind, users: usersConfig([], kind.snippets) }));
}

/** What a rule finds in the merged snippets, each under the last snippet in which it finds the same. */
export function blameSnippets(
  { snippets, users }: NodeKind,
  rule: (config: IgnitionConfig) => Iterable<string>,
): Problem[] {
  if (snippets.length === 0) return [];
  return [...rule(users)].map((message) => {
    const author = snippets.findLast((snippet) => [...rule(usersConfig([], [snippet]))].includes(message));
    return { path: (author ?? snippets.at(-1)!).path, message };
  });
}
