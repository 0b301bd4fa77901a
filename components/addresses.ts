import { IPv4 } from "ipaddr.js";

function toNumber(address: IPv4): number {
  return address.octets.reduce((sum, octet) => sum * 256 + octet, 0);
}

export function prefixLength(cidr: string): number {
  return IPv4.parseCIDR(cidr)[1];
}

export function nthAddress(cidr: string, index: number): string {
  const value = toNumber(IPv4.networkAddressFromCIDR(cidr)) + index;
  return new IPv4([24, 16, 8, 0].map((shift) => (value >>> shift) & 255)).toString();
}

/** One of the 2^bits equal parts of a range. */
export function subnet(cidr: string, bits: number, index: number): string {
  const length = prefixLength(cidr) + bits;
  return `${nthAddress(cidr, index * 2 ** (32 - length))}/${length}`;
}

export function overlaps(a: string, b: string): boolean {
  const [[first, firstLength], [second, secondLength]] = [IPv4.parseCIDR(a), IPv4.parseCIDR(b)];
  return first.match(second, Math.min(firstLength, secondLength));
}

export const apiServiceAddress = (serviceCidr: string): string => nthAddress(serviceCidr, 1);
export const dnsServiceAddress = (serviceCidr: string): string => nthAddress(serviceCidr, 10);
