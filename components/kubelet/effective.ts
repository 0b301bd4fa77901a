import type { Fields } from "../input/shape";
import { canonicalFlag, FLAG_FIELDS, flagValue } from "./flags";

/** What the kubelet runs with: a flag wins over its field. One that has no field is kept under its own name. */
export function withFlags(config: Fields, extraArgs: Record<string, string>): Fields {
  const final = Object.fromEntries(Object.entries(config).filter(([, value]) => value != null));
  for (const [flag, text] of Object.entries(extraArgs)) {
    const field = FLAG_FIELDS.get(canonicalFlag(flag));
    const value = field ? flagValue(field, `${text}`) : text;
    final[field ?? canonicalFlag(flag)] =
      field === "featureGates" ? { ...(final[field] as Fields), ...(value as Fields) } : value;
  }
  return final;
}
