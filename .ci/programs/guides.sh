source "$(dirname "$0")/../programs.bash"

# What the guides use.
debian curl jq openssl
