source "$(dirname "$0")/../programs.bash"
# Installs the released version from git history, for tests/compatibility to run beside today's.
commit=7713d784b396e10a979d591db7cb878f62f852cf
folder=.tools/release

[ "$(cat "$folder/commit" 2>/dev/null)" = "$commit" ] && exit
if ! git cat-file -e "$commit^{commit}"; then
    echo "This clone lacks the released commit $commit: run git fetch --unshallow." >&2
    exit 1
fi
rm -rf "$folder"
mkdir -p "$folder/source"
git archive "$commit" | tar -x -C "$folder/source"

.venv/bin/python -m venv "$folder/venv"
"$folder/venv/bin/python" -m pip install --quiet --disable-pip-version-check \
    --constraint requirements/release.txt "./$folder/source[postgres]"
(cd "$folder/source/clients/typescript" && npm ci --silent && npm run --silent build)
echo "$commit" >"$folder/commit"
