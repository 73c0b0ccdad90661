source "$(dirname "$0")/../programs.bash"
# The tests start databases of their own, and make their own certificates.
debian postgresql openssl
