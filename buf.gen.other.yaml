# Stubs for any other language:
#
#     buf generate --template buf.gen.other.yaml --output FOLDER
#
# As it stands it writes Java. Replace the two plugins with those of your language: one for
# messages and one for gRPC. docs/languages.md lists them.
version: v2
inputs:
  - directory: .
    paths: [protos/turnwire_api/v1]
# The protos carry no language options. This derives each language's package from `turnwire.v1`.
managed:
  enabled: true
  override:
    - file_option: java_package
      value: turnwire.v1
plugins:
  - protoc_builtin: java
    out: .
  - local: grpc_java_plugin
    out: .
