// Each machine's node, as far as it is known before the machine exists.
import * as pulumi from "@pulumi/pulumi";
import type { ClusterContext } from "../../control-plane/context";
import type { NodePart } from "../../node/files";
import type { ScriptLocator } from "../../node/config";
import { machineId } from "../../node/plan";
import { type NodeSettings, servedSettings, type Snippet } from "../../node/settings";
import { usersConfig } from "../../node/snippet-parts";
import { isEmptyList, nodeSettings, snippetsAt } from "../../spec/resolve";
import type { Member, Pool, Roster } from "../../spec/roster";
import type { Architecture } from "../../versions";
import { firstBootConfig, type SshNode } from "./documents";
import type { Firewall } from "./firewall";
import type { Login } from "./login";
import { ignitionProxy, servedProxy } from "./served-proxy";
import { servedSnippets } from "./served-snippets";

/** All that a platform says of a machine. */
export interface PlatformNode {
  nodeName: string;
  architecture?: Architecture;
  part: pulumi.Input<NodePart>;
  /** Ignition of its own, before the user's. */
  snippets?: Snippet[];
  /** Whatever else only a new installation can change. */
  hardware?: unknown;
  /** How often the user has asked for a new installation. */
  reinstall?: number;
  firewall?: Firewall;
}

export interface PreparedNode<Machine = Member> {
  machine: Machine;
  nodeName: string;
  reinstall: number;
  /** The whole node. Secret if a snippet is. */
  node: pulumi.Output<SshNode>;
  /** The same with only what may be served. Never secret. */
  served: pulumi.Output<SshNode>;
  /** Its Ignition config, which holds no secret. */
  firstBoot: pulumi.Output<string>;
}

/** Gives the function that prepares each machine. What a pool's machines share is resolved once. */
export function nodePreparer(
  { subject, roster }: ClusterContext,
  login: Login,
  locate?: pulumi.Output<ScriptLocator>,
): <Machine extends Member>(machine: Machine, platform: PlatformNode) => PreparedNode<Machine> {
  const ofPools = new Map<Pool, PoolParts>();
  return (machine, platform) => {
    const { pool } = machine;
    const parts = ofPools.get(pool) ?? {
      settings: nodeSettings(roster.settings, pool, pool.os.architecture ?? platform.architecture ?? "amd64"),
      servable: pulumi.all(pool.snippetLists.map((list) => servedSnippets(subject, list))),
      keys: login.publicKeys,
      sshPort: login.port,
      locate,
    };
    ofPools.set(pool, parts);
    return prepareNode(subject, roster, machine, platform, parts);
  };
}

interface PoolParts {
  settings: pulumi.Output<NodeSettings>;
  servable: pulumi.Output<Snippet[][]>;
  keys: pulumi.Output<string[]>;
  sshPort?: number;
  locate?: pulumi.Output<ScriptLocator>;
}

function prepareNode<Machine extends Member>(
  subject: string,
  { settings: spec, shared }: Roster,
  machine: Machine,
  platform: PlatformNode,
  { locate, sshPort, ...parts }: PoolParts,
): PreparedNode<Machine> {
  const { pool, own } = machine;
  const { nodeName, reinstall = 0, snippets: platformSnippets = [] } = platform;
  const worker = pool.role === "worker" ? { pool: pool.name, drainTimeoutSeconds: pool.drainSeconds } : undefined;
  const ownServable = isEmptyList(own.snippets) ? [] : servedSnippets(subject, machine.snippetLists.at(-1)!);
  const known = pulumi.output({
    ...parts,
    ownSnippets: own.snippets,
    ownLabels: own.labels,
    ownServable,
    part: platform.part,
  });
  const both = known.apply(({ settings: ofPool, ownSnippets, ownLabels, servable, ownServable, keys, part }) => {
    const sshKeys = [...new Set([...keys, ...ofPool.sshKeys])];
    const settings = { ...ofPool, sshKeys, labels: { ...ofPool.labels, ...ownLabels } };
    const served = [...platformSnippets, ...servable.flat(), ...ownServable];
    const hardware = [nodeName, worker === undefined, platform.hardware];
    const common = {
      nodeName,
      shared,
      installation: machineId(usersConfig([], served), hardware),
      reinstall,
      firewall: platform.firewall,
      sshPort,
      part,
      worker,
    };
    const nodeWith = (base: NodeSettings, snippets: Snippet[]): SshNode => ({
      ...common,
      settings: { ...base, snippets },
    });
    return {
      node: nodeWith(settings, [...platformSnippets, ...settings.snippets, ...snippetsAt(machine.path, ownSnippets)]),
      served: nodeWith(servedSettings(settings), served),
    };
  });
  const served = pulumi.unsecret(both.served);
  const firstBoot = pulumi.all([served, locate, pulumi.output(spec.proxy)]).apply(([node, scriptUrl, proxy]) => {
    const direct = scriptUrl ? [scriptUrl("common.sh")!] : [];
    const snippets = [...ignitionProxy(servedProxy(proxy, direct), spec.network), ...node.settings.snippets];
    return firstBootConfig({ ...node, settings: { ...node.settings, snippets } }, scriptUrl);
  });
  return { machine, nodeName, reinstall, node: both.node, served, firstBoot: pulumi.unsecret(firstBoot) };
}
