# Looks for newer code of each pinned MCP server, and opens a pull request for each upgrade.
name: MCP upgrades

on:
  schedule:
    - cron: "43 5 * * 1"
  workflow_dispatch:

permissions: {}

concurrency:
  group: mcp-baseline-upgrades

jobs:
  # This job runs code that nobody has reviewed. Give it no secret and no write token.
  probe:
    name: Probe
    runs-on: ubuntu-latest
    timeout-minutes: 30
    permissions:
      contents: read
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - id: check
        uses: OWNER/mcp-baseline@REF
        with:
          command: check
          upgrades: true
      - if: ${{ !cancelled() && steps.check.outputs.snapshot != '' }}
        uses: actions/upload-artifact@v7
        with:
          name: mcp-snapshot
          path: ${{ steps.check.outputs.snapshot }}

  # Also runs without an upgrade, to close the pull request of one that was withdrawn.
  propose:
    name: Propose
    needs: probe
    if: ${{ !cancelled() }}
    runs-on: ubuntu-latest
    timeout-minutes: 20
    permissions:
      contents: write # to push a branch for each upgrade
      pull-requests: write # to open its pull request
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      # Outside the checkout, because the artifact comes from a job that ran servers.
      - uses: actions/download-artifact@v8
        with:
          name: mcp-snapshot
          path: ${{ runner.temp }}/snapshots
      - uses: OWNER/mcp-baseline@REF
        with:
          command: propose
          snapshot: ${{ runner.temp }}/snapshots
