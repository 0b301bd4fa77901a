// Whether each pool's Flatcar release suits this package and its Kubernetes version.
import semver from "semver";
import type { Findings, Problem } from "../../input/problems";
import { CHECKED_FLATCAR, EXAMPLE_VERSION, flatcarMajor, minorOf } from "../../versions";
import type { Roster } from "../roster";
import type { SettingsSpec } from "../schema/cluster";

type Os = SettingsSpec["os"];

/** Earlier ones look for containerd's config file inside a torcx archive. */
const FIRST_SYSEXT_FLATCAR = 3815;
/** OpenSSL 3.0 cannot sign a certificate anew. */
const FIRST_RENEWING_FLATCAR = 3975;

/** From Flatcar's release notes: the first major release with each line of containerd, newest first. */
const CONTAINERD_LINES = [
  { since: 4628, line: "2.2" },
  { since: 4515, line: "2.1" },
  { since: 4284, line: "2.0" },
  { since: FIRST_SYSEXT_FLATCAR, line: "1.7" },
];
const NEWEST_CONTAINERD = CONTAINERD_LINES[0].line;

/** From containerd's RELEASES.md: the oldest line that it supports with each minor version of Kubernetes. */
const OLDEST_CONTAINERD: Record<number, string> = { 36: "2.2", 37: "2.3" };

const isOlder = (line: string, other: string | undefined): boolean =>
  other !== undefined && semver.lt(`${line}.0`, `${other}.0`);

/** @param path Of the `os` that names the release, or would. */
function releaseWarnings(path: string, { channel = "stable", version }: Os, kubernetes: string): Problem[] {
  const checked = CHECKED_FLATCAR[channel];
  const isPinned = version !== undefined && version !== "current";
  const major = flatcarMajor(isPinned ? version : checked);
  const subject = isPinned ? version : `${channel}, at ${checked},`;
  const warning = (text: string): Problem[] => [
    { path: `${path}.${isPinned ? "version" : "channel"}`, message: `${subject} ${text}` },
  ];
  if (major > flatcarMajor(checked)) {
    return warning(
      `is newer than ${flatcarMajor(checked)}, the newest ${channel} release that this package was checked against. ` +
        `Give ${checked}, upgrade the package, or try it on one pool first`,
    );
  }
  const fix = `Give ${CHECKED_FLATCAR.stable}${channel === "stable" ? "" : ", of the channel stable"}`;
  const line = CONTAINERD_LINES.find(({ since }) => major >= since)?.line;
  if (line === undefined) {
    return warning(
      `has a containerd too old for this Kubernetes, and would not start with registryMirrors or images.pause. ${fix}`,
    );
  }
  const needed = OLDEST_CONTAINERD[minorOf(kubernetes)];
  const need = `Kubernetes 1.${minorOf(kubernetes)} is supported only with containerd ${needed} or later`;
  if (line !== NEWEST_CONTAINERD) {
    const tooOld = isOlder(line, needed) ? `, and ${need}` : "";
    const noRenewal =
      major < FIRST_RENEWING_FLATCAR ? " With its OpenSSL a controller cannot renew its own certificates." : "";
    return warning(`has containerd ${line}, whose support has ended${tooOld}.${noRenewal} ${fix}`);
  }
  if (!isOlder(line, needed)) return [];
  const message =
    `${kubernetes} would run on containerd ${line}, the newest in a Flatcar release that this package was checked against. ` +
    `${need}. Prefer ${EXAMPLE_VERSION} for a new cluster`;
  return [{ path: "kubernetesVersion", message }];
}

function imageConflicts(path: string, { imageId, channel, version }: Os): Problem[] {
  const release = channel ?? version;
  if (imageId === undefined || release === undefined) return [];
  const message = `stands beside ${release}, but an image is of one release already. Give imageId, or channel and version`;
  return [{ path: `${path}.imageId`, message }];
}

export function checkOs({ settings, pools }: Roster): Findings {
  return {
    problems: [
      ...imageConflicts("os", settings.os),
      ...pools.flatMap(({ path, given }) => imageConflicts(`${path}.os`, given.os)),
    ],
    warnings: pools.flatMap(({ path, given, os }) => {
      const source = (given.os.channel ?? given.os.version) ? `${path}.os` : "os";
      return os.imageId === undefined ? releaseWarnings(source, os, settings.kubernetesVersion) : [];
    }),
  };
}
