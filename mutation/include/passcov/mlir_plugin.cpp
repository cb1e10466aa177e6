// passcov/mlir.h as a plugin, for `mlir-opt --load-dialect-plugin=FILE`. passcov builds it, and keeps it in its cache.

#include "mlir/Tools/Plugins/DialectPlugin.h"
#include <passcov/mlir.h>

extern "C" __attribute__((visibility("default"))) mlir::DialectPluginLibraryInfo mlirGetDialectPluginInfo() {
  auto addHandler = [](mlir::DialectRegistry *registry) {
    passcov::watch(*registry);
    // To MLIR, a plugin that does not load is no error. So passcov leaves a file that says so, for this one to remove.
    if (const char *file = std::getenv("PASSCOV_UNLESS_LOADED"))
      ::unlink(file);
  };
  return {MLIR_PLUGIN_API_VERSION, "passcov", "1", addHandler};
}
