import { seconds } from "../input/fields";
import { type Problem, when } from "../input/problems";

/** The flags that would cut a member off from its data, its peers or its certificates, each with the reason. */
const OWNED_FLAGS: [RegExp, string][] = [
  [/^(data-dir|wal-dir|config-file)$/, "the data and its settings must be where backups and restores look for them"],
  [/^(name|initial-cluster.*|discovery.*|force-new-cluster.*)$/, "the members follow from `controllers`"],
  [/^(listen|advertise|initial-advertise)-.*-urls$/, "peers and health checks use these addresses"],
  [/^(peer-)?(cert-file|key-file|trusted-ca-file|client-cert-auth|auto-tls)$/, "the package issues the certificates"],
  [/^enable-grpc-gateway$/, "the controllers' scripts reach etcd through that gateway"],
  [/^(logger|version|help)$/, "etcd would not start with it"],
];

const CHOICES = {
  "auto-compaction-mode": ["periodic", "revision"],
  "log-level": ["debug", "info", "warn", "error", "panic", "fatal"],
  metrics: ["basic", "extensive"],
  "tls-min-version": ["TLS1.2", "TLS1.3"],
  "tls-max-version": ["TLS1.2", "TLS1.3"],
};

function checkValues(extraArgs: Record<string, string>): Problem[] {
  const {
    "heartbeat-interval": heartbeat = 100,
    "election-timeout": election = 1000,
    "auto-compaction-retention": retention = "0",
  } = extraArgs;
  const problem = (isWrong: unknown, flag: string, fix: string): Problem[] =>
    when(isWrong, `etcd.extraArgs.${flag}`, `"${extraArgs[flag]}" would stop etcd. ${fix}`);
  return [
    ...Object.entries(CHOICES).flatMap(([flag, choices]) =>
      problem(flag in extraArgs && !choices.includes(extraArgs[flag]), flag, `Give one of ${choices.join(", ")}`),
    ),
    ...problem(
      Number(election) < 5 * Number(heartbeat) || Number(election) > 50_000,
      "election-timeout" in extraArgs ? "election-timeout" : "heartbeat-interval",
      "Give an election-timeout of at least five heartbeat intervals, and at most 50000",
    ),
    ...problem(
      !/^\d+$/.test(retention) && !(seconds(retention) >= 0),
      "auto-compaction-retention",
      "Give a number, or a duration such as 30m",
    ),
  ];
}

export function checkEtcdFlags(extraArgs: Record<string, string>, minor: number): Problem[] {
  const ofNames = Object.keys(extraArgs).flatMap((flag) => {
    const path = `etcd.extraArgs.${flag}`;
    const reason = OWNED_FLAGS.find(([pattern]) => pattern.test(flag))?.[1];
    return [
      ...when(reason, path, `cannot be set: ${reason}. Remove it`),
      ...when(flag.includes("_"), path, `is not an etcd flag. Give ${flag.replace(/^etcd_/, "").replaceAll("_", "-")}`),
      ...when(
        minor >= 7 && flag.startsWith("experimental-"),
        path,
        "was removed in etcd 3.7. Give the flag or feature gate that replaced it",
      ),
    ];
  });
  return [...ofNames, ...checkValues(extraArgs)];
}
