version: v2
modules:
  - path: protos
lint:
  use: [STANDARD]
  except:
    # Python takes its import path from the folder, and `turnwire` is the client's package.
    - PACKAGE_DIRECTORY_MATCH
  ignore_only:
    PACKAGE_VERSION_SUFFIX: [protos/turnwire_api/internal]
breaking:
  use: [FILE]
  ignore:
    # These never leave one process, and are never stored.
    - protos/turnwire_api/internal/signals.proto
