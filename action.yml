name: bug-hunter
description: Review a pull request, say each finding once on its line, and learn from the answers.
branding: {icon: search, color: red}

inputs:
  token:
    description: A token with `pull-requests:write`. The review itself never sees it.
    default: ${{ github.token }}
  fail-on-severity:
    description: The mildest finding that fails the job (critical, major or minor). Default, the config's or critical.
    default: ""
  args:
    description: More arguments for `bug-hunter review`, split at spaces, such as `--reviewer anthropic`.
    default: ""
  publish:
    description: Whether to read and write comments on the pull request. With `read`, the job reads the answers and leaves the comments, the annotations and the gate to a later job.
    default: "true"
  findings:
    description: The raw_findings.json of an earlier job, which then stands in for the reviewers.
    default: ""
  python-version:
    description: The Python that bug-hunter runs in. The job's own stays as it is.
    default: "3.13"

outputs:
  out-dir:
    description: The folder with verdict.json, raw_findings.json and the report.
    value: ${{ steps.install.outputs.out }}

# Values reach the shell through the environment only, so that they stay text.
runs:
  using: composite
  steps:
    - id: python
      uses: actions/setup-python@v6
      with:
        python-version: ${{ inputs.python-version }}
        update-environment: false

    - id: install
      name: Install bug-hunter
      shell: bash
      env:
        PYTHON: ${{ steps.python.outputs.python-path }}
      # -I keeps Python from importing modules of the repository under review.
      run: |
        home="$RUNNER_TEMP/bug-hunter"
        mkdir -p "$home"
        # These settings hold for our commands only, so the job's own Python stays as it is.
        {
          # This Python finds its library only where hosted runners keep it, not in a container.
          lib="${PYTHON%/bin/*}/lib"
          if [ "$RUNNER_OS" = Linux ] && [[ $(ldd "$PYTHON" 2>&1) != *"$lib/libpython"* ]]; then
            printf 'export LD_LIBRARY_PATH=%q\n' "$lib${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}"
          fi
          # In a container, the checkout belongs to another user.
          n=${GIT_CONFIG_COUNT:-0}
          printf 'export %q\n' "GIT_CONFIG_COUNT=$((n + 1))" "GIT_CONFIG_KEY_$n=safe.directory" "GIT_CONFIG_VALUE_$n=$PWD"
        } > "$home/settings"
        # shellcheck source=/dev/null
        . "$home/settings"
        "$PYTHON" -I -m venv "$home/venv"
        bin="$home/venv/bin"
        [ -d "$bin" ] || bin="$home/venv/Scripts"
        "$bin/python" -I -m pip install --quiet --disable-pip-version-check "$GITHUB_ACTION_PATH"
        printf '#!/usr/bin/env bash\n. %q\nexec %q "$@"\n' "$home/settings" "$bin/bug-hunter" > "$home/run"
        chmod +x "$home/run"
        state=$("$bin/python" -I -c 'import pathlib, bug_hunter.core.state as s; print(s.state_path(pathlib.Path.cwd()))')
        rm -f "$home/review/verdict.json"
        printf 'command=%s\nout=%s\nstate=%s\n' "$home/run" "$home/review" "$state" >> "$GITHUB_OUTPUT"

    - name: Restore the memory and the weights
      uses: actions/cache/restore@v5
      with:
        path: |
          ${{ steps.install.outputs.state }}
          ${{ steps.install.outputs.out }}/review_history.json
          ${{ steps.install.outputs.out }}/weight_suggestion.json
        key: bug-hunter-${{ github.job }}-${{ github.run_id }}-${{ github.run_attempt }}
        restore-keys: bug-hunter-${{ github.job }}-

    - name: Read the answers
      if: ${{ inputs.publish == 'true' || inputs.publish == 'read' }}
      shell: bash
      env:
        GITHUB_TOKEN: ${{ inputs.token }}
        COMMAND: ${{ steps.install.outputs.command }}
        OUT: ${{ steps.install.outputs.out }}
      run: |
        "$COMMAND" publish --read-answers --repo . --out-dir "$OUT"

    - name: Review
      if: ${{ !cancelled() && steps.install.outcome == 'success' }}
      shell: bash
      env:
        COMMAND: ${{ steps.install.outputs.command }}
        OUT: ${{ steps.install.outputs.out }}
        SEVERITY: ${{ inputs.fail-on-severity }}
        ARGS: ${{ inputs.args }}
        FINDINGS: ${{ inputs.findings }}
        PUBLISH: ${{ inputs.publish }}
      run: |
        read -ra more <<< "${ARGS//$'\n'/ }"
        review() {
          "$COMMAND" review --ci-mode ${SEVERITY:+--fail-on-severity "$SEVERITY"} ${FINDINGS:+--raw-findings "$FINDINGS"} "${more[@]}" --repo . --out-dir "$OUT"
        }
        if [ "$PUBLISH" != read ]; then
          review
          exit
        fi
        if [ -n "$(git -c safe.directory="$PWD" status --porcelain)" ]; then
          echo "The checkout has changes that the later job lacks, so it could not use the proofs. See git status." >&2
          exit 2
        fi
        # The findings carry a failed gate (3) or an incomplete review (4) to the later job.
        GITHUB_ACTIONS="" review || { status=$?; [[ $status == [34] ]] || exit "$status"; }

    - name: Publish
      if: ${{ !cancelled() && steps.install.outcome == 'success' && inputs.publish == 'true' }}
      shell: bash
      env:
        GITHUB_TOKEN: ${{ inputs.token }}
        COMMAND: ${{ steps.install.outputs.command }}
        OUT: ${{ steps.install.outputs.out }}
      run: |
        if [ -f "$OUT/verdict.json" ]; then
          "$COMMAND" publish --repo . --out-dir "$OUT"
        else
          "$COMMAND" publish --failed --repo . --out-dir "$OUT"
        fi

    - name: Save the memory and the weights
      if: ${{ !cancelled() && steps.install.outcome == 'success' }}
      uses: actions/cache/save@v5
      with:
        path: |
          ${{ steps.install.outputs.state }}
          ${{ steps.install.outputs.out }}/review_history.json
          ${{ steps.install.outputs.out }}/weight_suggestion.json
        key: bug-hunter-${{ github.job }}-${{ github.run_id }}-${{ github.run_attempt }}
