import * as pulumi from "@pulumi/pulumi";
import type { Built, Foundation, Platform } from "../cluster/platform";
import { mergedOs } from "../cluster/resolve";
import type { ClusterSpec } from "../cluster/schema";
import { PublicStore } from "../ssh/asset-store";
import { buildOverSsh } from "../ssh/cluster";
import { isController, machinesOf } from "../ssh/machines";
import { createLogin, prepareNode } from "../ssh/nodes";
import * as boot from "./boot-files";
import { bareMetalNode } from "./facts";
import type { BareMetalSpec } from "./schema";

export function bareMetalPlatform(spec: ClusterSpec, metal: BareMetalSpec): Platform {
  const controllers = machinesOf(spec).filter(isController);
  return {
    fixed: {
      "controllers.machines": controllers.map(({ name, own }) => `${name} at ${own.address}`).join(", "),
      "bareMetal.apiEndpoint": metal.apiEndpoint,
      "bareMetal.virtualIp": metal.virtualIp ?? "unset",
    },
    build: (foundation) => build(foundation, metal),
  };
}

function build(foundation: Foundation, metal: BareMetalSpec): Built {
  const { name, spec, childOptions } = foundation;
  const { assetStore, mirrorUrl, kernelArgs } = metal;
  const bootUrl = pulumi.output(metal.bootUrl);
  const store = assetStore && new PublicStore(name, assetStore, assetStore.url ?? bootUrl, childOptions);
  const login = createLogin(foundation, metal.sshPrivateKey);
  const nodes = machinesOf(spec).map((machine) =>
    prepareNode(foundation, machine, bareMetalNode(machine, metal), login, store?.locate),
  );

  const bootFiles: Record<string, pulumi.Output<string>> = { "boot.ipxe": bootUrl.apply(boot.chainScript) };
  const matchbox = nodes.map(({ machine, served, firstBoot }) => {
    const { channel = "stable", version = "current", architecture = "amd64" } = mergedOs(spec.os, machine.pool.os);
    const installation = {
      name: machine.name,
      machine: machine.own,
      os: { channel, version, architecture },
      mirrorUrl,
      kernelArgs,
    };
    const installer = pulumi
      .all([firstBoot, pulumi.unsecret(served.settings.sshKeys), store?.locate])
      .apply(([config, sshKeys, locate]) => boot.installerConfig(installation, config, sshKeys, locate));
    bootFiles[boot.ipxePath(installation)] = bootUrl.apply((url) => boot.ipxeScript(installation, url));
    bootFiles[boot.installerPath(machine.name)] = installer;
    bootFiles[boot.nodeConfigPath(machine.name)] = firstBoot;
    return pulumi.all([bootUrl, installer]).apply((known) => boot.matchboxFiles(installation, ...known));
  });
  for (const [path, content] of Object.entries(bootFiles)) store?.publish(path, content);

  const targets = nodes.map((node) => {
    const address = node.machine.own.address ?? "";
    return { ...node, address, host: address, facts: { NODE_IP: address } };
  });
  const built = buildOverSsh(foundation, targets, login, {
    apiHost: metal.apiEndpoint,
    otherHosts: [metal.virtualIp ?? []].flat(),
  });
  return {
    ...built,
    children: [...built.children, ...(store ? [store] : [])],
    bareMetal: {
      bootFiles: pulumi.output(bootFiles),
      matchboxFiles: pulumi.all(matchbox).apply((files): Record<string, string> => Object.assign({}, ...files)),
      ignition: Object.fromEntries(nodes.map(({ machine, firstBoot }) => [machine.name, firstBoot])),
    },
  };
}
