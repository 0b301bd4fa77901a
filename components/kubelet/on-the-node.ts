// Settings that the kubelet accepts, or finds wrong only once it has a machine.
import { seconds } from "../input/fields";
import { type Fields, isPlainObject } from "../input/shape";
import { CGROUP_SETTINGS, namedPaths, wouldHideImage } from "./mounts";
import { amount } from "./values";

export type Conflict = [field: string, message: string];

/** A node's /24, less the network's, the bridge's and the broadcast address. */
export const MOST_PODS = 253;
const NAMESPACED_SYSCTL = /^(kernel[./](shm|msg|sem$)|fs[./]mqueue[./]|net[./])/;

function* amountsIn(config: Fields): Generator<[field: string, value: unknown]> {
  for (const field of ["kubeReserved", "systemReserved", "evictionHard", "evictionSoft", "evictionMinimumReclaim"]) {
    const entries = Object.entries(isPlainObject(config[field]) ? config[field] : {});
    yield* entries.map(([key, value]): [string, unknown] => [`${field}.${key}`, value]);
  }
  yield ["containerLogMaxSize", config.containerLogMaxSize];
}

export function* checkUnitsOfAmounts(config: Fields): Generator<Conflict> {
  for (const [field, value] of amountsIn(config)) {
    const size = amount(value);
    if (field.endsWith(".cpu") && size >= 100) {
      yield [field, `("${value}") is ${size} whole CPUs; give thousandths of one, such as "500m"`];
    } else if (/(memory|storage|(?<!pid)\.available|MaxSize)$/.test(field) && size > 0 && size < 2 ** 16) {
      yield [field, `("${value}") is ${size} bytes; give a unit, such as "${parseFloat(`${value}`)}Mi"`];
    }
  }
}

export function* checkReach(config: Fields): Generator<Conflict> {
  const { address, enableServer, nodeLeaseDurationSeconds: lease, nodeStatusUpdateFrequency: frequency } = config;
  const why = "would cut the API server off from the kubelet; remove it";
  if (address && !["0.0.0.0", "::"].includes(`${address}`)) yield ["address", `("${address}") ${why}`];
  if (enableServer === false) yield ["enableServer", `(false) ${why}`];
  // It renews four times in each term, and a Node that is silent for 50 seconds is not Ready.
  if (Number(lease) >= 200 && !(seconds(config.nodeStatusReportFrequency ?? frequency) < 50)) {
    yield ["nodeLeaseDurationSeconds", `(${lease}) would leave the Node NotReady between renewals; give less than 200`];
  }
  if (Boolean(config["image-credential-provider-config"]) !== Boolean(config["image-credential-provider-bin-dir"])) {
    yield ["image-credential-provider-config", "and image-credential-provider-bin-dir work only together; set both"];
  }
}

export function* checkHost(config: Fields): Generator<Conflict> {
  for (const { setting, path, isWritten } of namedPaths(config)) {
    if (!/^\/[^:,"]*$/.test(path))
      yield [setting, `("${path}") must be an absolute path, with no colon, comma or quote`];
    else if (isWritten && wouldHideImage(path)) yield [setting, `("${path}") is read-only; give a folder under /var`];
  }
  for (const setting of CGROUP_SETTINGS) {
    const cgroup = config[setting];
    if (typeof cgroup === "string" && !/^(\/?\w[\w-]*(\.slice)?)?(\/\w[\w-]*(\.slice)?)*\/?$/.test(cgroup)) {
      yield [setting, `("${cgroup}") must name a systemd slice, such as /system.slice`];
    }
  }
  for (const sysctl of Array.isArray(config.allowedUnsafeSysctls) ? config.allowedUnsafeSysctls : []) {
    if (NAMESPACED_SYSCTL.test(sysctl)) continue;
    yield ["allowedUnsafeSysctls", `has ${sysctl}, which no pod can set for itself; set it for the node, in a snippet`];
  }
}
