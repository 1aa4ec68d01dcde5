#!/usr/bin/env bash
# Install the outside programs that `make test-clients` drives: install_clients.sh PYTHON FOLDER
# Chromium, bubblewrap, socat and iproute2 come from the system; see .ci/run.
set -euo pipefail
python=$1 clients=$2
[ "$clients/.installed" -nt "$0" ] && exit
mkdir -p "$clients/bin"

npm install --silent --save-exact --prefix "$clients" \
    @openai/codex@0.177.4 eslint@9.39.1 typescript@5.9.3 typescript-eslint@8.48.0 \
    chrome-devtools-mcp@1.17.0 jest@30.5.2 vitest@3.2.7 mocha@11.8.0 jasmine@5.13.0 \
    pyright@1.1.414

# The SDK's wheel holds the Claude Code program.
"$python" -m pip install --quiet --disable-pip-version-check --upgrade --no-deps \
    --target "$clients/claude" claude-agent-sdk==0.2.205
ln -sf ../claude/claude_agent_sdk/_bundled/claude "$clients/bin/claude"

if ! { command -v actionlint && command -v shellcheck; } >/dev/null; then
    micromamba create --yes --quiet --prefix "$PWD/$clients/lint" --channel conda-forge \
        actionlint shellcheck
    ln -sf ../lint/bin/{actionlint,shellcheck} "$clients/bin/"
fi

if ! command -v go >/dev/null; then
    micromamba create --yes --quiet --prefix "$PWD/$clients/go" --channel conda-forge go-nocgo
    ln -sf ../go/bin/go "$clients/bin/"
fi

"$python" -m pip install --quiet --disable-pip-version-check --upgrade --target "$clients/uv" uv
ln -sf ../uv/bin/uv "$clients/bin/"

"$python" -m venv "$clients/tox"
"$clients/tox/bin/pip" install --quiet --disable-pip-version-check tox
ln -sf ../tox/bin/tox "$clients/bin/"

touch "$clients/.installed"
