# For Gitea and Forgejo, in a project that has mcp-baseline among its npm dependencies.
# Compares live MCP servers with their baselines, and opens a pull request for each one that changed.
# Pin every `uses:` to a commit hash before you rely on this, and set `runs-on` to a label of your runner.
name: MCP check

on:
  schedule:
    - cron: "17 */6 * * *"
  workflow_dispatch:

jobs:
  # The forge may give every job a token that can push, and a server's process can read it. Protect the default branch.
  probe:
    name: Probe
    runs-on: ubuntu-latest
    timeout-minutes: 20
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - run: npm ci --ignore-scripts
      # Install what your servers need here, and give the next step their secrets under `env:`.
      - id: check
        run: npx --no -- mcp-baseline check --save /tmp/mcp-snapshot.json
      # Later releases of the artifact actions refuse every forge but github.com.
      - if: ${{ always() }}
        uses: actions/upload-artifact@v3
        with:
          name: mcp-snapshot
          path: /tmp/mcp-snapshot.json

  # It runs without drift too, to close a pull request whose definitions were approved another way.
  propose:
    name: Propose
    needs: probe
    if: ${{ always() }}
    runs-on: ubuntu-latest
    timeout-minutes: 20
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - run: npm ci --ignore-scripts
      # Outside the checkout, because the artifact comes from a job that ran servers.
      - uses: actions/download-artifact@v3
        with:
          name: mcp-snapshot
          path: /tmp/mcp-snapshots
      # A pull request that the job's own token opens starts no workflow, so this one is a bot account's.
      - run: npx --no -- mcp-baseline propose --forge gitea --from /tmp/mcp-snapshots/mcp-snapshot.json
        env:
          GITEA_URL: ${{ github.server_url }}
          GITEA_TOKEN: ${{ secrets.MCP_PROPOSE_TOKEN }}
