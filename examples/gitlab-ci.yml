# GitLab CI, for a project that has mcp-baseline among its npm dependencies. Add a pipeline schedule to start the probe.
stages: [check, propose]

default:
  image: node:22
  before_script:
    - npm ci --ignore-scripts

mcp-review:
  stage: check
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
  variables:
    GIT_DEPTH: "0"
  script:
    - npx --no -- mcp-baseline diff "$CI_MERGE_REQUEST_DIFF_BASE_SHA" HEAD
    - npx --no -- mcp-baseline verify --strict

mcp-probe:
  stage: check
  rules:
    - if: $CI_PIPELINE_SOURCE == "schedule" || $CI_PIPELINE_SOURCE == "web"
  script:
    - npx --no -- mcp-baseline check --save mcp-snapshot.json --format junit > mcp-junit.xml
  artifacts:
    when: always
    paths: [mcp-snapshot.json]
    reports:
      junit: mcp-junit.xml

# MCP_PUSH_TOKEN is a project access token with write_repository. Scope the variable to the environment mcp-propose,
# so that the job that starts servers never gets it.
mcp-propose:
  stage: propose
  rules:
    - if: $CI_PIPELINE_SOURCE == "schedule" || $CI_PIPELINE_SOURCE == "web"
      when: on_failure
  environment:
    name: mcp-propose
    action: access
  resource_group: mcp-propose
  script:
    # The runner rewrites the plain address to one with the job's token, which cannot push. A user name escapes that rule.
    - git remote set-url origin "${CI_PROJECT_URL%%://*}://mcp-baseline@${CI_PROJECT_URL#*://}.git"
    # The empty value drops the runner's own helpers.
    - git config --replace-all credential.helper ''
    - git config --add credential.helper '!f() { echo "password=$MCP_PUSH_TOKEN"; }; f'
    # This makes GitLab open a merge request for each branch that is pushed.
    - git config push.pushOption merge_request.create
    - npx --no -- mcp-baseline propose --from mcp-snapshot.json --no-pr --base "$CI_COMMIT_BRANCH"
