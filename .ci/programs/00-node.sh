source "$(dirname "$0")/../programs.bash"
conda_forge nodejs=24 node npm npx
