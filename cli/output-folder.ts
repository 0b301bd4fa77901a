import {
  accessSync,
  appendFileSync,
  constants,
  cpSync,
  existsSync,
  lstatSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  realpathSync,
  renameSync,
  rmSync,
  statSync,
} from "node:fs";
import path from "node:path";
import { typeToken } from "../components/engine/naming";
import { BadInput } from "./bad-input";

const SERVED = /^(boot|matchbox)\//;
const OUR_ENTRIES = ["nodes", "bucket", "bootkube", "boot", "matchbox", "resources.json"];

/** A link stays, and the files go where it leads: a web server's folder, which may hold others' files too. */
function replace(entry: string, fresh: string): void {
  const isLink = existsSync(entry) && lstatSync(entry).isSymbolicLink();
  if (!isLink) rmSync(entry, { recursive: true, force: true });
  if (!existsSync(fresh)) return;
  if (isLink) cpSync(fresh, realpathSync(entry), { recursive: statSync(fresh).isDirectory() });
  else renameSync(fresh, entry);
}

/** Takes files as they come, and shows them only once all are there. It removes nothing but an earlier render. */
export class OutputFolder {
  private readonly unfinished: string;
  /** The highest folder that did not exist before. */
  private made?: string;

  constructor(private readonly folder: string) {
    this.unfinished = path.join(folder, ".unfinished-render");
  }

  append(name: string, content: string): void {
    this.attempt(() => {
      this.made ??= this.begin();
      const file = path.join(this.unfinished, name);
      mkdirSync(path.dirname(file), { recursive: true });
      // A web server must be able to read the boot files. The rest holds keys.
      appendFileSync(file, content, { mode: SERVED.test(name) ? 0o644 : 0o600 });
    });
  }

  finish(): void {
    this.attempt(() => {
      for (const entry of OUR_ENTRIES) replace(path.join(this.folder, entry), path.join(this.unfinished, entry));
      rmSync(this.unfinished, { recursive: true });
    });
  }

  discard(): void {
    if (this.made !== undefined) rmSync(this.made, { recursive: true, force: true });
  }

  private begin(): string | undefined {
    if (this.folder.trim() === "") throw new Error("its name is empty");
    const present = existsSync(this.folder)
      ? readdirSync(this.folder, { withFileTypes: true })
          .filter(
            (entry) => OUR_ENTRIES.includes(entry.name) && !(entry.isSymbolicLink() && SERVED.test(`${entry.name}/`)),
          )
          .map(({ name }) => name)
      : [];
    const list = path.join(this.folder, "resources.json");
    if (present.length > 0 && !(existsSync(list) && readFileSync(list).includes(typeToken("LokomotiveCluster")))) {
      throw new Error(`it holds ${present.join(", ")}, which is not from an earlier render`);
    }
    rmSync(this.unfinished, { recursive: true, force: true });
    // A recursive mkdir reports a read-only file system as ENOENT.
    let parent = path.resolve(this.folder);
    while (!existsSync(parent)) parent = path.dirname(parent);
    accessSync(parent, constants.W_OK);
    return mkdirSync(this.unfinished, { recursive: true });
  }

  private attempt(work: () => void): void {
    try {
      work();
    } catch (error) {
      throw new BadInput(`--out: cannot write to ${this.folder}: ${(error as Error).message}. Choose another folder.`);
    }
  }
}
