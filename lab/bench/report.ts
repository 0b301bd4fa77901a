import { Times } from "./race";

const milestones: [keyof Times, string][] = [
  ["api", "API ready"],
  ["node", "Node Ready"],
  ["dns", "CoreDNS ready"],
];

export function describeRound(times: Times): string {
  return milestones.map(([key, label]) => `${label} ${times[key].toFixed(1)} s`).join(", ");
}

/** The medians, with their ranges and their ratio. */
export function summary(ours: Times[], theirs: Times[]): string {
  const rows = milestones.map(([key, label]) => {
    const [a, b] = [ours, theirs].map((rounds) => rounds.map((times) => times[key]));
    return [label, spread(a), spread(b), `${(median(a) / median(b)).toFixed(2)}x`];
  });
  return [["From power-on to", "lokomotive", "kubeadm", "ratio"], ...rows]
    .map((cells) =>
      cells
        .map((cell) => cell.padEnd(24))
        .join("")
        .trimEnd(),
    )
    .join("\n");
}

function spread(values: number[]): string {
  return `${median(values).toFixed(1)} s (${Math.min(...values).toFixed(1)} to ${Math.max(...values).toFixed(1)})`;
}

function median(values: number[]): number {
  const sorted = values.toSorted((a, b) => a - b);
  const middle = (sorted.length - 1) / 2;
  return (sorted[Math.floor(middle)] + sorted[Math.ceil(middle)]) / 2;
}
