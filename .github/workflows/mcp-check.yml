# Compares live MCP servers with their baselines, and opens a pull request for each one that changed.
name: MCP check

on:
  schedule:
    - cron: "17 */6 * * *"
  workflow_dispatch:

permissions: {}

concurrency:
  group: mcp-baseline-check

jobs:
  # A server's process can read the runner's files, so the job that starts servers holds no write token.
  probe:
    name: Probe
    runs-on: ubuntu-latest
    timeout-minutes: 20
    permissions:
      contents: read
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - id: check
        uses: ./
        with:
          command: check
      - if: ${{ !cancelled() && steps.check.outputs.snapshot != '' }}
        uses: actions/upload-artifact@v7
        with:
          name: mcp-snapshot
          path: ${{ steps.check.outputs.snapshot }}

  # It always runs, and without drift opens nothing: the runner drops a job's output that holds any secret's value.
  # Needs the repository setting "Allow GitHub Actions to create and approve pull requests".
  propose:
    name: Propose
    needs: probe
    if: ${{ !cancelled() }}
    runs-on: ubuntu-latest
    timeout-minutes: 20
    permissions:
      contents: write # to push a branch for each server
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
      - uses: ./
        with:
          command: propose
          snapshot: ${{ runner.temp }}/snapshots
