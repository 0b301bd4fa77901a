import { isIP } from "node:net";
import type { z } from "zod";
import { fault, report } from "../../input/faults";
import * as is from "../../input/fields";
import { certificateBundle } from "../../input/pem";
import type {
  ArchitectureDownloads,
  DownloadArgs,
  DownloadsArgs,
  ProxyArgs,
  RegistryCredentialsArgs,
  SiteSettings,
} from "../args/site";
import { input, secretInput } from "./outputs";

const HOST = String.raw`(?:[a-z0-9](?:[a-z0-9.-]*[a-z0-9])?|\[[0-9a-f:]+\])(?::\d{1,5})?`;

/** What Go, and so Docker and containerd, can parse. With anything else they go without the proxy, and say nothing. */
const CREDENTIALS = /^(?:[\w.~!$&'()*+,;=:-]|%[0-9a-f]{2})*$/i;

/** It stays as it was typed, so that its password does. */
const proxyUrl = is.field((value) => {
  const parts = /^(?:([a-z0-9]+):\/\/)?(?:(.*)@)?([^@]*)$/is.exec(typeof value === "string" ? value.trim() : "")!;
  const [, scheme = "http", credentials, place] = parts;
  if (!/^(https?|socks5h?)$/i.test(scheme) || !new RegExp(`^${HOST}/?$`, "i").test(place)) {
    throw new is.Invalid("is not a proxy's URL", "Give one such as http://user:password@proxy.example:3128", is.HIDDEN);
  }
  is.refuseAmbiguousHost(place.split(/[:/]/)[0]);
  if (credentials !== undefined && !CREDENTIALS.test(credentials)) {
    const fix = "Percent-encode the user name and the password: %25 for %, %40 for @, %23 for # and %2F for /";
    throw new is.Invalid("has a character before its last @ that a URL does not allow there", fix, is.HIDDEN);
  }
  return `${scheme.toLowerCase()}://${credentials === undefined ? "" : `${credentials}@`}${place}`;
});

/** One entry, or a whole NO_PROXY. curl knows `.example.com`, but not `*.example.com`. */
const directHosts = is.text("names, domains, addresses or ranges, such as .example.com or 192.0.2.0/24", (clean) => {
  const hosts = clean
    .toLowerCase()
    .split(/[\s,]+/)
    .filter(Boolean)
    .map((host) => host.replace(/^\*\./, "."));
  return hosts.length > 0 && hosts.every((host) => /^[\w.:-]+(\/\d{1,3})?$/.test(host)) ? hosts.join(",") : undefined;
});

const proxy = is
  .section({
    httpProxy: secretInput(proxyUrl).optional(),
    httpsProxy: secretInput(proxyUrl).optional(),
    noProxy: input(is.list(input(directHosts), 200)).default([]),
  } satisfies is.FieldsOf<ProxyArgs>)
  .superRefine(({ httpProxy, httpsProxy }, context) => {
    if (httpProxy !== undefined || httpsProxy !== undefined) return;
    report(context, { faults: [fault("names no proxy", "Give httpProxy or httpsProxy, or remove it", is.HIDDEN)] });
  });

/** A registry has a dot or a port in its name, or Docker would take it for a user of docker.io. */
function registryPlace(folders: string, example: string): z.ZodType<string> {
  const pattern = new RegExp(`^(?=[^/]*[.:])${HOST}${folders}$`);
  return is.text(example, (clean) => {
    if (clean.includes("@"))
      throw new is.Invalid("holds a user name or password", "Give the registry's name alone", is.HIDDEN);
    if (/^http:/i.test(clean))
      throw new is.Invalid("is not HTTPS", "Serve it over HTTPS, and give its CA in trustedCertificates");
    const place = clean.toLowerCase().replace(/^https:\/\/|\/$/g, "");
    is.refuseAmbiguousHost(place.split(/[:/]/)[0]);
    return pattern.test(place) ? place : undefined;
  });
}

const registry = registryPlace("", "a registry's name, such as registry.k8s.io").transform((name) =>
  /^(index|registry-1)\.docker\.io$/.test(name) ? "docker.io" : name,
);
const mirror = registryPlace(
  String.raw`(?:/[a-z0-9]+(?:(?:[._]|__|-+)[a-z0-9]+)*)*`,
  "a registry with an optional folder, such as mirror.example.com/k8s",
);

const credential = (pattern: RegExp, expected: string): z.ZodType<string> =>
  is.field((value) => {
    const clean = typeof value === "string" || Number.isSafeInteger(value) ? is.intact(String(value)).trim() : "";
    if (pattern.test(clean)) return clean;
    throw is.invalid(expected, is.HIDDEN);
  });

const account = is.preprocess(
  // A message would repeat it.
  (value) => (typeof value === "string" ? {} : value),
  is.section({
    username: input(credential(/^[^:\p{Cc}]{1,256}$/u, "a user's name, with no colon")),
    password: secretInput(credential(/^[^]{1,8192}$/, "a password or token")),
  } satisfies is.FieldsOf<RegistryCredentialsArgs>),
);

const timeServer = is.text("a name or an address, with no port, such as ntp.example.com", (clean) =>
  isIP(clean) && !clean.includes("%") ? clean : is.dnsName.safeParse(clean).data,
);

const url = input(is.httpUrl);
const sha256 = input(is.lowerCase(/^[0-9a-f]{64}$/, "a SHA-256 as 64 hex digits"));

const byArchitecture = <T>(download: z.ZodType<T>): z.ZodType<{ amd64?: T; arm64?: T }> =>
  is.section({ amd64: download.optional(), arm64: download.optional() } satisfies is.FieldsOf<ArchitectureDownloads>);

/** Twenty of this size still fit the ConfigMap from which add-ons read them. */
const MOST_BUNDLE_KB = 48;
const trustedBundle = certificateBundle.pipe(
  is.field((pem) => {
    if (String(pem).length <= MOST_BUNDLE_KB * 1000) return String(pem);
    throw new is.Invalid(
      `holds over ${MOST_BUNDLE_KB} kB of certificates`,
      "Leave out the public CAs, which nodes trust already",
      is.HIDDEN,
    );
  }) as z.ZodType<string, string>,
);

export const siteFields = {
  downloads: is
    .section({
      cniPlugins: byArchitecture(
        is.section({ url, sha256: sha256.optional() } satisfies is.FieldsOf<DownloadArgs>),
      ).prefault({}),
      ecrCredentialProvider: byArchitecture(is.section({ url, sha256 } satisfies is.FieldsOf<DownloadArgs>)).optional(),
    } satisfies is.FieldsOf<DownloadsArgs>)
    .prefault({}),
  proxy: proxy.optional(),
  trustedCertificates: input(is.list(input(trustedBundle), 20)).default([]),
  registryMirrors: is.map(registry, mirror, 50).default({}),
  registryCredentials: is.map(registry, account, 50).optional(),
  timeServers: input(is.list(input(timeServer), 10)).default([]),
} satisfies is.FieldsOf<SiteSettings>;
