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
    description: Whether to read and write comments on the pull request.
    default: "true"
  python-version:
    description: The Python that bug-hunter runs in. The job's own stays as it is.
    default: "3.13"

outputs:
  out-dir:
    description: The folder with verdict.json and the report.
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
        "$PYTHON" -I -m venv "$home/venv"
        bin="$home/venv/bin"
        [ -d "$bin" ] || bin="$home/venv/Scripts"
        "$bin/python" -I -m pip install --quiet --disable-pip-version-check "$GITHUB_ACTION_PATH"
        state=$("$bin/python" -I -c 'import pathlib, bug_hunter.core.state as s; print(s.state_path(pathlib.Path.cwd()))')
        rm -f "$home/review/verdict.json"
        printf 'command=%s\nout=%s\nstate=%s\n' "$bin/bug-hunter" "$home/review" "$state" >> "$GITHUB_OUTPUT"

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
      if: ${{ inputs.publish == 'true' }}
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
      run: |
        read -ra more <<< "${ARGS//$'\n'/ }"
        "$COMMAND" review --ci-mode ${SEVERITY:+--fail-on-severity "$SEVERITY"} "${more[@]}" --repo . --out-dir "$OUT"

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
