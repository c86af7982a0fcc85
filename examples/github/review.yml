# Verifies the lock in each pull request, and shows what merging it would approve. It starts no server.
# Pin every `uses:` to a commit hash before you rely on this.
name: MCP review

# No `paths:` filter: a required check that is skipped would block every other pull request.
on:
  pull_request:
  merge_group:

permissions: {}

concurrency:
  group: mcp-baseline-review-${{ github.ref }}
  cancel-in-progress: true

jobs:
  review:
    name: Review
    runs-on: ubuntu-latest
    timeout-minutes: 10
    permissions:
      contents: read
      pull-requests: write # for one comment; a fork's token cannot write, and gets the job summary alone
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - uses: OWNER/mcp-baseline@REF
        with:
          command: review
          strict: true
