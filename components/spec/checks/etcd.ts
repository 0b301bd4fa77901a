import { checkEtcdFlags } from "../../etcd/flags";
import { defragmentsSafely, NEWEST_ETCD_MINOR, versionInTag } from "../../etcd/versions";
import { combine, type Findings, type Problem, when } from "../../input/problems";
import { checkKnownFlag, knownFlags } from "../../node/known-flags";
import { survivorIn } from "../../node/restores";
import { minorOf } from "../../versions";
import { plainPart } from "../read";
import type { Roster } from "../roster";

function checkRejoins({ controllers, controllerNames: names }: Roster): Problem[] {
  return Object.entries(controllers.rejoinRevisions ?? {}).flatMap(([name, revision]) => {
    const path = `controllers.rejoinRevisions.${name}`;
    if (!names.includes(name)) return [{ path, message: `is not a controller. Use ${names.join(", ")}` }];
    return when(
      revision > 0 && names.length === 1,
      path,
      `is ${revision}, but a single controller has no cluster to rejoin. Remove it, and give restoreFrom`,
    );
  });
}

function checkSurvivor({ settings, controllerNames: names }: Roster): Problem[] {
  const survivor = survivorIn(plainPart(settings.restoreFrom) ?? "");
  const message = `names ${survivor}, which is not a controller. Use ${names.join(", ")}`;
  return when(survivor !== undefined && !names.includes(survivor), "restoreFrom", message);
}

export function checkEtcd(roster: Roster): Findings {
  const { version, extraArgs } = roster.shared.etcd;
  const minor = version === undefined ? 0 : minorOf(version);
  const tagged = versionInTag(roster.settings.images.etcd ?? "");
  const refused = checkEtcdFlags(extraArgs, minor);
  const known = refused.length > 0 ? [] : Object.entries(extraArgs);
  // Its help leaves some flags out.
  const ofFlags = known.map(([flag, value]) =>
    checkKnownFlag(`etcd.extraArgs.${flag}`, "etcd", { ...knownFlags("etcd", minor), isExact: false }, flag, value),
  );
  return combine(...ofFlags, {
    problems: [
      ...when(
        tagged !== undefined && tagged !== version,
        "etcd.version",
        `is ${version}, but images.etcd is of ${tagged}. Make them agree, or give only one`,
      ),
      ...refused,
      ...checkRejoins(roster),
      ...checkSurvivor(roster),
    ],
    warnings: [
      ...when(
        minor > NEWEST_ETCD_MINOR,
        "etcd.version",
        `${version} is newer than 3.${NEWEST_ETCD_MINOR}, the newest that this package knows. Read etcd's upgrade guide`,
      ),
      ...when(
        !defragmentsSafely(version),
        "etcd.version",
        `${version} can be corrupted by defragmentation under load, so it is defragmented only once it is full. Upgrade to 3.5.23, 3.6.5 or a later patch`,
      ),
    ],
  });
}
