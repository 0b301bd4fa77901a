/** A provider's SDK, loaded on first use, so that a cluster on another platform never pays for it. */
export function lazySdk<Sdk extends object>(name: string): Sdk {
  // eslint-disable-next-line @typescript-eslint/no-require-imports
  return new Proxy({} as Sdk, { get: (_, member) => require(name)[member] });
}
