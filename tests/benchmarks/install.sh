source "$(dirname "$0")/../../.ci/programs.bash"
pip_install=(-m pip install --quiet --disable-pip-version-check)

.venv/bin/python "${pip_install[@]}" -r requirements/bench.txt

conda_forge redis-server=8.8.0 redis-server

debian chromium fonts-dejavu-core nats-server
ln -sf /usr/sbin/nats-server .tools/bin/

# AutoGen pins older releases of gRPC and protobuf than Turnwire's.
.venv/bin/python -m venv .tools/autogen
.tools/autogen/bin/python "${pip_install[@]}" -r requirements/bench-autogen.txt

# The package's only install script reports the installation to its makers.
conda_forge nodejs=24 node npm npx
npm install --prefix .tools/restate --ignore-scripts --no-audit --no-fund --no-update-notifier \
    --save-exact --loglevel=error @restatedev/restate-server@1.8.1
ln -sf "$PWD"/.tools/restate/node_modules/@restatedev/restate-server-*/bin/restate-server .tools/bin/

npm install --prefix .tools/rivet --ignore-scripts --no-audit --no-fund --no-update-notifier \
    --save-exact --loglevel=error rivetkit@3.0.0
ln -sf "$PWD"/.tools/rivet/node_modules/@rivetkit/engine-cli-*/rivet-engine .tools/bin/

bash .ci/programs/languages.sh
