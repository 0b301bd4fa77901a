import type * as pulumi from "@pulumi/pulumi";

/** A file that nodes download. */
export interface DownloadArgs {
  /** Its `http` or `https` URL. Required. */
  url: pulumi.Input<string>;
  /** Its SHA-256, in hex. Default: that of upstream's CNI plugins, which suits a mirror; required for any other file. */
  sha256?: pulumi.Input<string>;
}

/** One download for each architecture. */
export interface ArchitectureDownloads {
  /** For amd64 nodes. Default: upstream's release of the CNI plugins, and none of any other file. */
  amd64?: DownloadArgs;
  /** For arm64 nodes. Default: upstream's release of the CNI plugins, and none of any other file. */
  arm64?: DownloadArgs;
}

/** Everything that nodes download except images. */
export interface DownloadsArgs {
  /** The archive of the reference CNI plugins. Default: upstream's release, from GitHub. */
  cniPlugins?: ArchitectureDownloads;
  /** AWS: the program `ecr-credential-provider`, with which pods pull from ECR as the node's role. Default: none. */
  ecrCredentialProvider?: ArchitectureDownloads;
}

/** An HTTP proxy. A change restarts Docker and containerd, and with them etcd and the kubelet, but no pod. */
export interface ProxyArgs {
  /** For `http` URLs, such as `http://user:password@proxy.example:3128`. Always kept secret. Default: none. */
  httpProxy?: pulumi.Input<string>;
  /** For `https` URLs. Always kept secret. Default: `httpProxy`. */
  httpsProxy?: pulumi.Input<string>;
  /** Names, domains and ranges to reach directly, in addition to private addresses and the cluster's own names. Default: none. */
  noProxy?: pulumi.Input<pulumi.Input<string>[]>;
}

/** An account at a registry. */
export interface RegistryCredentialsArgs {
  /** Its name. Required. */
  username: pulumi.Input<string>;
  /** Its password or token. Always kept secret. Required. */
  password: pulumi.Input<string>;
}

/** Where nodes get images and files, for sites with no internet. */
export interface SiteSettings {
  /** Overrides of downloads. Default: none. */
  downloads?: DownloadsArgs;
  /** A proxy for the nodes' image pulls and downloads. Default: none. */
  proxy?: ProxyArgs;
  /**
   * Private CAs, as PEM texts, for a mirror, a proxy that inspects TLS or a file server. Nodes, the installer and the
   * add-ons trust them as well as the public ones. A change restarts Docker, containerd, etcd and the kubelet, and replaces
   * AWS workers. Default: none.
   */
  trustedCertificates?: pulumi.Input<pulumi.Input<string>[]>;
  /** Each registry's mirror, as in `{ "registry.k8s.io": "mirror.example.com/k8s" }`. It must serve HTTPS. Default: none. */
  registryMirrors?: Record<string, string>;
  /**
   * Accounts by registry or mirror, as in `{ "mirror.example.com": { username, password } }`. Every pod can pull with
   * them. A change restarts containerd, Docker, etcd and the kubelet, and replaces AWS workers. Default: none.
   */
  registryCredentials?: Record<string, RegistryCredentialsArgs>;
  /** NTP servers, as names or addresses. A change replaces AWS workers. Default: Amazon Time Sync on AWS; elsewhere those of DHCP, or else Flatcar's public ones. */
  timeServers?: pulumi.Input<pulumi.Input<string>[]>;
}
