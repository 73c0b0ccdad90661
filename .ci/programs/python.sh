source "$(dirname "$0")/../programs.bash"
# The newest Python, for .ci/versions. It is linked by its full name, to hide no other Python.
conda_forge python=3.15 python3.15
