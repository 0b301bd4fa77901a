// A stack under Pulumi's mocks that keeps its state between updates, and sees the options that mocks are not shown.
import { setImmediate } from "node:timers/promises";
import * as pulumi from "@pulumi/pulumi";
import { deserializeProperties } from "@pulumi/pulumi/runtime/rpc";
import { ImaginedCloud, unwrapSecrets } from "../../../testing/imagined-cloud";
import { runMocked, turnOffSdkDebugging } from "../../../cli/mock-run";
import { LokomotiveCluster } from "../../../components";
import { inlineContents } from "../../../components/ignition";

export const TEN_LINES = {
  kubernetesVersion: "1.36.2",
  aws: { apiAllowedCidrs: ["203.0.113.0/24"] },
  controllers: { count: 3 },
  workerPools: { general: { count: 2, instanceTypes: ["m7i.large"] } },
};

export const newCluster = (args, name = "prod", opts?) =>
  new LokomotiveCluster(name, { waitForReady: false, ...args }, opts);

/** Only random values and keys need to be remembered: the imagined cloud gives the same ids each time. */
const REMEMBERED = /^(tls|random):/;

/** An RSA key costs as much as the rest of a cluster, so all stacks get the same one for the same name. */
const rsaKeys = new Map();

export class Update {
  readonly resources = [];
  readonly calls = [];
  readonly warnings: string[] = [];
  readonly notes: string[] = [];
  result;
  error?: Error;

  all = (kind) => this.resources.filter((resource) => resource.kind === kind);

  one(kind, name = "prod") {
    const found = this.all(kind).find((resource) => resource.name === name);
    if (!found) throw new Error(`no ${kind} ${name} among ${this.all(kind).map((resource) => resource.name)}`);
    return found;
  }

  get bucket() {
    return Object.fromEntries(this.all("BucketObjectv2").map(({ inputs }) => [inputs.key, inputs.content]));
  }

  userData(node, cluster = "prod") {
    const name = `${cluster}/${node}`;
    return node.startsWith("controller-")
      ? this.one("Instance", name).inputs.userData
      : Buffer.from(this.one("LaunchTemplate", name).inputs.userData, "base64").toString();
  }

  fetch = (url) => this.bucket[new URL(url).pathname.slice(1)];
  config = (node) => JSON.parse(this.fetch(JSON.parse(this.userData(node)).ignition.config.replace.source));

  /** A node's inline files, by path. */
  files = (node) =>
    Object.fromEntries(
      this.config(node).storage.files.map((file) => [file.path, inlineContents(file)?.toString() ?? ""]),
    );

  /** All that must exist before a resource, however indirectly, each as `Kind name`. */
  before(resource) {
    const seen = new Set([resource]);
    for (const { dependencies } of seen) {
      for (const other of this.resources) if (dependencies.includes(other.urn)) seen.add(other);
    }
    return [...seen].slice(1).map(({ id }) => id);
  }

  /** All that the engine might delete first if one of `roots` were replaced, were all inputs but tags to force that. */
  cascadeFrom(roots) {
    const seen = new Set(roots);
    for (const { urn } of seen) {
      for (const other of this.resources) {
        const sources = Object.values({ ...other.inputSources, tags: [] }).flat();
        if (other.custom && sources.includes(urn)) seen.add(other);
      }
    }
    return [...seen].slice(roots.length);
  }

  /** The custom resources that are new, gone, or have other inputs than in `earlier`, but for the next preview's records. */
  changedSince(earlier: Update) {
    const inputsOf = ({ resources }) =>
      new Map(
        resources
          .filter(({ custom, name }) => custom && !name.endsWith("/summary"))
          .map(({ id, inputs }) => [id, JSON.stringify(inputs)]),
      );
    const [then, now] = [inputsOf(earlier), inputsOf(this)];
    return [...new Set([...then.keys(), ...now.keys()])].filter((id) => then.get(id) !== now.get(id)).sort();
  }
}

export class MockStack {
  private readonly remembered = new Map();
  private readonly lastInputs = new Map();

