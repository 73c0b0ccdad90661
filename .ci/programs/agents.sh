source "$(dirname "$0")/../programs.bash"
# opencode wants ripgrep, and the tests bring up loopback in a network namespace.
debian ripgrep iproute2
install() {
    npm install --prefix .tools/agents --no-audit --no-fund --no-update-notifier --save-exact \
        --loglevel=error "$@"
}
install opencode-ai@1.19.5 @earendil-works/pi-coding-agent@1.10.0 @qwen-code/qwen-code@0.24.4
install --ignore-scripts @agentclientprotocol/claude-agent-acp@0.101.0 \
    @agentclientprotocol/codex-acp@2.13.0 @google/gemini-cli@0.72.0
for program in opencode pi qwen claude-agent-acp codex-acp gemini; do
    ln -sf "$PWD/.tools/agents/node_modules/.bin/$program" .tools/bin/
done

# Apart from .venv, where their pytest plugins would load into every test run.
.venv/bin/python -m venv .tools/frameworks
.tools/frameworks/bin/python -m pip install --quiet --disable-pip-version-check \
    -e . -r clients/python/examples/frameworks/requirements.txt \
    -r clients/python/examples/chat/requirements.txt
