import * as pulumi from "@pulumi/pulumi";
import type { Built, Foundation, Platform } from "../cluster/platform";
import type { ClusterSpec } from "../cluster/schema";
import { PublicStore } from "../ssh/asset-store";
import { buildOverSsh } from "../ssh/cluster";
import { dnsRecords } from "../ssh/dns-records";
import { createLogin } from "../ssh/login";
import { isController, machinesOf } from "../ssh/machines";
import { prepareNode } from "../ssh/nodes";
import * as boot from "./boot-files";
import { bareMetalNode } from "./facts";
import { installationOf, installerOf, servedInstallerSnippets } from "./installer";
import { bootFromNetwork } from "./network-boot";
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
  const { name, subject, spec, childOptions } = foundation;
  const { assetStore, apiEndpoint, virtualIp } = metal;
  const bootUrl = pulumi.output(metal.bootUrl);
  const store = assetStore && new PublicStore(name, assetStore, assetStore.url ?? bootUrl, childOptions);
  const login = createLogin(foundation, metal.sshPrivateKey);
  const targets = machinesOf(spec).map((machine) => {
    const node = prepareNode(foundation, machine, bareMetalNode(machine, metal), login, store?.locate);
    const installation = installationOf(spec, metal, machine);
    const address = machine.own.address ?? "";
    return {
      ...node,
      installation,
      mirrorUrl: installation.mirrorUrl,
      address,
      host: address,
      facts: { NODE_IP: address },
    };
  });

  const snippets = servedInstallerSnippets(subject, "bareMetal", metal.installerSnippets);
  const bootFiles: Record<string, pulumi.Output<string>> = { "boot.ipxe": bootUrl.apply(boot.chainScript) };
  const matchbox = targets.map((target) => {
    const { machine, installation, firstBoot } = target;
    const installer = installerOf(foundation, installation, target, { bootUrl, snippets, locate: store?.locate });
    bootFiles[boot.ipxePath(installation)] = bootUrl.apply((url) => boot.ipxeScript(installation, url));
    bootFiles[boot.installerPath(machine.name)] = installer;
    bootFiles[boot.nodeConfigPath(machine.name)] = firstBoot;
    return pulumi.all([bootUrl, installer]).apply((known) => boot.matchboxFiles(installation, ...known));
  });
  const published = Object.entries(bootFiles).flatMap(([path, content]) => store?.publish(path, content) ?? []);
  const boots = bootFromNetwork(foundation, targets, login, published);

  const built = buildOverSsh(
    foundation,
    targets,
    login,
    { apiHost: apiEndpoint, otherHosts: [virtualIp ?? []].flat() },
    boots,
  );
  const controllers = targets.filter(({ machine }) => isController(machine));
  return {
    ...built,
    children: [...built.children, ...boots, ...(store ? [store] : [])],
    bareMetal: {
      bootFiles: pulumi.output(bootFiles),
      matchboxFiles: pulumi.all(matchbox).apply((files): Record<string, string> => Object.assign({}, ...files)),
      ignition: Object.fromEntries(targets.map(({ machine, firstBoot }) => [machine.name, firstBoot])),
      dnsRecords: dnsRecords(apiEndpoint, virtualIp ? [virtualIp] : controllers.map(({ address }) => address)),
    },
  };
}
