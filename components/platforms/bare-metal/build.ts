import * as pulumi from "@pulumi/pulumi";
import type { ClusterContext } from "../../control-plane/context";
import type { ClusterResources } from "../../control-plane/control-plane";
import { PublicStore } from "../../delivery/ssh/asset-store";
import { buildOverSsh } from "../../delivery/ssh/cluster";
import { dnsRecords } from "../../delivery/ssh/dns-records";
import { createLogin } from "../../delivery/ssh/login";
import { nodePreparer } from "../../delivery/ssh/nodes";
import { workerPlan } from "../../delivery/ssh/plans";
import { isController } from "../../spec/roster";
import type { BareMetalOutputs } from "./args";
import * as boot from "./boot-files";
import { bareMetalNode } from "./facts";
import { installationOf, installerOf, servedInstallerSnippets } from "./installer";
import { bootFromNetwork } from "./network-boot";
import { checkReinstalls, type MetalHost, recordReinstall, refuseBlindWipe } from "./reinstalls";
import type { BareMetalSpec, MetalRoster } from "./schema";

type Target = MetalHost & {
  address: string;
  installation: boot.Installation;
  record: ReturnType<typeof recordReinstall>;
};

interface ServedFiles {
  boot: Record<string, pulumi.Output<string>>;
  matchbox: pulumi.Output<Record<string, string>>;
}

export function buildBareMetal(
  context: ClusterContext<MetalRoster>,
  metal: BareMetalSpec,
): ClusterResources<BareMetalOutputs> {
  const { name, subject, roster, childOptions, takeWorkers } = context;
  const { assetStore, apiEndpoint, virtualIp } = metal;
  const bootUrl = pulumi.output(metal.bootUrl);
  const store = assetStore && new PublicStore(name, assetStore, assetStore.url ?? bootUrl, childOptions);
  const login = createLogin(context, metal);
  const { privateCidrs, sshAllowedCidrs, apiAllowedCidrs } = metal;
  context.summary.addCauses("all", { bareMetal: { privateCidrs, sshAllowedCidrs, apiAllowedCidrs } });
  const prepare = nodePreparer(context, login, store?.locate);
  const machines = roster.members.map((machine) => ({
    machine,
    facts: bareMetalNode(machine, metal),
    record: recordReinstall(context, machine),
  }));
  const targetOf = ({ machine, facts, record }: (typeof machines)[number]): Target => {
    const installation = installationOf(metal, machine);
    const address = machine.own.address ?? "";
    const place = { address, host: address, facts: { NODE_IP: address } };
    return { ...prepare(machine, facts), ...place, installation, record, mirrorUrl: installation.mirrorUrl };
  };
  const leftOut = new Set(takeWorkers ? machines.filter(({ machine }) => !isController(machine)) : []);
  const targets = machines.filter((one) => !leftOut.has(one)).map(targetOf);

  const reports = checkReinstalls(context, targets, login);
  const snippets = servedInstallerSnippets(subject, "bareMetal", metal.installerSnippets);
  const servedFor = (target: Target): ServedFiles => {
    const { machine, installation, firstBoot, record } = target;
    // No installer that may wipe a controller is served before the check.
    const reinstallUntil =
      record && (isController(machine) ? reports.apply(() => record.values.until) : record.values.until);
    const installer = installerOf(context, installation, target, {
      bootUrl,
      snippets,
      locate: store?.locate,
      reinstallUntil,
    });
    return {
      boot: {
        [boot.ipxePath(installation)]: bootUrl.apply((url) => boot.ipxeScript(installation, url)),
        [boot.installerPath(machine.name)]: installer,
        [boot.nodeConfigPath(machine.name)]: firstBoot,
      },
      matchbox: pulumi.all([bootUrl, installer]).apply((known) => boot.matchboxFiles(installation, ...known)),
    };
  };
  const served = targets.map(servedFor);
  const bootFiles: ServedFiles["boot"] = Object.assign(
    { "boot.ipxe": bootUrl.apply(boot.chainScript) },
    ...served.map((files) => files.boot),
  );
  const published = Object.entries(bootFiles).flatMap(([path, content]) => store?.publish(path, content) ?? []);
  const boots = bootFromNetwork(context, targets, reports, published);

  const founders = context.recorded.apply((first): Record<string, string> =>
    Object.fromEntries(first["controllers.machines"].split(", ").map((one) => one.split(" at "))),
  );
  const nodes = Object.fromEntries(
    [...leftOut].map(({ machine, facts }) => [facts.nodeName, machine.own.address ?? ""]),
  );
  const built = buildOverSsh(
    context,
    targets,
    login,
    { apiHost: apiEndpoint, otherHosts: [virtualIp ?? []].flat(), founders, nodes },
    boots,
  );
  takeWorkers?.(
    [...leftOut].map((one) => ({
      name: one.machine.name,
      nodeName: one.facts.nodeName,
      documents(certificate) {
        const target = targetOf(one);
        const { plan } = workerPlan(context, built.controlPlane, target, certificate);
        return pulumi.output({ plan, ...servedFor(target) });
      },
    })),
  );
  const controllers = targets.filter(({ machine }) => isController(machine));
  const [{ machine: first, record }] = controllers;
  if (controllers.length === 1 && record) refuseBlindWipe(context, first, { reports, record, formed: built.formed });
  return {
    ...built,
    children: [...built.children, ...boots, ...(store ? [store] : [])],
    outputs: {
      bootFiles: pulumi.output(bootFiles),
      matchboxFiles: pulumi
        .all(served.map(({ matchbox }) => matchbox))
        .apply((files): Record<string, string> => Object.assign({}, ...files)),
      ignition: Object.fromEntries(targets.map(({ machine, firstBoot }) => [machine.name, firstBoot])),
      dnsRecords: dnsRecords(apiEndpoint, virtualIp ? [virtualIp] : controllers.map(({ address }) => address)),
    },
  };
}
