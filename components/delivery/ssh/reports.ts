// What a machine says of itself when it is asked, and what follows from that.
import { parseEnv } from "node:util";
import { z } from "zod";
import { type Problem, when } from "../../input/problems";
import { permitPath } from "../../node/etcd-backups";
import { restoreRequest } from "../../node/restores";
import { describeStage, hasEtcd, isReady, nodeStatus, pendingRestore, UNDELIVERED } from "../../node/status";
import { progressWith } from "../../rollout/restores";
import type { Reading } from "../../rollout/run";
import type { Observation } from "../../rollout/state";
import { isController, type Member } from "../../spec/roster";
import { mapValues } from "../../text";
import { FILES, FOLDERS } from "../../versions";
import type { Answer } from "./ask";
import { sudo } from "./steps";

/** Its status on the first line, which is empty before the first delivery, and its member's state on the second. */
export const REPORT_COMMAND = [
  `echo "$(timeout 60 ${sudo("node-status")} 2>/dev/null)"`,
  `echo "$(sudo cat ${FOLDERS.etcdVolume}/state.json 2>/dev/null)"`,
  `cat /etc/os-release ${FILES.installation}`,
  `grep -s ^ETCD_INITIAL_CLUSTER_TOKEN= ${FILES.etcdEnv}`,
  `echo PATHS=$(sudo find ${FILES.facts} ${FOLDERS.etcdVolume} -maxdepth 3 -path '*/set-aside' -prune -o -print 2>/dev/null)`,
  "echo NOW=$(date +%s)",
].join("; ");

/** With what the last update left there and, from a controller, the cluster's workers. */
export const PREVIEW_COMMAND = [
  "record=$(sudo base64 --wrap=0 /var/lib/lokomotive/summary.json 2>/dev/null)",
  `workers=$(timeout 20 ${sudo("list-workers")} 2>/dev/null)`,
  REPORT_COMMAND,
  "echo RECORD=$record",
  "echo WORKERS=$workers",
].join("; ");

/** Certificates are not valid before they are made, so a clock that is behind by more refuses new ones. */
const MOST_SKEW_SECONDS = 120;

/** @param time The machine's, in seconds. */
export function clockWarnings(path: string, time: number | undefined, now: number): Problem[] {
  const skew = (time ?? NaN) - now / 1000;
  const length =
    Math.abs(skew) < 7200 ? `${Math.round(Math.abs(skew) / 60)} minutes` : `${Math.round(Math.abs(skew) / 3600)} hours`;
  const message = `has a clock ${length} ${skew < 0 ? "behind" : "ahead of"} this machine's, and may refuse certificates and tokens. Give timeServers that it can reach`;
  return when(Math.abs(skew) > MOST_SKEW_SECONDS, path, message);
}

const volumeState = z.object({
  requests: z.record(z.string(), z.string()).optional(),
  restore: pendingRestore.optional(),
});

export interface MachineReport extends Observation {
  osVersion?: string;
  /** These two are unset on a machine that this package has not installed. */
  installation?: string;
  reinstall?: number;
  /** The cluster that a controller belongs to, once it has had a plan. */
  clusterId?: string;
  /** Those that exist of its facts, its member's permits, and the folders in which 0.2.0 recorded requests. */
  paths?: string[];
  volume?: z.output<typeof volumeState>;
  /** Its clock, in seconds. */
  time?: number;
  /** These two only for a preview. */
  record?: string;
  workers?: string[];
}

