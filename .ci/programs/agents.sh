source "$(dirname "$0")/../programs.bash"
# opencode wants ripgrep, and the tests bring up loopback in a network namespace.
debian ripgrep iproute2
npm install --prefix .tools/agents --no-audit --no-fund --no-update-notifier --save-exact \
    --loglevel=error \
    opencode-ai@1.19.5 @earendil-works/pi-coding-agent@1.10.0 @qwen-code/qwen-code@0.24.4
for program in opencode pi qwen; do
    ln -sf "$PWD/.tools/agents/node_modules/.bin/$program" .tools/bin/
done

# Apart from .venv, where their pytest plugins would load into every test run.
.venv/bin/python -m venv .tools/frameworks
.tools/frameworks/bin/python -m pip install --quiet --disable-pip-version-check \
    -e . -r clients/python/examples/frameworks/requirements.txt
