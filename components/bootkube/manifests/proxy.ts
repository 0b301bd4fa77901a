// The HTTP proxy's variables, for the add-ons that call a cloud. They may hold a password.
import { type KubernetesObject, secret } from "./objects";

const NAME = "lokomotive-proxy";

type Variables = Record<string, string>;

const isSet = (proxy: Variables): boolean => Object.keys(proxy).length > 0;

export const proxySecret = (proxy: Variables): KubernetesObject[] => (isSet(proxy) ? [secret(NAME, proxy)] : []);

/** For a container's `envFrom`. */
export const proxySources = (proxy: Variables): object[] | undefined =>
  isSet(proxy) ? [{ secretRef: { name: NAME } }] : undefined;
