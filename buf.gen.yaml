# The TypeScript and Go stubs that are committed. Run it through clients/generate.sh.
# For another language, start from buf.gen.other.yaml.
version: v2
inputs:
  - directory: .
    paths: [protos/turnwire_api/v1]
managed:
  enabled: true
  # Options for other languages would only end up in these stubs' descriptors.
  disable:
    - file_option: java_package
    - file_option: java_multiple_files
    - file_option: java_outer_classname
    - file_option: csharp_namespace
    - file_option: objc_class_prefix
    - file_option: php_namespace
    - file_option: php_metadata_namespace
    - file_option: ruby_package
  override:
    - file_option: go_package
      value: turnwire/turnwirev1
plugins:
  - local: clients/typescript/node_modules/.bin/protoc-gen-es
    out: clients/typescript/src/gen
    opt: [target=ts, import_extension=js]
  - local: protoc-gen-go
    out: clients/go
    opt: module=turnwire
  - local: protoc-gen-go-grpc
    out: clients/go
    opt: module=turnwire
