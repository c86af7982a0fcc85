# As check.yml, for many servers: four jobs each probe a share of them, and one job proposes what they found.
# Pin every `uses:` to a commit hash before you rely on this.
name: MCP check

on:
  schedule:
    - cron: "17 */6 * * *"
  workflow_dispatch:

permissions: {}

concurrency:
  group: mcp-baseline-check

jobs:
  # A server's process can read the runner's files, so the jobs that start servers hold no write token.
  probe:
    name: Probe
    runs-on: ubuntu-latest
    timeout-minutes: 20
    permissions:
      contents: read
    strategy:
      fail-fast: false
      matrix:
        shard: [1, 2, 3, 4]
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      # Install what your servers need here, and give the next step their secrets under `env:`.
      - id: check
        uses: OWNER/mcp-baseline@REF
        with:
          command: check
          shard: ${{ matrix.shard }}/${{ strategy.job-total }}
      - if: ${{ !cancelled() && steps.check.outputs.snapshot != '' }}
        uses: actions/upload-artifact@v7
        with:
          name: mcp-snapshot-${{ matrix.shard }}
          path: ${{ steps.check.outputs.snapshot }}

  # The jobs of a matrix overwrite each other's outputs, so this one always runs. Without drift it opens nothing.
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
      # Outside the checkout, because the artifacts come from jobs that ran servers.
      - uses: actions/download-artifact@v8
        with:
          pattern: mcp-snapshot-*
          path: ${{ runner.temp }}/snapshots
      - uses: OWNER/mcp-baseline@REF
        with:
          command: propose
          snapshot: ${{ runner.temp }}/snapshots
