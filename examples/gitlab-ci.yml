# GitLab CI, for a project that has mcp-baseline among its npm dependencies. Add a pipeline schedule to start the probe.
# It sets nothing for other jobs, so an existing pipeline that has the stage "test" can include it.
.mcp-baseline:
  stage: test
  image: node:22
  before_script:
    - npm ci --ignore-scripts

mcp-review:
  extends: .mcp-baseline
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
  variables:
    GIT_DEPTH: "0"
  script:
    - npx --no -- mcp-baseline diff --full "$CI_MERGE_REQUEST_DIFF_BASE_SHA" HEAD
    - npx --no -- mcp-baseline verify --strict

mcp-probe:
  extends: .mcp-baseline
  rules:
    - if: $CI_PIPELINE_SOURCE == "schedule" || $CI_PIPELINE_SOURCE == "web"
  script:
    - npx --no -- mcp-baseline check --save mcp-snapshot.json --format junit > mcp-junit.xml
  artifacts:
    when: always
    paths: [mcp-snapshot.json]
    reports:
      junit: mcp-junit.xml

# GITLAB_TOKEN is a project access token with the role Developer and the scope api. Scope the variable to the
# environment mcp-propose, so that the job that starts servers never gets it.
mcp-propose:
  extends: .mcp-baseline
  needs: [mcp-probe]
  rules:
    - if: $CI_PIPELINE_SOURCE == "schedule" || $CI_PIPELINE_SOURCE == "web"
      when: on_failure
  environment:
    name: mcp-propose
    action: access
  resource_group: mcp-propose
  script:
    - npx --no -- mcp-baseline propose --forge gitlab --from mcp-snapshot.json --base "$CI_COMMIT_BRANCH"
