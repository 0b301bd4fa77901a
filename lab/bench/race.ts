import { Fabric, Machine, MachineImage, waitFor } from "../nodes";
import { ApiClient } from "../rendered";

/** One way to make a controller. */
export interface Contender {
  name: string;
  image: MachineImage;
  userData: string;
  environment?: Record<string, string>;
  /** Readies the disk of a machine that is still off. */
  prepare(machine: Machine): void;
  /** An administrator's kubeconfig. Throws while there is none. */
  kubeconfig(machine: Machine): string;
}

/** Seconds from power-on. */
export interface Times {
  /** The API server answers `/readyz`. */
  api: number;
  /** The Node is Ready, and has no taint but those of a controller. */
  node: number;
  /** A CoreDNS pod is ready, which takes the scheduler, the pod network and kube-proxy too. */
  dns: number;
}

interface KubernetesList {
  items: { spec: { taints?: { key: string }[] }; status: { conditions?: { type: string; status: string }[] } }[];
}

const patience = { seconds: 180, intervalSeconds: 0.25 };
/** Those that Kubernetes sets on a Node that is not ready or not initialised. */
const passingTaint = /^node\.(cloudprovider\.)?kubernetes\.io\//;

/** Boots one fresh machine and times it. `inspect` sees the machine before it is removed, after a failure too. */
export async function race(
  fabric: Fabric,
  address: string,
  contender: Contender,
  inspect: (machine: Machine) => Promise<void>,
): Promise<Times> {
  const { name, image, userData, environment } = contender;
  const machine = await Machine.create(fabric, { name, hostname: "controller", address, image, userData, environment });
  try {
    contender.prepare(machine);
    // What the last machine left unwritten would slow this one's etcd.
    await fabric.run(["sync", "--file-system", machine.hostPath("/")]);
    const start = performance.now();
    const timeOf = async (what: string, attempt: () => Promise<unknown>): Promise<number> => {
      await waitFor(`${what} of ${name}`, patience, attempt);
      return (performance.now() - start) / 1000;
    };
    machine.powerOn();
    const client = await waitFor("a kubeconfig", patience, () => {
      return new ApiClient(fabric, contender.kubeconfig(machine), machine.ip);
    });
    const ready = async (path: string): Promise<KubernetesList["items"]> =>
      (await client.get<KubernetesList>(path)).items.filter(({ status }) =>
        status.conditions?.some(({ type, status }) => type === "Ready" && status === "True"),
      );
    const api = await timeOf("the API", () => client.text("/readyz"));
    const node = await timeOf("the Node", async () =>
      (await ready("/api/v1/nodes")).some(({ spec }) => !spec.taints?.some(({ key }) => passingTaint.test(key))),
    );
    const dnsPods = "/api/v1/namespaces/kube-system/pods?labelSelector=k8s-app=kube-dns";
    const dns = await timeOf("CoreDNS", async () => (await ready(dnsPods)).length > 0);
    return { api, node, dns };
  } finally {
    await inspect(machine).finally(() => machine.remove());
  }
}
