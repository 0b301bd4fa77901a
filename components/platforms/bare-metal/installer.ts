// Gathers what a machine's installer is given. Anybody may read it.
import * as pulumi from "@pulumi/pulumi";
import type { ClusterContext } from "../../control-plane/context";
import type { PreparedNode } from "../../delivery/ssh/nodes";
import { ignitionProxy, servedProxy } from "../../delivery/ssh/served-proxy";
import { checked, refuse } from "../../engine/failure";
import { when } from "../../input/problems";
import type { ScriptLocator } from "../../node/config";
import { proxyEnvironment } from "../../node/proxy";
import type { Snippet } from "../../node/settings";
import { usersConfig } from "../../node/snippet-parts";
import { certificatesIn } from "../../node/trust";
import { secretInSnippet } from "../../spec/conceal";
import { CHECKED_FLATCAR } from "../../versions";
import { type Installation, installerConfig } from "./boot-files";
import { kernelArgsOf } from "./facts";
import type { BareMetalSpec, MetalMachine } from "./schema";

export function installationOf(metal: BareMetalSpec, { name, pool, own }: MetalMachine): Installation {
  const { channel, version, architecture = "amd64" } = pool.os;
  const mirrorUrl = pool.mirrorUrl ?? metal.mirrorUrl;
  // A mirror's `current` is its owner's choice, and may be all that it holds. Flatcar's own moves without notice.
  const release = version === "current" && mirrorUrl === undefined ? CHECKED_FLATCAR[channel] : version;
  return {
    name,
    machine: own,
    os: { channel, version: release, architecture },
    mirrorUrl,
    kernelArgs: kernelArgsOf(metal),
    bootScriptUrl: own.bootScriptUrl ?? metal.bootScriptUrl,
  };
}

export const installerSnippetsAt = (path: string, texts: (string | undefined)[]): Snippet[] =>
  texts.flatMap((text, index) => (text === undefined ? [] : { path: `${path}.installerSnippets[${index}]`, text }));

/** Nothing can bring a secret to an installer, so one is refused. */
export function servedInstallerSnippets(
  subject: string,
  path: string,
  list: BareMetalSpec["installerSnippets"],
): pulumi.Output<Snippet[]> {
  return checked(list, async (texts) => {
    const snippets = installerSnippetsAt(path, texts);
    const kinds = await Promise.all(texts.map(secretInSnippet));
    const isSecret = kinds.some(Boolean) || (await pulumi.isSecret(pulumi.output(list)));
    const message = "holds a secret, but anyone can read an installer's config. Move it to snippets";
    refuse(subject, when(isSecret, `${path}.installerSnippets`, message));
    return snippets;
  });
}

export interface InstallerSources {
  bootUrl: pulumi.Output<string>;
  /** Those of every machine. */
  snippets: pulumi.Output<Snippet[]>;
  locate?: pulumi.Output<ScriptLocator>;
  reinstallUntil?: pulumi.Output<string>;
}

export function installerOf(
  { subject, spec }: ClusterContext,
  installation: Installation,
  { machine, served, firstBoot }: PreparedNode<MetalMachine>,
  sources: InstallerSources,
): pulumi.Output<string> {
  const { installerSnippets } = machine.own;
  const own = installerSnippets ? servedInstallerSnippets(subject, machine.path, installerSnippets) : [];
  const pending = { ...sources, own, served, nodeConfig: firstBoot, given: spec.proxy };
  const config = pulumi.output(pending).apply(({ bootUrl, given, nodeConfig, locate, ...known }) => {
    const scriptUrl = locate as ScriptLocator | undefined;
    const proxy = servedProxy(given, scriptUrl ? [bootUrl, scriptUrl("common.sh")!] : [bootUrl]);
    const { sshKeys, snippets, trustedCertificates, timeServers } = known.served.settings;
    return installerConfig(installation, {
      nodeConfig,
      sshKeys,
      timeServers,
      trustedCertificates: [...trustedCertificates, ...certificatesIn(usersConfig([], snippets))],
      snippets: [...ignitionProxy(proxy, spec.network), ...known.snippets, ...known.own],
      proxyEnvironment: proxyEnvironment(proxy, spec.network),
      locate: scriptUrl,
      reinstallUntil: known.reinstallUntil,
    });
  });
  return pulumi.unsecret(config);
}
