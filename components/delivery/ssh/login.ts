// How Pulumi logs in to machines, and who else may.
import * as pulumi from "@pulumi/pulumi";
import * as tls from "@pulumi/tls";
import type * as sshpkSdk from "sshpk";
import type { ClusterContext } from "../../control-plane/context";
import { computed } from "../../engine/computed";
import { checked, refuse } from "../../engine/failure";
import { childName } from "../../engine/naming";
import { lazySdk } from "../../engine/sdks";
import type { IgnitionConfig } from "../../ignition/types";
import { keyLines } from "../../input/node-fields";
import { agentProblems } from "./agent";
import { LOGIN_USER, mayAsk } from "./ask";

const sshpk = lazySdk<typeof sshpkSdk>("sshpk");

export interface SshAccess {
  sshPrivateKey?: pulumi.Input<string>;
  sshPort?: number;
}

export interface Login {
  /** Unset for the usual one. */
  port?: number;
  privateKey: pulumi.Output<string>;
  /** To add to every machine's keys. */
  publicKeys: pulumi.Output<string[]>;
  children: pulumi.Resource[];
}

/** Whatever logs in waits for the key, and so for the check of the SSH agent. */
export function createLogin(context: ClusterContext, { sshPrivateKey, sshPort }: SshAccess): Login {
  const login = { ...loginKeys(context, sshPrivateKey), port: sshPort };
  const usable = checked(mayAsk() ? agentProblems() : [], (problems) => refuse(context.subject, problems));
  return { ...login, privateKey: pulumi.all([login.privateKey, usable]).apply(([key]) => key) };
}

function loginKeys({ name, spec, childOptions }: ClusterContext, given?: pulumi.Input<string>): Login {
  if (given !== undefined) return { privateKey: pulumi.secret(given), publicKeys: pulumi.output([]), children: [] };
  const key = new tls.PrivateKey(
    childName(name, "ssh"),
    { algorithm: "ED25519" },
    { ...childOptions, protect: spec.deletionProtection },
  );
  return {
    privateKey: computed(key.privateKeyOpenssh),
    publicKeys: computed(key.publicKeyOpenssh).apply(keyLines),
    children: [key],
  };
}

/** The lines that Ignition would write for the user: those of `sshKeys`, and those that snippets add. */
export function authorizedKeys({ passwd }: IgnitionConfig): string[] {
  return passwd?.users?.find(({ name }) => name === LOGIN_USER)?.sshAuthorizedKeys ?? [];
}

/** The type and the data, as in a `.pub` file. Undefined if the key is damaged or encrypted. */
export function publicHalfOf(privateKey: string): string | undefined {
  try {
    return sshpk.parsePrivateKey(privateKey).toPublic().toString("ssh").split(" ", 2).join(" ");
  } catch {
    return undefined;
  }
}
