source "$(dirname "$0")/../programs.bash"
debian chromium fonts-dejavu-core
npm ci --silent --prefix clients/console
