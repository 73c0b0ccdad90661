source "$(dirname "$0")/../programs.bash"
debian strace mount
