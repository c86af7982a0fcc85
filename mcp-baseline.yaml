# yaml-language-server: $schema=schema/config.json
# This project guards the three reference servers, and pins their code.
version: 1
defaults:
  code: pinned
  minAge: 3d
servers:
  everything:
    command: npx
    args: [-y, "@modelcontextprotocol/server-everything@2026.8.31"]
    # It would hand the server's environment to the model.
    exclude: [get-env]
  filesystem:
    command: npx
    args: [-y, "@modelcontextprotocol/server-filesystem@2026.8.31", .]
    rules:
      - deny: move_file
        reason: Agents do not move files
      - deny: [write_file, edit_file, create_directory]
        unless: { path: { within: [docs] } }
        reason: Agents write only under docs/
    tests:
      - { call: write_file, with: { path: docs/notes.md, content: "" }, expect: allow }
      - { call: write_file, with: { path: docs/../.env, content: "" }, expect: deny }
      - { call: write_file, with: { path: docs/notes.md }, expect: invalid }
  memory:
    command: npx
    args: [-y, "@modelcontextprotocol/server-memory@2026.8.31"]
