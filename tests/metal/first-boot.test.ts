import assert from "node:assert/strict";
import path from "node:path";
import { Machine, waitFor } from "../../lab/nodes";
import { unitProperty } from "../boot/support/on-nodes";
import { render } from "./support/render";
import { TestRack } from "./support/test-rack";

describe("a machine that has booted, and that Pulumi has not reached yet", () => {
  const lab = new TestRack("first-boot");

  async function boot(name: string, args: object): Promise<Machine> {
    const read = await render(path.join(lab.folder, name), args);
    await lab.rack.add(name, read(`nodes/${name}/user-data.json`));
    const machine = lab.machine(name);
    await waitFor(`${name} to wait for its files`, { seconds: 120 }, async () =>
      (await machine.journal("--unit=wait-for-delivery.service")).includes("waiting for pulumi up"),
    );
    return machine;
  }

  function waitsForDelivery(machine: () => Machine, ownUnits: string[]) {
    it("holds etcd and the kubelet back", async () => {
      for (const unit of ["etcd.service", "kubelet.service"]) {
        assert.equal(await unitProperty(machine(), unit, "UnitFileState"), "enabled");
        assert.equal(await unitProperty(machine(), unit, "ActiveState"), "inactive");
      }
    });

    it("has units in which systemd finds no fault", async () => {
      const units = ["wait-for-delivery.service", ...ownUnits].map((unit) => `/etc/systemd/system/${unit}`);
      assert.equal(await machine().exec(["sh", "-c", 'systemd-analyze verify "$@" 2>&1', "sh", ...units]), "");
    });
  }

  describe("on Equinix Metal", () => {
    let device: Machine, operator: string, stranger: string;

    before(async () => {
      [operator, stranger] = [await lab.rack.fabric.addAddress([]), await lab.rack.fabric.addAddress([])];
      const projectId = "00000000-0000-4000-8000-000000000000";
      device = await boot("controller-0", {
        equinixMetal: { projectId, metro: "da", sshAllowedCidrs: [`${operator}/32`] },
      });
    });

    waitsForDelivery(() => device, ["host-firewall.service", "api-address.service"]);

    it("answers on the reserved address", async () => {
      const [, address] = /^RESERVED_IP="?([\d.]+)/m.exec(await device.exec(["cat", "/etc/lokomotive/node.env"]));
      await waitFor("the address", { seconds: 60 }, () => device.exec(["ip", "address", "show", "lo", "to", address]));
    });

    it("has a firewall that opens SSH to the allowed range alone", async () => {
      await device.exec(["nft", "--check", "--file", "/etc/lokomotive/firewall.nft"]);
      await waitFor("the firewall", { seconds: 60 }, () => device.exec(["systemctl", "is-active", "host-firewall"]));
      const connectFrom = async (source: string) => {
        const connect = `require("net").connect({ host: process.argv[1], port: 22, localAddress: process.argv[2] })
          .setTimeout(3000, () => process.exit(1)).on("connect", () => process.exit(0))`;
        const command = [process.execPath, "--eval", connect, device.ip, source];
        return (await lab.rack.fabric.run(command, { reject: false })).exitCode === 0;
      };
      assert.deepEqual([await connectFrom(operator), await connectFrom(stranger)], [true, false]);
    });
  });

  describe("on bare metal", () => {
    let machine: Machine;

    before(async () => {
      const { virtualIp } = lab.rack;
      const ctl = { mac: "52:54:00:00:00:11", address: "10.20.0.99", installDisk: "/dev/sda" };
      const bareMetal = { apiEndpoint: virtualIp, virtualIp, bootUrl: "http://boot.lab.test" };
      machine = await boot("ctl", { bareMetal, controllers: { machines: { ctl } } });
    });

    waitsForDelivery(() => machine, ["virtual-ip.service"]);
  });
});