  /**
   * @param answers Replace the imagined cloud's answers to look-ups, by function name.
   * @param respond May give a resource's id and state in place of the imagined cloud.
   * @param debugs Leaves the SDK's record of its promises on.
   */
  async attempt(
    program,
    { preview = false, empty = false, given = {}, answers = {}, respond = undefined, debugs = false } = {},
  ) {
    const update = new Update();
    const cloud = new ImaginedCloud(given);
    const requests = new Map();
    const mocks = {
      call(args) {
        update.calls.push(args);
        return answers[args.token.split(":")[2]]?.(args.inputs) ?? cloud.call(args);
      },
      newResource: async (args) => {
        const request = requests.get(args.type + args.name);
        const kind = args.type.split(":")[2];
        const id = `${kind} ${args.name}`;
        // A new prefix replaces a random value, and a replacement takes even the inputs whose changes were ignored.
        const life = request.urn + JSON.stringify(args.inputs.prefix);
        const last = this.lastInputs.get(life) ?? args.inputs;
        const inputs = { ...args.inputs, ...Object.fromEntries(request.ignoreChanges.map((key) => [key, last[key]])) };
        if (!preview) this.lastInputs.set(life, inputs);
        const key = id + JSON.stringify(inputs);
        const resource = { ...args, ...request, id, kind, inputs: unwrapSecrets(inputs) };
        update.resources.push(resource);
        if (empty) return { id: undefined, state: {} };
        const response = respond?.(resource);
        if (response) return response;
        const made = this.remembered.get(key) ?? rsaKeys.get(key) ?? cloud.newResource({ ...args, inputs });
        if (REMEMBERED.test(args.type)) this.remembered.set(key, made);
        if (inputs.algorithm === "RSA") rsaKeys.set(key, made);
        const result = await made;
        resource.outputs = { ...unwrapSecrets(result.state), id: result.id };
        return result;
      },
    };
    const watchedProgram = async () => {
      const monitor = pulumi.runtime.getMonitor();
      const register = monitor.registerResource.bind(monitor);
      monitor.registerResource = (request, done) => {
        requests.set(request.getType() + request.getName(), optionsOf(monitor, request));
        return register(request, done);
      };
      return program();
    };

    // A failing Output is an unhandled rejection, on which mocha would stop.
    const [listeners, warn, frames] = [process.listeners("unhandledRejection"), console.warn, Error.stackTraceLimit];
    // The SDK formats a stack trace for every promise, which is half of a run.
    Error.stackTraceLimit = 0;
    const restoreDebugging = debugs ? undefined : turnOffSdkDebugging();
    process.removeAllListeners("unhandledRejection");
    console.warn = (line) => update.warnings.push(line.replace("warning: [runtime] ", ""));
    const { log } = console;
    console.log = (line) => update.notes.push(String(line).replace("info: [runtime] ", ""));
    try {
      update.result = await runMocked(mocks, watchedProgram, preview);
    } catch (error) {
      update.error = error;
      // What did not wait on the failure must finish here, and not in the next update.
      for (let count = -1; count < update.resources.length + update.calls.length;) {
        count = update.resources.length + update.calls.length;
        await Promise.allSettled(this.remembered.values());
        for (let turn = 0; turn < 20; turn++) await setImmediate();
      }
    }
    [console.warn, console.log, Error.stackTraceLimit] = [warn, log, frames];
    restoreDebugging?.();
    process.removeAllListeners("unhandledRejection");
    listeners.forEach((listener) => process.on("unhandledRejection", listener));
    return update;
  }

  async run(program, options = {}) {
    const update = await this.attempt(program, options);
    if (update.error) throw update.error;
    return update;
  }

  up(args, options = {}) {
    return this.run(() => newCluster(args), options);
  }

  /** A stack in the same state, whose updates leave this one as it is. */
  fork() {
    const copy = new MockStack();
    this.remembered.forEach((value, key) => copy.remembered.set(key, value));
    this.lastInputs.forEach((value, key) => copy.lastInputs.set(key, value));
    return copy;
  }
}

function optionsOf(monitor, request) {
  const sent = deserializeProperties(request.getObject());
  return {
    urn: monitor.newUrn(request.getParent(), request.getType(), request.getName()),
    dependencies: [...request.getDependenciesList(), request.getParent()],
    /** For each input, the URNs that it derives from. The engine follows these when it replaces delete-first. */
    inputSources: Object.fromEntries(
      [...request.getPropertydependenciesMap().entries()].map(([input, sources]) => [input, sources.getUrnsList()]),
    ),
    protect: request.getProtect(),
    ignoreChanges: request.getIgnorechangesList(),
    deletedWith: request.getDeletedwith(),
    retainOnDelete: request.getRetainondelete(),
    replaceOnChanges: request.getReplaceonchangesList(),
    deleteBeforeReplace: request.getDeletebeforereplacedefined() ? request.getDeletebeforereplace() : undefined,
    secrets: Object.keys(sent).filter((key) => pulumi.runtime.isRpcSecret(sent[key])),
  };
}

let tenLines: Promise<{ stack: MockStack; update: Update }>;

/** The README's program, run once for all tests. */
export function tenLineStack() {
  const stack = new MockStack();
  return (tenLines ??= stack.up(TEN_LINES).then((update) => ({ stack, update })));
}
