// Each machine's node, as far as it is known before the machine exists.
import * as pulumi from "@pulumi/pulumi";
import * as tls from "@pulumi/tls";
import { seconds } from "../cluster/fields";
import { keyLines } from "../cluster/node-fields";
import type { Foundation } from "../cluster/platform";
import { mergedOs, nodeSettings, sharedSettings, snippetsAt } from "../cluster/resolve";
import { childName } from "../engine/naming";
import type { NodePart } from "../node/model";
import { machineId, type ScriptLocator } from "../node/plan";
import type { Architecture, Snippet } from "../node/settings";
import { firstBootConfig, type SshNode } from "./documents";
import type { Machine } from "./machines";
import { servedSnippets } from "./served-snippets";

export interface Login {
  privateKey: pulumi.Output<string>;
  /** To add to every machine's keys. */
  publicKeys: pulumi.Output<string[]>;
  children: pulumi.Resource[];
}

export function createLogin({ name, spec, childOptions }: Foundation, given?: pulumi.Input<string>): Login {
  if (given !== undefined) return { privateKey: pulumi.secret(given), publicKeys: pulumi.output([]), children: [] };
  const key = new tls.PrivateKey(
    childName(name, "ssh"),
    { algorithm: "ED25519" },
    { ...childOptions, protect: spec.deletionProtection },
  );
  return { privateKey: key.privateKeyOpenssh, publicKeys: key.publicKeyOpenssh.apply(keyLines), children: [key] };
}

/** All that a platform says of a machine. */
export interface PlatformNode {
  nodeName: string;
  architecture?: Architecture;
  part: pulumi.Input<NodePart>;
  /** Ignition of its own, before the user's. */
  snippets?: Snippet[];
  /** Whatever else only a new installation can change. */
  hardware?: unknown;
}

export interface PreparedNode {
  machine: Machine;
  nodeName: string;
  /** The whole node. Secret if a snippet is. */
  node: pulumi.Output<SshNode>;
  /** The same with only what may be served. */
  served: pulumi.Output<SshNode>;
  /** Its Ignition config, which holds no secret. */
  firstBoot: pulumi.Output<string>;
}

export function prepareNode(
  { subject, spec }: Foundation,
  machine: Machine,
  platform: PlatformNode,
  login: Login,
  locate?: pulumi.Output<ScriptLocator>,
): PreparedNode {
  const { pool, own, poolName } = machine;
  const { nodeName, snippets: platformSnippets = [] } = platform;
  const architecture = mergedOs(spec.os, pool.os).architecture ?? platform.architecture ?? "amd64";
  const worker =
    "drainTimeout" in pool && poolName
      ? { pool: poolName, drainTimeoutSeconds: seconds(pool.drainTimeout) }
      : undefined;
  const levels = [
    ["", spec.snippets],
    [machine.poolPath, pool.snippets],
    [machine.path, own.snippets],
  ] as const;
  const known = pulumi.output({
    settings: nodeSettings(spec, pool, machine.poolPath, architecture),
    ownSnippets: own.snippets,
    servable: levels.map(([path, list]) => servedSnippets(subject, path, list)),
    keys: login.publicKeys,
    part: platform.part,
  });
  const both = known.apply(({ settings, ownSnippets, servable, keys, part }) => {
    const sshKeys = [...new Set([...keys, ...settings.sshKeys])];
    const served = [...platformSnippets, ...servable.flat()];
    const withSnippets = (snippets: Snippet[]): SshNode => ({
      nodeName,
      shared: sharedSettings(spec),
      settings: { ...settings, sshKeys, snippets, labels: { ...settings.labels, ...own.labels } },
      machineId: machineId(sshKeys, served, [nodeName, worker === undefined, platform.hardware]),
      part,
      worker,
    });
    const node = withSnippets([...platformSnippets, ...settings.snippets, ...snippetsAt(machine.path, ownSnippets)]);
    return { node, served: withSnippets(served) };
  });
  const firstBoot = pulumi.all([both, locate]).apply(([{ served }, scriptUrl]) => firstBootConfig(served, scriptUrl));
  return { machine, nodeName, node: both.node, served: both.served, firstBoot: pulumi.unsecret(firstBoot) };
}
