# Sourced by each script in programs/. Everything but Debian's packages goes under .tools/.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."
mkdir -p .tools/bin
export PATH="$PWD/.tools/bin:$PATH"

debian() {
    dpkg -s "$@" >/dev/null 2>&1 && return
    apt-get -o DPkg::Lock::Timeout=600 update -qq
    DEBIAN_FRONTEND=noninteractive apt-get -o DPkg::Lock::Timeout=600 install -y -qq \
        --no-install-recommends "$@"
}

# conda_forge NAME=VERSION PROGRAM...: installs the package and links its programs.
conda_forge() {
    local package=$1 prefix=$PWD/.tools/${1%%=*}
    shift
    [ -x "$prefix/bin/$1" ] || micromamba create -q -y -p "$prefix" -c conda-forge "$package"
    for program in "$@"; do ln -sf "$prefix/bin/$program" .tools/bin/; done
}
