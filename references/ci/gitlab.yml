# Copy this file into your project, `include` it, and set these CI/CD variables:
#   BUG_HUNTER_SOURCE  what pip installs, such as git+https://YOUR-HOST/YOUR-GROUP/bug-hunter.git
#   GITLAB_TOKEN       a Developer's token with the scope `api`; masked, not protected
#   BUG_HUNTER_ARGS    optional: more arguments for `bug-hunter review`, split at spaces
# references/CI.md says where to get a token, and how to add a model and proofs.
.bug-hunter:
  image: python:3.13
  # Every project has this stage, and GitLab makes no pipeline of it alone. Such a pipeline
  # would let a merge request pass without its tests.
  stage: .post
  variables:
    GIT_DEPTH: "0"
  cache:
    key: $CI_JOB_NAME_SLUG
    paths: [.bug-hunter/]
    when: always
  before_script:
    - |
      if [ -n "$(git ls-files .bug-hunter .bug-hunter-findings.json)" ]; then
        rm -rf .bug-hunter  # or it would reach other merge requests through the cache
        echo "Remove .bug-hunter and .bug-hunter-findings.json from the repository: they are the reviewer's." >&2
        exit 2
      fi
      out=.bug-hunter/review status=0
      rm -f "$out/verdict.json" "$out/code-quality.json"
      venv=$(mktemp -d)
      python -I -m venv "$venv"
      "$venv/bin/python" -I -m pip install --quiet --disable-pip-version-check "${BUG_HUNTER_SOURCE:?}"
      PATH="$PATH:$venv/bin"
      read -ra more <<< "${BUG_HUNTER_ARGS:-}"
      # A branch pipeline knows only its last push, so ask what the whole branch is meant for.
      if [ -z "${CI_MERGE_REQUEST_IID:-}${BUG_HUNTER_IS_TARGET:-}" ]; then
        target=$(GITLAB_TOKEN="${GITLAB_TOKEN:-${GITLAB_READ_TOKEN:-}}" bug-hunter publish --print-target)
        more=(--base "origin/${target:-$CI_DEFAULT_BRANCH}" "${more[@]}")
      fi

# This job runs the change's code, so it has no token that writes.
bug-hunter-prove:
  extends: .bug-hunter
  needs: []
  environment: {name: bug-hunter-prove, action: access}
  rules:
    - if: $BUG_HUNTER_MODEL == null || $BUG_HUNTER_MODEL == "" || $CI_MERGE_REQUEST_EVENT_TYPE == "merge_train"
      when: never
    - if: $CI_MERGE_REQUEST_SOURCE_PROJECT_ID == $CI_PROJECT_ID
    - if: $CI_COMMIT_BRANCH && $CI_COMMIT_BRANCH != $CI_DEFAULT_BRANCH && $CI_OPEN_MERGE_REQUESTS
  script:
    - |
      if [ -n "${GITLAB_TOKEN:-}" ]; then
        echo "Limit GITLAB_TOKEN to the environment bug-hunter: this job runs the change's code." >&2
        exit 2
      fi
      GITLAB_TOKEN="${GITLAB_READ_TOKEN:?}" bug-hunter publish --read-answers --repo . --out-dir "$out"
      unset GITLAB_READ_TOKEN
      command -v bwrap || { apt-get update -q && apt-get install -qy bubblewrap; }
      eval "${BUG_HUNTER_SETUP:-}"
      if [ -n "$(git status --porcelain)" ]; then
        echo "The checkout has changes that the next job lacks, so it could not use the proofs. See git status." >&2
        exit 2
      fi
      bug-hunter review --ci-mode --reviewer "$BUG_HUNTER_MODEL" --prove "${more[@]}" --repo . --out-dir "$out" || status=$?
      # The findings carry a failed gate (3) or an incomplete review (4) to the next job.
      [[ $status == [034] ]] || exit "$status"
      cp "$out/raw_findings.json" .bug-hunter-findings.json
  after_script:
    - touch .bug-hunter-findings.json  # if this job failed, the empty file tells the next one
  artifacts:
    when: always
    paths: [.bug-hunter-findings.json]

# This job is the gate. It writes, so it runs none of the change's code.
bug-hunter:
  extends: .bug-hunter
  needs: [{job: bug-hunter-prove, optional: true}]
  when: always
  environment: {name: bug-hunter, action: access}
  resource_group: bug-hunter-$CI_COMMIT_REF_SLUG
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
    - if: $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH || ($CI_COMMIT_BRANCH && $CI_COMMIT_REF_PROTECTED == "true" && $CI_OPEN_MERGE_REQUESTS == null)
      variables: {BUG_HUNTER_IS_TARGET: "true"}
      allow_failure: true
    - if: $CI_COMMIT_BRANCH
  script:
    - |
      if [ -f .bug-hunter-findings.json ]; then
        mv .bug-hunter-findings.json "$venv/findings.json"
        more+=(--raw-findings "$venv/findings.json")
      fi
      bug-hunter publish --read-answers --repo . --out-dir "$out" || status=$?
      env -u GITLAB_TOKEN bug-hunter review --ci-mode "${more[@]}" --repo . --out-dir "$out" || status=$?
      if [ -n "${BUG_HUNTER_IS_TARGET:-}" ]; then
        # Code Quality needs the target's report, and would call any finding in it fixed.
        mkdir -p "$out"
        echo '[]' > "$out/code-quality.json"
      elif [ -f "$out/verdict.json" ]; then
        bug-hunter stage render_report "$out/verdict.json" --format gitlab -o "$out/code-quality.json"
        bug-hunter publish --repo . --out-dir "$out"
      else
        bug-hunter publish --failed --repo . --out-dir "$out"
      fi
      exit "$status"
  artifacts:
    when: always
    paths: [.bug-hunter/review/bug_hunter_report.md, .bug-hunter/review/verdict.json]
    reports:
      codequality: .bug-hunter/review/code-quality.json
