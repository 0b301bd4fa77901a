// Snippets and manifests may be Outputs, so these checks run on the plain ones at once and on all once they resolve.
import { parseManifests } from "../bootkube/extra-manifests";
import { checkFlagFiles } from "../bootkube/flag-files";
import { checkUsersObjects } from "../bootkube/manifest-checks";
import { addOnObjects, MANIFEST_FILES, type PlatformManifests } from "../bootkube/manifests";
import type { KubernetesObject } from "../bootkube/objects";
import { usersObjects } from "../bootkube/users-objects";
import { standInAssets, standInInputs } from "../control-plane/stand-ins";
import { checkPrograms, checkSnippets, parseSnippet } from "../ignition/snippets";
import { combine, type Findings, type Problem } from "../input/problems";
import { listAssets, scriptPath } from "../node/files";
import { DOCKER_ACCOUNTS, hostsPath } from "../node/registries";
import { assetPath } from "../node/roles";
import { checkNodes } from "../spec/checks/nodes";
import { type NodeKind, nodeKinds } from "../spec/node-kinds";
import { knownManifests, knownSnippets, knownTexts } from "../spec/resolve";
import type { Roster } from "../spec/roster";
import type { SettingsSpec } from "../spec/schema/cluster";
import { FILES } from "../versions";

/** The same whatever the settings, and slow to find: each asset is rendered for it. */
let assetNames: string[] | undefined;

/** Every path and unit of ours, on any node. */
function ours(settings: SettingsSpec): { paths: string[]; units: string[] } {
  assetNames ??= [...Object.keys(standInAssets(settings)), ...MANIFEST_FILES];
  return {
    paths: [
      ...Object.values(FILES),
      ...Object.keys(settings.registryMirrors).map(hostsPath),
      ...(settings.registryCredentials ? [DOCKER_ACCOUNTS] : []),
      ...listAssets("scripts").map(scriptPath),
      ...assetNames.map(assetPath),
    ],
    units: listAssets("units"),
  };
}

function checkManifests(settings: SettingsSpec, platform?: PlatformManifests): Findings {
  const texts = knownManifests(settings);
  if (texts.length === 0) return combine();
  const addOns = addOnObjects(standInInputs(settings, platform)) as KubernetesObject[];
  return combine(...texts.map(({ text, path }) => parseManifests(text, path)), {
    problems: checkUsersObjects(usersObjects(texts), addOns),
  });
}

function checkControllersFiles(settings: SettingsSpec, kinds: NodeKind[]): Problem[] {
  const hasFlags = [settings.apiServer, settings.controllerManager, settings.scheduler].some(
    ({ extraArgs }) => Object.keys(extraArgs).length > 0,
  );
  const controllers = hasFlags ? kinds.filter(({ pool }) => pool.role === "controller") : [];
  return controllers.flatMap(({ users }) => checkFlagFiles(settings, users, ours(settings).paths));
}

/** @param cluster Unset for a standalone pool, whose cluster checks the control plane and its manifests. */
export function checkDocuments(roster: Roster, cluster?: { addOns?: PlatformManifests }): Findings {
  const { settings: spec, pools, members } = roster;
  const withOwn = members.filter(({ own }) => knownTexts(own.snippets).length > 0);
  const nodes = [...pools, ...withOwn].map(({ snippetLists }) => knownSnippets(snippetLists));
  const kinds = nodeKinds(roster);
  const unique = new Map(nodes.flat().map(({ path, text }) => [path, text]));
  const parsed = new Map([...unique].map(([path, text]) => [path, parseSnippet(text, path)]));
  const findings: Findings[] = [
    ...parsed.values(),
    checkNodes(roster, kinds),
    ...(cluster
      ? [checkManifests(spec, cluster.addOns), combine({ problems: checkControllersFiles(spec, kinds) })]
      : []),
  ];
  const reserved = unique.size > 0 ? ours(spec) : { paths: [], units: [] };
  for (const snippets of nodes) {
    const configs = snippets.flatMap(({ path }) => {
      const config = parsed.get(path)?.config;
      return config ? { path, config } : [];
    });
    findings.push({ problems: checkSnippets(configs, reserved), warnings: [] }, checkPrograms(configs));
  }
  return {
    problems: findings.flatMap(({ problems }) => problems),
    warnings: findings.flatMap(({ warnings }) => warnings),
  };
}
