// One config for each client, as people write them. Each names the same local server, and most a remote one.
export const LOCAL = { command: "npx", args: ["-y", "files@1.2.3", "."], env: { PORT: "8080", KEY: "${KEY}" } };
export const REMOTE = { url: "https://mcp.example.com/mcp", headers: { Authorization: "Bearer ${TRACKER}" } };

export const SAMPLES = {
  ".mcp.json": `{
  "mcpServers": {
    "_comment": "shared with the team",
    "files": {
      "command": "cmd",
      "args": ["/c", "npx", "-y", "files@1.2.3", "."],
      "env": { "PORT": 8080, "KEY": "\${KEY}" },
      "timeout": 5000
    },
    "tracker": {
      "type": "streamable-http",
      "url": "https://mcp.example.com/mcp",
      "headers": { "Authorization": "Bearer \${TRACKER}" }
    }
  }
}
`,
  ".cursor/mcp.json": `{"mcpServers":{"fs":{"command":"npx -y files@1.2.3 \${workspaceFolder}","env":{"PORT":"8080","KEY":"\${env:KEY}"}},"tracker":{"url":"https://mcp.example.com/mcp","headers":{"Authorization":"Bearer \${env:TRACKER}"}}}}`,
  ".vscode/mcp.json": `\ufeff// note 1
{
\t"inputs": [{ "type": "promptString", "id": "tracker", "password": true }],
\t"servers": {
\t\t"files": {
\t\t\t// note 2
\t\t\t"command": "npx.cmd", // note 3
\t\t\t"args": [
\t\t\t\t"-y", // note 4
\t\t\t\t"files@1.2.3",
\t\t\t\t"\${workspaceFolder}",
\t\t\t],
\t\t\t"env": {
\t\t\t\t"PORT": "8080", /* note 5 */
\t\t\t\t"KEY": "\${env:KEY}",
\t\t\t},
\t\t},
\t\t"tracker": {
\t\t\t"type": "http",
\t\t\t"url": "https://mcp.example.com/mcp", // note 6
\t\t\t"headers": { "Authorization": "Bearer \${input:tracker}" } // note 7
\t\t},
\t},
}
`.replaceAll("\n", "\r\n"),
  ".codex/config.toml": `# note 1
model = "some # model"
notes = """
[mcp_servers.decoy]
"""

[mcp_servers.files]
  command = "npx" # note 2
  args = [
    "-y", # note 3
    "files@1.2.3", ".",
  ]
  env_vars = ["KEY"]
  startup_timeout_sec = 20

[mcp_servers.files.env]
# note 4
PORT = "8080"

[mcp_servers."tracker"]
url = 'https://mcp.example.com/mcp'
bearer_token_env_var = "TRACKER" # note 5`,
  ".gemini/settings.json": `{
    "theme": "dark",
    "mcpServers": {
        "files": { "command": "npx", "args": ["-y", "files@1.2.3", "."], "env": { "PORT": "8080", "KEY": "$KEY" }, "trust": false },
        "tracker": { "httpUrl": "https://mcp.example.com/mcp", "headers": { "Authorization": "Bearer $TRACKER" } }
    }
}`,
  ".devin/mcp_config.json": JSON.stringify({
    mcpServers: {
      files: { ...LOCAL, env: { PORT: "8080", KEY: "${env:KEY}" }, disabled: false },
      tracker: { serverUrl: REMOTE.url, headers: { Authorization: "Bearer ${env:TRACKER}" } },
    },
  }),
  ".zed/settings.json": JSON.stringify(
    { context_servers: { files: { command: { path: "npx", args: LOCAL.args, env: LOCAL.env }, settings: {} } } },
    null,
    2,
  ),
  "opencode.jsonc": JSON.stringify(
    {
      mcp: {
        files: { type: "local", command: ["npx", ...LOCAL.args], environment: { PORT: "8080", KEY: "{env:KEY}" } },
        tracker: { type: "remote", url: REMOTE.url, headers: { Authorization: "Bearer {env:TRACKER}" }, enabled: true },
      },
    },
    null,
    2,
  ),
  ".github/mcp.json": JSON.stringify({
    files: { type: "local", ...LOCAL, tools: ["*"] },
    tracker: { type: "http", ...REMOTE },
  }),
  "claude_desktop_config.json": JSON.stringify({ mcpServers: { files: LOCAL } }),
};
