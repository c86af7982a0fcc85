import { mkdirSync } from "node:fs";
import { expect, test } from "vitest";
import { connect } from "../support/company.js";
import { refusedAs } from "../support/guarded.js";
import { blocksIn, follow, machineWith } from "../support/guides.js";
import { referenceServer } from "../support/workspace.js";

const UNTIL_IT_LISTENS =
  " --port 0 2>gateway.log & until grep -q /mcp gateway.log; do kill -0 $!; sleep 0.1; done; kill $!";

test.skipIf(process.platform === "win32")(
  "the guide takes a company from nothing to a quarantine for everyone",
  async () => {
    const files = { command: "npx", args: ["-y", "@modelcontextprotocol/server-filesystem", "."] };
    const machine = machineWith(
      // The reference server is installed already.
      { npx: `"${process.execPath}" "${referenceServer("filesystem")}" "$3"` },
      { ".home/.cursor/mcp.json": { mcpServers: { files } } },
    );
    machine.git("config", "--global", `url.${machine.path("forge")}/.insteadOf`, "https://git.example.com/");
    for (const name of ["platform/mcp-catalog", "shop/app"]) {
      mkdirSync(machine.path("forge", `${name}.git`), { recursive: true });
      machine.git("init", "--quiet", "--bare", "--initial-branch=main", `forge/${name}.git`);
    }

    const blocks = blocksIn("company.md").map(({ language, text }) => ({
      language,
      text: text.replace(/^mcp-baseline serve .*/m, (line) => line + UNTIL_IT_LISTENS),
    }));
    const output = await follow(machine, blocks);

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
);
