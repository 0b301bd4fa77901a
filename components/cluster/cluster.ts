import * as pulumi from "@pulumi/pulumi";
import * as random from "@pulumi/random";
import { auditCluster } from "../audit/audit";
import { PreviewSummary } from "../summary/preview-summary";
import { RENDER_HOOKS, type RenderOptions } from "../control-plane/render-hooks";
import { restoreHistory } from "../control-plane/restore-history";
import { declaring } from "../engine/declaring";
import { checked, refuse } from "../engine/failure";
import { childName, clusterIdOf, typeToken } from "../engine/naming";
import { once } from "../engine/ordering";
import { changedSinceCreation, recordAtCreation, secretPaths } from "../engine/record";
import { fixedPki } from "../pki/fixed";
import type { AwsOutputs } from "../platforms/aws/spec/outputs";
import type { BareMetalOutputs } from "../platforms/bare-metal/args";
import type { EquinixMetalOutputs } from "../platforms/equinix-metal/args";
import { concealed, concealedSettings } from "../spec/conceal";
import { showWarnings } from "../spec/parse";
import { withDirectHosts } from "../spec/resolve";
import type { ClusterSpec } from "../spec/schema/cluster";
import type { LokomotiveClusterArgs } from "./args";
import type { ClusterJoin } from "./join";
import { parseCluster, settingsFor } from "./parse";

/** What running nodes cannot be brought to, on any platform. */
function fixedArguments({ clusterName, network }: ClusterSpec): Record<string, string> {
  return {
    clusterName,
    "network.podCidr": network.podCidr,
    "network.serviceCidr": network.serviceCidr,
    "network.clusterDomain": network.clusterDomain,
    "network.cni": network.cni,
    "network.encryptPodTraffic": String(network.encryptPodTraffic),
  };
}

/** A Kubernetes cluster on Flatcar Container Linux. */
export class LokomotiveCluster extends pulumi.ComponentResource {
  /** An administrator's kubeconfig. Secret. It resolves once the cluster is ready. */
  readonly kubeconfig: pulumi.Output<string>;
  /** Never changes. Give it to the Kubernetes provider, so that a renewed kubeconfig replaces nothing. */
  readonly clusterIdentifier: pulumi.Output<string>;
  /** The URL of the API. */
  readonly apiEndpoint: pulumi.Output<string>;
  /** The certificate of the cluster's CA, in PEM. */
  readonly caCertificate: pulumi.Output<string>;
  /** When the first certificate expires, in RFC 3339. Any `pulumi up` within `certificates.renewBefore` of it renews it. Controllers renew their own if none does. */
  readonly certificatesExpireAt: pulumi.Output<string>;
  /** For a `WorkerPool` elsewhere in the program, or in another stack. */
  readonly join: ClusterJoin;
  /** The AWS resources to which you may attach your own. Absent on other platforms. */
  readonly aws?: AwsOutputs;
  /** What machines boot from. Absent on other platforms. */
  readonly bareMetal?: BareMetalOutputs;
  /** The devices. Absent on other platforms. */
  readonly equinixMetal?: EquinixMetalOutputs;

  constructor(name: string, args: LokomotiveClusterArgs, opts?: pulumi.ComponentResourceOptions) {
    const subject = `The cluster "${name}"`;
    const parsed = parseCluster(subject, name, args);
    const { spec, roster, platform } = parsed;
    // Node configs are secret, so these inputs are what makes an edit readable in a preview.
    super(typeToken("LokomotiveCluster"), name, concealed(spec), opts);
    showWarnings(parsed, this);

    const preflight = platform.preflight(roster, settingsFor(platform, spec), { subject, parent: this });
    // Before the record, so that what a policy refuses is not fixed for good.
    const audited = auditCluster(name, spec, roster, preflight.facts, this);
    const fixed = { ...fixedArguments(spec), ...fixedPki(spec), ...preflight.fixed };
    const record = recordAtCreation(
      childName(name, "creation"),
      { ...fixed, ...preflight.chosen },
      { parent: this, protect: spec.deletionProtection, dependsOn: once(parsed.resolved, audited) },
    );
    const recorded = checked([record.values, fixed] as const, async ([first, now]) => {
      refuse(subject, changedSinceCreation(first, now, await secretPaths(fixed)));
      return first;
    });
    const clusterId = record.randomHex.apply((hex) => clusterIdOf(spec.clusterName, hex));
    const childOptions = { parent: this, dependsOn: once(recorded, preflight.check?.(recorded)) };
    const restores = restoreHistory(name, spec.restoreFrom, childOptions);
    const summary = new PreviewSummary(this);
    summary.addCauses("controller", { certificates: spec.certificates, rotate: spec.rotate });
    const { kubernetesCa, serviceAccountKey } = spec.rotate ?? {};
    summary.addCauses("all", { rotate: { kubernetesCa, serviceAccountKey } });
    const direct = withDirectHosts(roster.settings, preflight.directHosts);
    const settled = { spec: { ...spec, proxy: direct.proxy }, roster: { ...roster, settings: direct } };
    const hooks = (opts as RenderOptions | undefined)?.[RENDER_HOOKS];
    const context = { name, subject, ...settled, clusterId, recorded, restores, summary, childOptions, ...hooks };
    const built = declaring(() => preflight.build(context));
    const { controlPlane } = built;

    // `destroy --skip-preview` deletes all that is not protected itself, unless a protected resource depends on it.
    // Unprotected, the guard depends on nothing, so that no failing gate keeps the change from reaching it.
    const guarded = spec.deletionProtection ? [...built.children, ...controlPlane.children] : [];
    new random.RandomId(
      childName(name, "deletion-protection"),
      { byteLength: 1 },
      { parent: this, protect: spec.deletionProtection, dependsOn: guarded },
    );

    // In a preview the gates may be unknown, and an unknown kubeconfig would hide every Kubernetes resource's diff.
    this.kubeconfig = pulumi.runtime.isDryRun()
      ? summary.show().apply(() => controlPlane.kubeconfig)
      : built.ready.apply(() => controlPlane.kubeconfig);
    this.clusterIdentifier = clusterId;
    this.apiEndpoint = controlPlane.adminEndpoint;
    this.caCertificate = pulumi.output(controlPlane.access.caCertificate);
    this.certificatesExpireAt = controlPlane.expireAt;
    this.join = { ...built.join, settings: concealedSettings(direct), deletionProtection: spec.deletionProtection };
    Object.assign(this, { [platform.name]: built.outputs });
    const { kubeconfig, clusterIdentifier, apiEndpoint, certificatesExpireAt } = this;
    this.registerOutputs({ kubeconfig, clusterIdentifier, apiEndpoint, certificatesExpireAt });
  }
}
