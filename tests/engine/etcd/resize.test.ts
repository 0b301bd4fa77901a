import assert from "node:assert/strict";
import { FILES } from "../../../components/versions";
import { Member } from "../support/etcd-member";
import { EtcdCluster, EtcdSite, restart } from "../support/etcd-site";

describe("members that join and leave, under the controllers' own scripts @ci", function () {
  const site = new EtcdSite(this);
  let cluster: EtcdCluster, a: Member, b: Member, c: Member;
  const names = async () => (await a.status()).members.map(({ name }) => name).sort();
  const invite = (member: Member) => member.succeed(["touch", "--date", "10 minutes", "/run/lokomotive/may-join"]);
  /** These members have no API server. */
  const withoutApi = (member: Member, command: string[]) =>
    member.withStub("curl", `[[ $* != *:6443* ]] || exec echo '{"items":[]}'; exec /usr/bin/curl "$@"`, () =>
      member.run(command),
    );

  before(async () => {
    cluster = await site.install(["a", "b", "c"]);
    [a, b, c] = cluster.members;
    // As if a alone had founded it. Under mocks no cluster has formed, and so none can be resized.
    const edit = (member: Member, file: string, from: RegExp, to: string) =>
      member.write(file, member.read(file).replace(from, to));
    edit(a, FILES.etcdEnv, /,b=.*/, "");
    for (const member of [b, c])
      edit(member, FILES.etcdWrapperEnv, /MAY_BOOTSTRAP_COMMAND=.*/, "MAY_BOOTSTRAP_COMMAND=false\nETCD_JOINS=true");
    await restart([a]);
    await a.put("marker", "first");
  });

  it("two newcomers of three start no cluster while the founder is down, even with a founder's permit", async () => {
    await a.stop();
    for (const member of [b, c]) member.startEtcd();
    for (const member of [b, c]) await member.says(/this new member finds no other with a quorum/);
    assert.deepEqual(
      [b, c].map((member) => member.has("/var/lib/etcd/data/member")),
      [false, false],
    );
  });

  it("a newcomer joins only once it is invited, and as a learner", async () => {
    await restart([a]);
    await b.says(/no update is adding this controller now/);
    await invite(b);
    await b.serves();
    assert.equal(await b.get("marker"), "first");
    assert.match(a.log, /"promote member"/);
    assert.deepEqual(await names(), ["a", "b"]);
  });

  it("neither of two voters takes a plan", async () => {
    const { stderr } = await withoutApi(b, [
      "bash",
      "-c",
      "source /opt/lokomotive/bin/etcd-common.sh; source guard.sh; await_turn 0 $ETCD_PEER_CLIENT_URLS || fail $obstacle",
    ]);
    assert.match(stderr, /etcd has two voters/);
    await invite(c);
    await c.serves();
  });

  it("a dead member is removed only while those that stay are healthy, and deletes its keys when it wakes", async () => {
    const addresses = ["a", "b"].map((name) => cluster.machines[name].address);
    await c.succeed(["leave-cluster"]);
    await c.stop();
    const refused = await a.run(["remove-controllers", "dead", ...addresses]);
    assert.match(refused.stderr, /cannot find the Node of c/);
    await c.succeed(["leave-cluster"]);
    assert.ok(c.has("/etc/kubernetes/pki/ca.key"));

    assert.equal((await withoutApi(a, ["remove-controllers", "dead", ...addresses])).stdout, "removing c from etcd");
    assert.deepEqual(await names(), ["a", "b"]);
    await c.succeed(["leave-cluster"]);
    assert.deepEqual([c.has("/etc/kubernetes/pki/ca.key"), c.list("/var/lib/etcd/set-aside").length], [false, 1]);
  });
});
