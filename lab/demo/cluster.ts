import { labKubernetesVersion } from "../tools";

/** The cluster that `npm start` builds: three controllers and two workers. */
export const demoCluster = {
  name: "demo",
  kubernetesVersion: labKubernetesVersion,
  aws: {},
  controllers: { count: 3 },
  workerPools: { general: { count: 2, instanceTypes: ["m7i.large"] } },
};
