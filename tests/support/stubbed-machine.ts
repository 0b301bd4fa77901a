import {
  chownSync,
  cpSync,
  existsSync,
  mkdirSync,
  mkdtempSync,
  readFileSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { tmpdir } from "node:os";
import path from "node:path";
import execa from "execa";
import { type Environment, envFile } from "../../components/text";
import { FILES, FOLDERS } from "../../components/versions";
import { prepareDebianRoot } from "../../lab/nodes";
import { repositoryRoot } from "../../lab/tools";

/** Of the host's devices it has only /dev/null. The scripts' folder is also the first on the path. */
const ENTER = `set -e; debian=$1 root=$2; shift 2
  mount --bind "$debian/usr" "$root/usr"; mount --bind "$root${FOLDERS.scripts}" "$root/usr/local/bin"
  mount --bind /dev/null "$root/dev/null"; mount -t proc proc "$root/proc"
  exec chroot "$root" env -i PATH=/usr/local/bin:/usr/sbin:/usr/bin "$@"`;

/** Debian's awk is a link through /etc, which these machines have of their own. */
export function linkAwk(root: string): void {
  mkdirSync(`${root}/etc/alternatives`, { recursive: true });
  symlinkSync("/usr/bin/mawk", `${root}/etc/alternatives/awk`);
}

/** The real scripts on a machine's folders, with no network, and with stubs for what they call. Make it in a `describe`. */
export class StubbedMachine {
  private root: string;

  constructor({ hasScripts = true } = {}) {
    beforeEach(() => {
      this.root = mkdtempSync(path.join(tmpdir(), "lokomotive-machine-"));
      for (const folder of ["usr", "proc", "tmp", "var/tmp", "var/lib/lokomotive", "run/lokomotive", FOLDERS.scripts]) {
        mkdirSync(this.path(folder), { recursive: true });
      }
      if (hasScripts)
        cpSync(path.join(repositoryRoot, "assets/scripts"), this.path(FOLDERS.scripts), { recursive: true });
      this.write("/dev/null");
      linkAwk(this.root);
      this.write("/etc/passwd", "root:x:0:0::/root:/bin/sh\ncore:x:500:500::/home/core:/bin/sh\n");
      this.write("/etc/group", "root:x:0:\ncore:x:500:\n");
      const links = {
        bin: "usr/bin",
        lib: "usr/lib",
        lib64: "usr/lib64",
        "dev/fd": "/proc/self/fd",
        "dev/stdin": "fd/0",
      };
      for (const [link, target] of Object.entries(links)) symlinkSync(target, this.path(link));
    });
    afterEach(() => rmSync(this.root, { recursive: true }));
  }

  /** Each program notes its call, and then runs its text. */
  stub(programs: Record<string, string>): void {
    for (const [name, body] of Object.entries(programs)) {
      this.write(`${FOLDERS.scripts}/${name}`, `#!/bin/bash\necho ${name} "$@" >>/calls\n${body}\n`);
    }
  }

  /** What the node remembers for that lifetime. */
  state = (folder = "/var/lib/lokomotive") => JSON.parse(this.read(`${folder}/state.json`) ?? "{}");

  setEnvironment(variables: Environment): void {
    this.write(FILES.nodeEnv, envFile(variables));
  }

  /** `calls` are the stubs' that match `noted`. */
  async run(command: string, { input = "", noted = /./ } = {}) {
    this.write("/calls");
    const enter = ["sh", "-c", ENTER, "-", await prepareDebianRoot(), this.root, "bash", "-c", command];
    const namespaces = ["--mount", "--net", "--pid", "--fork"];
    const { stdout, stderr, exitCode } = await execa("unshare", [...namespaces, ...enter], { input, reject: false });
    const calls = this.read("/calls")
      .split("\n")
      .filter((call) => noted.test(call));
    return { stdout, error: stderr, exitCode, calls };
  }

  read(file: string): string | undefined {
    return existsSync(this.path(file)) ? readFileSync(this.path(file), "utf8") : undefined;
  }

  write(file: string, content: string | Buffer = "", mode = 0o755, owner = 0): void {
    mkdirSync(path.dirname(this.path(file)), { recursive: true });
    writeFileSync(this.path(file), content, { mode });
    chownSync(this.path(file), owner, owner);
  }

  private path(file: string): string {
    return path.join(this.root, file);
  }
}
