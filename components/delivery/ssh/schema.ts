import type { z } from "zod";
import * as is from "../../input/fields";
import { input, secretInput } from "../../spec/schema/outputs";
import type { AssetStoreArgs } from "./args";

/** It goes into iPXE scripts and onto the kernel's command line, which have no quoting. */
export const folderUrl = is.text("an http or https URL with no query, credentials or special characters", (clean) => {
  const { data: url } = is.httpUrl.safeParse(clean);
  return url !== undefined && /^https?:\/\/[\w.:[\]-]+(\/[\w.~%+/-]*)?$/.test(url)
    ? url.replace(/\/+$/, "")
    : undefined;
});

export const sourceRanges = is.list(is.sourceRange, 100);
export const privateRanges = is.list(is.cidr(8, 32), 100);

/** The port is always 6443. */
export const apiHost = is.text("a DNS name or an IPv4 address; the port is always 6443", (clean) => {
  const host = clean.replace(/^https:\/\//i, "").replace(/(:6443)?\/?$/, "");
  return (/^[\d.]+$/.test(host) ? is.ipv4Address : is.dnsName).safeParse(host).data;
});

export const sshFields = {
  assetStore: is
    .section({
      bucket: input(is.lowerCase(/^[a-z0-9][a-z0-9.-]{1,61}[a-z0-9]$/, "a bucket's name")),
      prefix: is
        .text("a folder such as clusters/prod", (clean) => /^\/?([\w-]+(?:[./][\w-]+)*|)\/?$/.exec(clean)?.[1])
        .default(""),
      url: input(folderUrl).optional(),
    } satisfies is.FieldsOf<AssetStoreArgs>)
    .optional(),
  sshPort: is.integer(1, 65535).optional(),
  sshPrivateKey: secretInput(
    is.field((value) => {
      const key = typeof value === "string" ? value.trim().replaceAll("\r\n", "\n") : "";
      if (/^-----BEGIN [A-Z ]*PRIVATE KEY-----\n/.test(key)) return `${key}\n`;
      throw new is.Invalid("is not a private key", "Give the text of an unencrypted OpenSSH or PEM key", is.HIDDEN);
    }),
  ).optional(),
};

export type StoreSpec = NonNullable<z.output<typeof sshFields.assetStore>>;
