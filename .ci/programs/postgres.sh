source "$(dirname "$0")/../programs.bash"
# The tests start databases of their own.
debian postgresql
