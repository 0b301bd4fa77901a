// Runs today's package over a stack that an earlier release made, under mocks that answer from that stack's state.
import { mock } from "node:test";
import { isDeepStrictEqual } from "node:util";
import * as pulumi from "@pulumi/pulumi";
import { ImaginedCloud } from "../../../cli/imagined-cloud";
import { runMocked } from "../../../cli/mock-run";
import { LokomotiveCluster } from "../../../components";

/**
 * Keys, volumes, controllers and what they stand on, each with the inputs that its provider changes in place.
 * With no provider to ask, a change of any other input counts as a replacement. So does a new name, even with an alias.
 */
const LASTING = {
  PrivateKey: [],
  SelfSignedCert: [],
  RandomBytes: [],
  RandomId: [],
  Key: ["tags", "description", "policy"],
  Bucket: ["tags", "forceDestroy"],
  Volume: ["tags", "iops", "throughput"],
  VolumeAttachment: [],
  Instance: ["tags", "rootBlockDevice.tags", "rootBlockDevice.iops", "rootBlockDevice.throughput"],
  NetworkInterface: ["tags", "securityGroups"],
  Subnet: ["tags"],
  Vpc: ["tags"],
  LoadBalancer: ["tags", "securityGroups"],
};

const kindOf = (type: string) => type.split(":").at(-1);

/** Without the wrappers of secrets, be they an export's or the SDK's. */
function revealed(value) {
  const reveal = (_, part) => (pulumi.runtime.isRpcSecret(part) ? (part.value ?? JSON.parse(part.plaintext)) : part);
  return JSON.parse(JSON.stringify(value, reveal));
}

function changedFields(input: string, then, now): string[] {
  if (then?.constructor !== Object || now?.constructor !== Object) return [input];
  const fields = Object.keys({ ...then, ...now }).filter((field) => !isDeepStrictEqual(then[field], now[field]));
  return fields.map((field) => `${input}.${field}`);
}

/** What an update would delete or replace, of all that must last. */
export async function lossesOf(recorded, changedArgs = {}): Promise<string[]> {
  const stored = revealed(recorded.deployment.resources).filter(({ custom }) => custom);
  const unclaimed = new Map(stored.map((resource) => [resource.urn.split("::").slice(2).join("::"), resource]));
  const losses = [];

  const typePaths = new Map();
  const registered = new Map();
  const note: pulumi.ResourceTransformation = ({ resource, type, name, opts }) => {
    const typePath = typePaths.has(opts.parent) ? `${typePaths.get(opts.parent)}$${type}` : type;
    typePaths.set(resource, typePath);
    registered.set(type + name, { key: `${typePath}::${name}`, opts });
    return undefined;
  };

  const cloud = new ImaginedCloud();
  const mocks = {
    call(args) {
      const subnet = stored.find(({ id }) => id === args.inputs.id);
      return kindOf(args.token) === "getSubnet" ? subnet.outputs : cloud.call(args);
    },
    async newResource(args) {
      const { key, opts } = registered.get(args.type + args.name) ?? {};
      const old = unclaimed.get(key);
      if (!old) return cloud.newResource(args);
      unclaimed.delete(key);

      const kind = kindOf(args.type);
      const inputs = revealed(args.inputs);
      const changed = Object.keys({ ...old.inputs, ...inputs }).filter(
        (input) => !opts.ignoreChanges?.includes(input) && !isDeepStrictEqual(inputs[input], old.inputs[input]),
      );
      const inPlace = opts.replaceOnChanges ? [] : (LASTING[kind] ?? []);
      const replacing = changed
        .filter((input) => !inPlace.includes(input))
        .flatMap((input) => changedFields(input, old.inputs[input], inputs[input]))
        .filter((field) => !inPlace.includes(field));
      if (kind in LASTING && replacing.length > 0) losses.push(`replace ${kind} ${args.name}: ${replacing.join(", ")}`);
      if (changed.length > 0 && /^(tls|random):/.test(args.type)) return cloud.newResource(args);
      return { id: old.id, state: { ...old.outputs, ...Object.fromEntries(changed.map((key) => [key, inputs[key]])) } };
    },
  };

  const { name, ...args } = recorded.cluster;
  // On the day of the release, so that no renewal is due.
  const clock = mock.method(Date, "now", () => Date.parse(recorded.deployment.manifest.time));
  try {
    await runMocked(mocks, async () => {
      new LokomotiveCluster(name, { ...args, ...changedArgs }, { transformations: [note] });
    });
  } finally {
    clock.mock.restore();
  }
  for (const [key, { type }] of unclaimed) {
    if (kindOf(type) in LASTING) losses.push(`delete ${kindOf(type)} ${key.split("::")[1]}`);
  }
  return losses.sort();
}
