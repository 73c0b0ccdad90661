source "$(dirname "$0")/../programs.bash"
# Debian's Go libraries, so that the Go module builds without a module proxy. With the 1.3 series
# of golang/protobuf, which apt would otherwise choose, generated code panics.
debian golang-go golang-github-golang-protobuf-1-5-dev golang-google-grpc-dev \
    golang-google-protobuf-dev protoc-gen-go protoc-gen-go-grpc
conda_forge grpcurl grpcurl
# What buf.gen.other.yaml names.
debian protobuf-compiler protobuf-compiler-grpc-java-plugin
# The TypeScript tests make their own certificates.
debian openssl
npm ci --silent --prefix clients/typescript
# Once, here: a test that built it would empty dist/ under the others.
npm run --silent --prefix clients/typescript build
