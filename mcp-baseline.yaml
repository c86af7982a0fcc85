# yaml-language-server: $schema=schema/config.json
# This project guards the three reference servers that it installs as dev dependencies.
version: 1
servers:
  everything:
    command: node
    args: [node_modules/@modelcontextprotocol/server-everything/dist/index.js]
    # It would hand the server's environment to the model.
    exclude: [get-env]
  filesystem:
    command: node
    args: [node_modules/@modelcontextprotocol/server-filesystem/dist/index.js, .]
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
    command: node
    args: [node_modules/@modelcontextprotocol/server-memory/dist/index.js]
