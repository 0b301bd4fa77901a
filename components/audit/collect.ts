// Gathers the facts from the arguments. Each part is an Output of its own, so that one unknown hides no other.
import * as pulumi from "@pulumi/pulumi";
import { parseAllDocuments } from "yaml";
import { servedInstallerSnippets } from "../bare-metal/installer";
import { parseManifests } from "../bootkube/extra-manifests";
import { standInAssets } from "../bootkube/stand-ins";
import { sharedSettings, snippetsAt } from "../cluster/resolve";
import { allPools, type ClusterSpec, type PoolSpec, type PoolsSpec, type SettingsSpec } from "../cluster/schema";
import { mirrored } from "../node/registries";
import type { Snippet } from "../node/settings";
import { usersConfig } from "../node/snippet-parts";
import { machinesOf } from "../ssh/machines";
import { servedSnippets } from "../ssh/served-snippets";
import { mapValues, sortedEntries } from "../text";
import type { Fact, Facts, NodeFacts, Settings } from "./facts";
import { flagsIn, told, TOLD } from "./flags";
import { containersIn } from "./pods";
import { secretsIn } from "./secrets";
import { blameArguments, nodeFacts, ourFiles } from "./stand-in-node";

type Snippets = SettingsSpec["snippets"];
type Level = [path: string, snippets: Snippets];
type Pools = [path: string, pool: PoolSpec][];
type Assets = Record<string, string>;

/** `T` with an Output allowed at any depth. */
export type Eventual<T> = pulumi.Input<T extends object ? { [Key in keyof T]: Eventual<T[Key]> } : T>;

const isEmpty = (snippets: Snippets): boolean => Array.isArray(snippets) && snippets.length === 0;

/** Pools that differ only in their size, labels and the like are one kind of node, however many there are. */
function isPlain({ snippets, kubelet }: PoolSpec): boolean {
  return isEmpty(snippets) && Object.keys({ ...kubelet.config, ...kubelet.extraArgs }).length === 0;
}

function machineLevels(path: string, { machines = {} }: PoolSpec): Level[] {
  return sortedEntries(machines)
    .filter(([, { snippets }]) => !isEmpty(snippets))
    .map(([name, { snippets }]) => [`${path}.machines.${name}`, snippets]);
}

function kubeProxySettings(assets: Assets): Settings {
  const [path, text = ""] = Object.entries(assets).find(([name]) => name.endsWith("-kube-proxy.yaml")) ?? [""];
  const [container] = containersIn(parseAllDocuments(text).map((document) => document.toJS()));
  const flags = flagsIn((container?.commandLine ?? []).map((value) => ({ value, file: { path } })));
  return told(flags, TOLD.kubeProxy, () => "kubeProxy.extraArgs");
}

function nodesOf(spec: PoolsSpec, pools: Pools, assets: Assets): Record<string, pulumi.Output<NodeFacts>> {
  const nodes: Record<string, pulumi.Output<NodeFacts>> = {};
  for (const [path, pool] of pools) {
    const isController = path === "controllers";
    const kind = !isController && isPlain(pool) ? "workers" : path;
    const poolLevels: Level[] = [
      ["", spec.snippets],
      [path, pool.snippets],
    ];
    const kinds = [
      ...(kind in nodes ? [] : [[kind, poolLevels] as const]),
      ...machineLevels(path, pool).map((level) => [level[0], [...poolLevels, level]] as const),
    ];
    if (kinds.length === 0) continue;
    const ours = ourFiles(spec, pool, assets);
    for (const [name, levels] of kinds) {
      nodes[name] = pulumi.output(levels.map(([, list]) => list)).apply((texts) => {
        const snippets = levels.flatMap(([level], index) => snippetsAt(level, texts[index]));
        const facts = nodeFacts(ours, snippets, blameArguments(spec, path, pool));
        if (name === "controllers") facts.programs.kubeProxy = kubeProxySettings(assets);
        return facts;
      });
    }
  }
  return nodes;
}

