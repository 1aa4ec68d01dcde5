# Copy this file into your project, `include` it, and set two CI/CD variables:
#   BUG_HUNTER_SOURCE  what pip installs, such as git+https://YOUR-HOST/YOUR-GROUP/bug-hunter.git
#   GITLAB_TOKEN       a project access token (Developer, scope `api`); masked, not protected
bug-hunter:
  image: python:3.13
  needs: []
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
  resource_group: bug-hunter-$CI_MERGE_REQUEST_IID
  variables:
    GIT_DEPTH: "0"
    BUG_HUNTER_ARGS: ""  # more arguments for `bug-hunter review`, split at spaces
  cache:
    key: bug-hunter
    paths: [.bug-hunter/]
    when: always
  before_script:
    - |
      venv=$(mktemp -d)
      python -I -m venv "$venv"
      "$venv/bin/python" -I -m pip install --quiet --disable-pip-version-check "${BUG_HUNTER_SOURCE:?}"
      PATH="$PATH:$venv/bin"
  script:
    - |
      if [ -n "$(git ls-files .bug-hunter)" ]; then
        rm -rf .bug-hunter  # or it would reach other merge requests through the cache
        echo "Remove .bug-hunter from the repository: it is the reviewer's memory." >&2
        exit 2
      fi
      out=.bug-hunter/review status=0
      rm -f "$out/verdict.json"
      read -ra more <<< "$BUG_HUNTER_ARGS"
      bug-hunter publish --read-answers --repo . --out-dir "$out" || status=$?
      env -u GITLAB_TOKEN bug-hunter review --ci-mode "${more[@]}" --repo . --out-dir "$out" || status=$?
      if [ -f "$out/verdict.json" ]; then
        bug-hunter stage render_report "$out/verdict.json" --format gitlab -o "$out/code-quality.json"
        bug-hunter publish --repo . --out-dir "$out"
      else
        rm -f "$out/code-quality.json"
        bug-hunter publish --failed --repo . --out-dir "$out"
      fi
      exit "$status"
  artifacts:
    when: always
    paths: [.bug-hunter/review/bug_hunter_report.md]
    reports:
      codequality: .bug-hunter/review/code-quality.json