export function readReport(name: string, { error, output }: Answer): MachineReport {
  if (error !== undefined) return { unreachable: error };
  const [line, ...lines] = output.split("\n");
  const facts = parseEnv(lines.filter((each) => !each.startsWith("{")).join("\n")) as Partial<Record<string, string>>;
  const [osVersion, paths] = [facts.VERSION_ID, facts.PATHS?.split(" ") ?? []];
  const undelivered = { node: name, configHash: "", kubernetesVersion: "", stage: UNDELIVERED };
  const status = line.startsWith("{") ? JSON.parse(line) : !paths.includes(FILES.facts) && undelivered;
  return {
    ...(status ? { report: { ...nodeStatus.parse(status), osVersion } } : { unreachable: "node-status failed there" }),
    osVersion,
    installation: facts.INSTALLATION,
    reinstall: facts.REINSTALL === undefined ? undefined : Number(facts.REINSTALL),
    clusterId: facts.ETCD_INITIAL_CLUSTER_TOKEN,
    ...(facts.NOW && { time: Number(facts.NOW) }),
    ...(facts.RECORD && { record: Buffer.from(facts.RECORD, "base64").toString() }),
    ...(facts.WORKERS && { workers: facts.WORKERS.split(" ") }),
    paths,
    volume: /^{.*}$/.test(lines[0]) ? volumeState.parse(JSON.parse(lines[0])) : undefined,
  };
}

/** A controller that does not answer may hold the cluster's data. */
export function readingOf(controllers: Record<string, MachineReport>): Reading {
  const formed = Object.values(controllers).some(
    ({ unreachable, report }) => unreachable !== undefined || report?.servedVersion || (report && hasEtcd(report)),
  );
  return { formed, observations: controllers };
}

/** Adds how far each member is with a restore. @param isNew Its permits are yet to be made, as in a preview. */
export function withRestore(
  restoreFrom: string,
  controllers: Record<string, MachineReport>,
  isNew: boolean,
): Record<string, MachineReport> {
  const request = restoreRequest(restoreFrom);
  const folder = `${FOLDERS.etcdVolume}/requests/${request}`;
  return mapValues(controllers, (one): MachineReport => {
    const { paths = [], volume } = one;
    if (volume?.requests?.[request] || (paths.includes(folder) && !paths.includes(`${folder}/data`))) {
      return { ...one, restore: "served" };
    }
    if (one.paths === undefined && one.unreachable !== undefined && !isNew) return { ...one, restore: "unknown" };
    const isDue = isNew || paths.includes(permitPath(request));
    return { ...one, restore: isDue ? "due" : undefined, ...progressWith(request, volume?.restore) };
  });
}

/** Another stack's plan would replace the keys that their data was written with. */
export function strangers(clusterId: string, controllers: Record<string, MachineReport>): Problem[] {
  return Object.entries(controllers).flatMap(([name, { clusterId: theirs = clusterId }]) =>
    when(
      theirs !== clusterId,
      `controllers.machines.${name}`,
      `belongs to the cluster ${theirs}, not to ${clusterId}. Correct its address, or reinstall it`,
    ),
  );
}

export interface Surveyed {
  machine: Member;
  /** The installation that the arguments describe. */
  installation: string;
  found: MachineReport;
}

/** The rollout warns of the controllers' health. */
function warningsOf({ machine, installation, found }: Surveyed): Problem[] {
  const { unreachable, report }: MachineReport = isController(machine) ? {} : found;
  const isUnready = report && !isReady(report) && report.stage !== UNDELIVERED;
  return [
    ...when(unreachable, machine.path, `does not answer over SSH (${unreachable}), so this preview has not checked it`),
    ...(isUnready ? [{ path: machine.path, message: describeStage(report) }] : []),
    ...when(
      (found.installation ?? installation) !== installation,
      machine.path,
      "differs from its installation in more than files, units and SSH keys, and will refuse every change. Revert the edit, or reinstall it",
    ),
  ];
}

export function machineWarnings(surveyed: Surveyed[]): Problem[] {
  const unpatched = surveyed.flatMap(({ machine, found }) => (pinnedVersion(machine) ? [] : (found.osVersion ?? [])));
  const releases = [...new Set(unpatched)].sort().join(" and ");
  const advice = `is not set, so machines stay on Flatcar ${releases}. Set it, and raise it to patch them`;
  return [...surveyed.flatMap(warningsOf), ...when(releases, "os.version", advice)];
}

/** Undefined for a machine that keeps the release which it was installed with. */
export const pinnedVersion = ({ pool: { os } }: Member): string | undefined =>
  os.version === "current" ? undefined : os.version;
