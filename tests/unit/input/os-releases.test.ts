import assert from "node:assert/strict";
import { CHECKED_FLATCAR, EXAMPLE_VERSION } from "../../../components/versions";
import { pool, read } from "./support";

const warnings = (args) => read(args).warnings.map(({ path, message }) => `${path}: ${message}`);

describe("a Flatcar release", () => {
  it("gets no warning by default, nor for a later patch of a checked release", () => {
    for (const os of [{}, { channel: "beta" }, { version: CHECKED_FLATCAR.stable }, { version: "4757.2.99" }]) {
      assert.deepEqual(warnings({ kubernetesVersion: EXAMPLE_VERSION, os }), []);
    }
  });

  it("warns once if it is newer than the package was checked against", () => {
    const newer =
      "4790.2.0 is newer than 4757, the newest stable release that this package was checked against. Give 4757.2.4, upgrade the package, or try it on one pool first";
    assert.deepEqual(warnings({ os: { version: "4790.2.0" }, ...pool({}) }), [`os.version: ${newer}`]);
    assert.deepEqual(warnings(pool({ os: { version: "4790.2.0" } })), [`workerPools.a.os.version: ${newer}`]);
    assert.deepEqual(warnings({ os: { channel: "alpha" }, ...pool({ os: { version: "4790.0.1" } }) }), []);
  });

  it("warns if its containerd has ended, or is too old for the Kubernetes version", () => {
    const cases = [
      [
        { kubernetesVersion: "1.37.2", os: { channel: "lts" } },
        "os.channel: lts, at 4081.3.12, has containerd 1.7, whose support has ended, and Kubernetes 1.37 is supported only with containerd 2.3 or later. Give 4757.2.4, of the channel stable",
      ],
      [
        { kubernetesVersion: "1.35.6", os: { version: "4593.2.5" } },
        "os.version: 4593.2.5 has containerd 2.1, whose support has ended. Give 4757.2.4",
      ],
      [
        { kubernetesVersion: "1.35.6", os: { version: "3815.2.5" } },
        "os.version: 3815.2.5 has containerd 1.7, whose support has ended. With its OpenSSL a controller cannot renew its own certificates. Give 4757.2.4",
      ],
      [
        { os: { version: "3602.2.0" } },
        "os.version: 3602.2.0 has a containerd too old for this Kubernetes, and would not start with registryMirrors or images.pause. Give 4757.2.4",
      ],
      [
        { kubernetesVersion: "1.37.2", ...pool({ os: { channel: "beta" } }) },
        "kubernetesVersion: 1.37.2 would run on containerd 2.2, the newest in a Flatcar release that this package was checked against. Kubernetes 1.37 is supported only with containerd 2.3 or later. Prefer 1.36.6 for a new cluster",
      ],
    ];
    assert.deepEqual(
      cases.map(([args]) => warnings(args)),
      cases.map(([, expected]) => [expected]),
    );
  });

  it("is not judged where the image is the user's own", () => {
    assert.deepEqual(warnings({ kubernetesVersion: "1.37.2", os: { imageId: "ami-0123456789abcdef0" } }), []);
  });
});
