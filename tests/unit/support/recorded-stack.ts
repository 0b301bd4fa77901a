// Runs today's package over a stack that an earlier release made, under mocks that answer from that stack's state.
import { mock } from "node:test";
import { isDeepStrictEqual } from "node:util";
import * as pulumi from "@pulumi/pulumi";
import { ImaginedCloud } from "../../../testing/imagined-cloud";
import { runMocked } from "../../../cli/mock-run";
import { LokomotiveCluster } from "../../../components";
import { isPermit, kindOf, LASTING, mustLast } from "./lasting";

/** In the state, but from the provider's check and not from the program. */
const ADDED_INPUTS = ["tagsAll"];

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

/** The changed inputs, or fields of inputs, for which the resource is replaced. */
function replacingChanges(old, inputs, changed: string[], opts: pulumi.CustomResourceOptions): string[] {
  const kind = kindOf(old.type);
  const forced = (opts.replaceOnChanges ?? []).map((pattern) => pattern.split(/[.[]/)[0]);
  const isForced = (field: string) => forced.includes("*") || forced.includes(field.split(".")[0]);
  const isInPlace = (field: string) =>
    !isForced(field) && (kind === "Command" ? !field.startsWith("triggers") : LASTING[kind].includes(field));
  return changed
    .filter((input) => !isInPlace(input))
    .flatMap((input) => changedFields(input, old.inputs[input], inputs[input]))
    .filter((field) => !isInPlace(field));
}

/** What an update would delete or replace, of all that must last, and the permits that it would grant again. */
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
      if (!old) {
        if (isPermit({ type: args.type, urn: args.name })) losses.push(`create ${kindOf(args.type)} ${args.name}`);
        return cloud.newResource(args);
      }
      unclaimed.delete(key);

      const kind = kindOf(args.type);
      const inputs = revealed(args.inputs);
      const ignored = [...ADDED_INPUTS, ...(opts.ignoreChanges ?? [])];
      const changed = Object.keys({ ...old.inputs, ...inputs }).filter(
        (input) => !ignored.includes(input) && !isDeepStrictEqual(inputs[input], old.inputs[input]),
      );
      const replacing = mustLast(old) ? replacingChanges(old, inputs, changed, opts) : [];
      if (replacing.length > 0) losses.push(`replace ${kind} ${args.name}: ${replacing.join(", ")}`);
      // Any change runs a step's `update`, or else its `create`.
      else if (isPermit(old) && changed.length > 0 && inputs.update !== "true") {
        losses.push(`repeat ${kind} ${args.name}: ${changed.join(", ")}`);
      }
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
  for (const [key, old] of unclaimed) {
    if (mustLast(old)) losses.push(`delete ${kindOf(old.type)} ${key.split("::")[1]}`);
  }
  return losses.sort();
}