function imagesOf(spec: SettingsSpec & Pick<ClusterSpec, "aws">, assets: Assets): Eventual<Fact[][]> {
  const { images, registryMirrors } = sharedSettings(spec);
  const inPods = Object.values(assets).flatMap((text) =>
    [...text.matchAll(/^[ -]*image: "?([^\s"]+)/gm)].map(([, image]) => image),
  );
  // The storage driver's manifests need its role, and so are not among the stand-ins.
  const drivers = spec.aws?.ebsCsiDriver ? Object.entries(images).filter(([name]) => /csi/i.test(name)) : [];
  const onDocker = [images.kubelet, images.etcd, images.kubectl];
  const ours = new Set<string>([onDocker, images.pause ?? [], inPods, drivers.map(([, image]) => image)].flat());
  const nameOf = (image: string): string | undefined => Object.entries(images).find(([, each]) => each === image)?.[0];
  const extra = pulumi.output(spec.extraManifests).apply((texts) =>
    texts.flatMap((text, index) => {
      const from = `extraManifests[${index}]`;
      const named = new Set(containersIn(parseManifests(text, from).objects).map(({ image }) => image));
      return [...named].map((image) => ({ value: mirrored(image, registryMirrors), from }));
    }),
  );
  return [
    [...ours].map((value) => ({ value, from: ["images", nameOf(value) ?? []].flat().join(".") })),
    Object.values(registryMirrors).map((value) => ({ value, from: "registryMirrors" })),
    extra,
  ];
}

function servedToMachines(subject: string, spec: SettingsSpec, pools: Pools): pulumi.Output<Snippet[]>[] {
  const levels: Level[] = [
    ["", spec.snippets],
    ...pools.flatMap(([path, pool]): Level[] => [[path, pool.snippets], ...machineLevels(path, pool)]),
  ];
  return levels.filter(([, list]) => !isEmpty(list)).map(([path, list]) => servedSnippets(subject, path, list));
}

function servedToInstallers(subject: string, spec: ClusterSpec): Record<string, pulumi.Output<Snippet[]>> {
  const levels: Level[] = [
    ["bareMetal", spec.bareMetal?.installerSnippets ?? []],
    ...machinesOf(spec).map(({ path, own }): Level => [path, own.installerSnippets ?? []]),
  ];
  return Object.fromEntries(
    levels
      .filter(([, list]) => !isEmpty(list))
      .map(([path, list]) => [`${path}.installerSnippets`, servedInstallerSnippets(subject, path, list)]),
  );
}

function secretsAmong(snippets: Snippet[]): Fact[] {
  return snippets.flatMap((snippet) =>
    secretsIn(usersConfig([], [snippet])).map((value) => ({ value, from: snippet.path })),
  );
}

type OnNodes = { [Part in "nodes" | "images" | "servedSecrets"]: Eventual<Facts[Part]> };

/** What runs on the nodes of some pools on AWS. */
export function collectAwsPools(spec: PoolsSpec, pools: Pools): OnNodes {
  const hasControllers = pools.some(([path]) => path === "controllers");
  const assets = hasControllers ? standInAssets(spec, "aws") : {};
  return {
    nodes: nodesOf(spec, pools, assets),
    images: hasControllers ? imagesOf(spec, assets) : [],
    servedSecrets: [],
  };
}

/** The same for a cluster elsewhere, where anybody may fetch a machine's first config. */
export function collectMachines(subject: string, spec: ClusterSpec): OnNodes {
  const pools = allPools(spec);
  const assets = standInAssets(spec, spec.equinixMetal?.cloudControllerManager && "equinixmetal");
  const installers = servedToInstallers(subject, spec);
  const served = [...servedToMachines(subject, spec, pools), ...Object.values(installers)];
  return {
    nodes: {
      ...nodesOf(spec, pools, assets),
      ...mapValues(installers, (list, path) => list.apply((snippets) => nodeFacts([], snippets, () => path))),
    },
    images: imagesOf(spec, assets),
    servedSecrets: served.map((list) => list.apply(secretsAmong)),
  };
}
