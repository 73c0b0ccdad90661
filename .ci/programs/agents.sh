source "$(dirname "$0")/../programs.bash"
# opencode wants ripgrep, and the tests bring up loopback in a network namespace.
debian ripgrep iproute2
mkdir -p .tools/agents
cp requirements/agents/{.npmrc,package.json,package-lock.json} .tools/agents/
npm ci --prefix .tools/agents --ignore-scripts --loglevel=error
npm rebuild --prefix .tools/agents --loglevel=error opencode-ai # Its script links its binary.
for program in opencode pi qwen claude-agent-acp codex-acp gemini; do
    ln -sf "$PWD/.tools/agents/node_modules/.bin/$program" .tools/bin/
done

# Apart from .venv, where their pytest plugins would load into every test run.
.venv/bin/python -m venv .tools/frameworks
.tools/frameworks/bin/python -m pip install --quiet --disable-pip-version-check \
    -e . -r clients/python/examples/frameworks/requirements.txt \
    -r clients/python/examples/chat/requirements.txt
