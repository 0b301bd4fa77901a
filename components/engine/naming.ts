import { sha256 } from "../text";

/** Pulumi's schema inference wants exactly this form. */
export const typeToken = (className: string): string => `pulumi-lokomotive:index:${className}`;

/** No pool or machine has a slash in its name, so cluster `a` with pool `b-c` is never cluster `a-b` with pool `c`. */
export const childName = (parent: string, ...parts: string[]): string => [parent, ...parts].join("/");

/** Lower-case letters, digits and inner dashes, within `limit`. Names that lost anything end in a hash, to stay apart. */
export function slug(name: string, limit: number): string {
  const plain = name
    .toLowerCase()
    .replace(/[^a-z0-9]+/g, "-")
    .replace(/^-|-$/g, "");
  if (plain === name && name.length <= limit) return name;
  return [plain.slice(0, limit - 7).replace(/-$/, ""), sha256(name).slice(0, 6)].filter(Boolean).join("-");
}

/** At most 27 characters, which leaves room for a suffix in a load balancer's 32. */
export function clusterIdOf(clusterName: string, randomHex: string): string {
  // AWS keeps these beginnings of balancer, bucket and security group names for itself.
  const reserved = /^(internal|sg|xn|sthree|amzn)(-|$)/;
  const stem = slug(clusterName, 18);
  return `${reserved.test(stem) ? slug(`k8s-${stem}`, 18) : stem}-${randomHex}`;
}
