import assert from "node:assert/strict";
import { listAssets, readAsset } from "../../components/node/files";

describe("a service that starts at boot", () => {
  it("waits for node-facts if its script needs a fact, or the folder that holds them", () => {
    const needy = listAssets("units").filter((name) => {
      const unit = readAsset(`units/${name}`);
      const script = /^ExecStart=\/opt\/lokomotive\/bin\/([\w-]+)/m.exec(unit)?.[1];
      if (!script || script === "node-facts" || !unit.includes("WantedBy=multi-user.target")) return false;
      return /\/run\/lokomotive\/|\$\{?NODE_(NAME|IP|TYPE)/.test(readAsset(`scripts/${script}`));
    });
    assert.ok(needy.includes("heartbeat.service"));
    assert.deepEqual(
      needy.filter((name) => !/^After=.*\bnode-facts\.service/m.test(readAsset(`units/${name}`))),
      [],
    );
  });
});
