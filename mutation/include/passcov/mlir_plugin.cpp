// passcov/mlir.h as a plugin, for `mlir-opt --load-dialect-plugin=FILE`. passcov builds it, and keeps it in its cache.

#include "mlir/Tools/Plugins/DialectPlugin.h"
#include <passcov/mlir.h>

extern "C" __attribute__((visibility("default"))) mlir::DialectPluginLibraryInfo mlirGetDialectPluginInfo() {
  auto addHandler = [](mlir::DialectRegistry *registry) { passcov::watch(*registry); };
  return {MLIR_PLUGIN_API_VERSION, "passcov", "1", addHandler};
}
