// How a snippet may end Pulumi's logins. No later update could then take it back.
import type { IgnitionConfig } from "../../ignition";
import { directivesIn } from "../../ignition/unit-syntax";
import { maskedUnits } from "../../node/needs";
import { settingLines, textsOf, textsOfUnit } from "../../node/users-files";
import { sortedEntries } from "../../text";
import { LOGIN_USER } from "./ask";

/** Flatcar's, for that user. */
const GROUPS = ["core", "wheel", "docker", "sudo", "systemd-journal", "portage"];
const WHY = `Pulumi delivers every change over SSH, as ${LOGIN_USER} with a key, and through sudo`;

const textsUnder = (config: IgnitionConfig, path: RegExp): [string, string][] =>
  sortedEntries(Object.fromEntries(textsOf(config))).filter(([each]) => path.test(each));

function* ofUser(config: IgnitionConfig): Generator<string> {
  const user = config.passwd?.users?.find(({ name }) => name === LOGIN_USER);
  if (user?.shouldExist === false) yield `deletes the user ${LOGIN_USER}`;
  if (user?.shell && !/\/(ba)?sh$/.test(user.shell)) yield `gives ${LOGIN_USER} the shell ${user.shell}`;
  if (textsOf(config).has("/etc/nologin")) yield "writes /etc/nologin";
}

function* ofSudo(config: IgnitionConfig): Generator<string> {
  const names = [LOGIN_USER, "ALL", ...GROUPS.map((group) => `%${group}`)];
  // The last rule that matches wins.
  let fault: string | undefined;
  for (const [path, text] of textsUnder(config, /^\/etc\/sudoers(\.d\/[^/.]+)?$/)) {
    if (path === "/etc/sudoers" && !text.includes("/usr/share"))
      fault = `replaces ${path}, with no NOPASSWD rule for ${LOGIN_USER}`;
    for (const line of settingLines(text)) {
      const [who] = line.split(/(?<!,)\s+/);
      if (/^Defaults(:core)?\s(.*[\s,])?requiretty/.test(line)) yield `sets requiretty in ${path}`;
      if (!who.split(/,\s*/).some((name) => names.includes(name)) || !/\bALL$/.test(line)) continue;
      fault =
        /NOPASSWD:/.test(line) && !/!ALL$/.test(line)
          ? undefined
          : `has sudo ask ${LOGIN_USER} for a password, in ${path}`;
    }
  }
  if (fault) yield fault;
}

function isAmong(patterns: string[], names: string[]): boolean {
  const toRegExp = (pattern: string): RegExp =>
    new RegExp(
      `^${pattern
        .split("@")[0]
        .replace(/[^\w*?]/g, "\\$&")
        .replace(/\*+/g, ".*")
        .replaceAll("?", ".")}$`,
    );
  return patterns.some((pattern) => names.some((name) => toRegExp(pattern).test(name)));
}

/** By keyword: whether its values shut that user out. */
const SSHD_LOCKOUTS: Partial<Record<string, (values: string[]) => boolean>> = {
  allowusers: (values) => !isAmong(values, [LOGIN_USER]),
  allowgroups: (values) => !isAmong(values, GROUPS),
  denyusers: (values) =>
    isAmong(
      values.filter((value) => !value.includes("@")),
      [LOGIN_USER],
    ),
  denygroups: (values) => isAmong(values, GROUPS),
  pubkeyauthentication: ([value]) => value === "no",
  authenticationmethods: (values) => !values.includes("publickey") && !values.includes("any"),
  authorizedkeysfile: (values) => !values.some((value) => /\.ssh\/authorized_keys$/.test(value)),
  forcecommand: ([value]) => value !== "none",
  chrootdirectory: ([value]) => value !== "none",
  maxsessions: ([value]) => value === "0",
};

/** Each keyword's values, as far as they bear on that user. */
function sshdSettings(config: IgnitionConfig): Map<string, string[]> {
  const settings = new Map<string, string[]>();
  for (const [, text] of textsUnder(config, /^\/etc\/ssh\/sshd_config(\.d\/[^/]+\.conf)?$/)) {
    let applies = true;
    for (const line of settingLines(text)) {
      const [word, ...values] = line.replaceAll('"', "").split(/\s*=\s*|\s+/);
      const [keyword, criterion] = [word.toLowerCase(), values[0]?.toLowerCase()];
      const names = { user: [LOGIN_USER], group: GROUPS }[criterion as string];
      if (keyword === "match") {
        applies =
          criterion === "all" ||
          (values.length === 2 && !!names && !values[1].includes("!") && isAmong(values[1].split(","), names));
      } else if (applies && (/^(allow|deny|port)/.test(keyword) || !settings.has(keyword))) {
        settings.set(keyword, [...(settings.get(keyword) ?? []), ...values]);
      }
    }
  }
  return settings;
}

function* ofSshd(config: IgnitionConfig): Generator<string> {
  for (const [keyword, values] of sshdSettings(config)) {
    if (Object.hasOwn(SSHD_LOCKOUTS, keyword) && SSHD_LOCKOUTS[keyword]!(values))
      yield `gives sshd "${keyword} ${values.join(" ")}"`;
  }
  const masked = maskedUnits(config);
  if (!runsAsService(config) && (isSocketOff(config) || masked.includes("sshd@.service"))) yield "turns sshd off";
}

const unitNamed = (config: IgnitionConfig, name: string): { enabled?: boolean } | undefined =>
  config.systemd?.units?.find((unit) => unit.name === name);
const isSocketOff = (config: IgnitionConfig): boolean =>
  maskedUnits(config).includes("sshd.socket") || unitNamed(config, "sshd.socket")?.enabled === false;
const runsAsService = (config: IgnitionConfig): boolean => unitNamed(config, "sshd.service")?.enabled === true;

/** The ports that a snippet chooses for sshd. Flatcar starts it from a socket, which ignores sshd's own Port. */
function chosenPorts(config: IgnitionConfig): number[] {
  const streams = textsOfUnit(config, "sshd.socket")
    .flatMap(directivesIn)
    .filter(({ name }) => name === "ListenStream");
  const reset = streams.findLastIndex(({ value }) => value === "");
  const ofSocket = reset < 0 ? [] : streams.slice(reset + 1).map(({ value }) => value.split(":").at(-1)!);
  const ofDaemon = sshdSettings(config).get("port");
  return (
    runsAsService(config) && isSocketOff(config)
      ? (ofDaemon ?? ["22"])
      : ofSocket.length > 0
        ? ofSocket
        : (ofDaemon ?? [])
  ).map(Number);
}

export function* lockouts(config: IgnitionConfig, platform: string, port: number): Generator<string> {
  for (const fault of [...ofUser(config), ...ofSudo(config), ...ofSshd(config)])
    yield `${fault}, but ${WHY}. Remove that`;
  const ports = chosenPorts(config);
  if (ports.length > 0 && !ports.includes(port)) {
    yield `has sshd listen on ${ports.join(" and ")}, but Pulumi connects to ${port}. Remove that, and set ${platform}.sshPort`;
  }
}
