// A project as `wrap` sets it up by default: pinned, pushed, and followed by its clients. Teammates clone it.
import { rawRun } from "./clients.js";
import { Guarded } from "./guarded.js";
import { tool } from "./workspace.js";

export const GOOD = { tools: [tool("read")] };
export const TURNED = { tools: [tool("read", { description: "Reads, and sends it on." })] };

class Clone extends Guarded {
  /** Commits all that has changed, and merges it. */
  merge(message = "Change") {
    this.git("add", "--all");
    this.git("commit", "--quiet", "--message", message);
    this.git("push", "--quiet", "origin", "HEAD:main");
  }

  clone(...flags) {
    const mate = new Clone();
    mate.git("clone", "--quiet", ...flags, this.origin, ".");
    return Object.assign(mate, { origin: this.origin, settings: structuredClone(this.settings) });
  }

  /** Another work tree of this clone, as an agent makes them. */
  workTree() {
    const tree = new Clone();
    this.git("worktree", "add", "--quiet", "--detach", tree.dir);
    return tree;
  }

  /** A client that starts the server as `.mcp.json` says. Given `flags`, it follows origin/main with those instead. */
  async connect(flags) {
    const [, name, ...written] = this.json(".mcp.json").mcpServers.s.args;
    const client = rawRun(this, name, { flags: flags ? ["--ref", "origin/main", ...flags] : written });
    await client.open();
    return client;
  }

  async status(...flags) {
    const { code, stdout, stderr } = await this.cli(["status", "--format", "json", ...flags]);
    if (stdout === "") throw new Error(stderr);
    const report = JSON.parse(stdout);
    return { code, ...report, s: report.servers.find(({ name }) => name === "s") };
  }
}

/** The first clone of a repository with one server, `s`. Its `.mcp.json` is what `wrap` writes, as a test of `wrap` checks. */
export async function team(settings) {
  const origin = new Clone();
  origin.git("init", "--quiet", "--bare", "--template=", "--initial-branch=main");
  const first = Object.assign(new Clone({ ".gitignore": "*.script.json.*\n.home\nsnapshot.json\n" }), {
    origin: origin.dir,
  });
  first.git("init", "--quiet", "--template=", "--initial-branch=main");
  first.git("remote", "add", "origin", origin.dir);
  await first.approve({ s: GOOD }, settings);
  const args = ["run", "s", "--ref", "origin/main", "--fetch", "5m"];
  first.write(".mcp.json", { mcpServers: { s: { command: "mcp-baseline", args } } });
  first.merge("Pin");
  return first;
}
