import * as pulumi from "@pulumi/pulumi";
import { BootkubeAssets } from "../bootkube/bootkube-assets";
import { earliest } from "../pki/authority";
import { EtcdTls } from "../pki/etcd-tls";
import { KubernetesTls } from "../pki/kubernetes-tls";
import { PORTS } from "../versions";
import type { ClusterJoin } from "./join";
import { settingsOf } from "./parse";
import type { Foundation } from "./platform";
import { controllerTaints } from "./resolve";

export interface ControlPlanePlace {
  apiHost: pulumi.Input<string>;
  /** Further addresses for the API server's certificate. */
  otherHosts?: string[];
  /** Each controller's address, by name. */
  controllers: Record<string, pulumi.Input<string>>;
  cloudProvider?: string;
  cloudConfig?: pulumi.Input<string>;
}

export interface ControlPlane {
  /** Each controller's bootkube assets, by name. */
  files: Record<string, pulumi.Output<Record<string, string>>>;
  /** What a worker needs. */
  access: Pick<ClusterJoin, "apiEndpoint" | "caCertificate" | "bootstrapToken">;
  children: pulumi.Resource[];
  kubeconfig: pulumi.Output<string>;
  expireAt: pulumi.Output<string>;
}

/** The part of a cluster that is the same on every platform: its certificates and its bootkube assets. */
export function createControlPlane(
  { name, spec, clusterId, childOptions }: Foundation,
  place: ControlPlanePlace,
): ControlPlane {
  const { deletionProtection, network } = spec;
  const apiEndpoint = pulumi.interpolate`https://${place.apiHost}:${PORTS.api}`;
  const etcd = new EtcdTls(name, { members: place.controllers, deletionProtection }, childOptions);
  const kubernetes = new KubernetesTls(
    name,
    {
      apiHosts: [place.apiHost, ...(place.otherHosts ?? []), ...Object.values(place.controllers)],
      serviceCidr: network.serviceCidr,
      clusterDomain: network.clusterDomain,
      deletionProtection,
    },
    childOptions,
  );
  const bootkube = new BootkubeAssets(
    name,
    {
      clusterName: spec.clusterName,
      clusterId,
      settings: settingsOf(spec),
      apiEndpoint,
      controllers: place.controllers,
      controllerTaints: controllerTaints(spec.controllers),
      kubernetes: kubernetes.certificates,
      etcd: etcd.certificates,
      cloudProvider: place.cloudProvider,
      cloudConfig: place.cloudConfig,
      deletionProtection,
    },
    childOptions,
  );
  const { files, bootstrapToken, kubeconfig } = bootkube;
  return {
    files,
    access: { apiEndpoint, bootstrapToken, caCertificate: kubernetes.certificates.ca.certificate },
    children: [etcd, kubernetes, bootkube],
    kubeconfig,
    expireAt: earliest([etcd.expireAt, kubernetes.expireAt]),
  };
}
