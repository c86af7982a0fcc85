// Runs docs/rollout.md: each file that it shows is written, and each of its commands is run.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { chmodSync, mkdirSync, readFileSync } from "node:fs";
import { delimiter, join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { connect } from "../support/company.js";
import { refusedAs } from "../support/guarded.js";
import { CLI, referenceServer, ROOT, Workspace } from "../support/workspace.js";

const BLOCKS = [...readFileSync(join(ROOT, "docs/rollout.md"), "utf8").matchAll(/^```(\w+)\n([^]*?)^```$/gm)];

test.skipIf(process.platform === "win32")(
  "the page takes a company from nothing to a quarantine for everyone",
  async () => {
    const machine = new Workspace({
      "bin/mcp-baseline": `#!/bin/sh\nexec "${process.execPath}" "${CLI}" "$@"\n`,
      // The reference server is installed already.
      "bin/npx": `#!/bin/sh\nexec "${process.execPath}" "${referenceServer("filesystem")}" "$3"\n`,
      ".home/.cursor/mcp.json": {
        mcpServers: { files: { command: "npx", args: ["-y", "@modelcontextprotocol/server-filesystem", "."] } },
      },
    });
    for (const name of ["mcp-baseline", "npx"]) chmodSync(machine.path("bin", name), 0o755);
    machine.env.PATH = machine.path("bin") + delimiter + machine.env.PATH;
    machine.git("config", "--global", `url.${machine.path("forge")}/.insteadOf`, "https://git.example.com/");
    for (const name of ["platform/mcp-catalog", "shop/app"]) {
      mkdirSync(machine.path("forge", `${name}.git`), { recursive: true });
      machine.git("init", "--quiet", "--bare", "--initial-branch=main", `forge/${name}.git`);
    }
    const script = BLOCKS.map(([, language, text]) =>
      language === "sh"
        ? text.replace(
            /^mcp-baseline serve .*/m,
            (line) =>
              `${line} --port 0 2>gateway.log & until grep -q /mcp gateway.log; do kill -0 $!; sleep 0.1; done; kill $!`,
          )
        : `cat > ${language === "yaml" ? "mcp-baseline.yaml" : ".mcp.json"} <<'END'\n${text}END`,
    );
    const shell = spawn("bash", ["-ec", script.join("\n")], { cwd: machine.dir, env: machine.env });
    onTestFinished(() => shell.kill());
    let output = "";
    for (const stream of [shell.stdout, shell.stderr]) stream.on("data", (text) => (output += text));
    expect([(await once(shell, "close"))[0], output]).toEqual([0, expect.any(String)]);

    expect(output).not.toContain("left alone");
    expect(machine.json("app/.mcp.json").mcpServers.files.args).toContain("origin/main");
    const { args } = machine.json(".home/.cursor/mcp.json").mcpServers.files;
    expect(machine.json("managed-settings.json").allowedMcpServers).toEqual([
      { serverCommand: ["mcp-baseline", ...args] },
    ]);
    for (const flags of [args.slice(2), ["--lock", "app/mcp-lock.json", "--ref", "origin/main"]])
      expect(await (await connect(machine, "files", flags)).call("list_allowed_directories")).toMatchObject(
        refusedAs("quarantined"),
      );
  },
  120_000,
);
