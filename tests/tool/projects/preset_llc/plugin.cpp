// A plugin for `opt` with one pass, `-passes=mark-cold`. As most plugins do, it leaves LLVM to know it by its class.
#include "llvm/Passes/PassBuilder.h"
#include "llvm/Plugins/PassPlugin.h"

using namespace llvm;

namespace {
struct MarkCold : PassInfoMixin<MarkCold> {
  PreservedAnalyses run(Function &function, FunctionAnalysisManager &) {
    function.addFnAttr(Attribute::Cold);
    return PreservedAnalyses::none();
  }
};

bool parse(StringRef name, FunctionPassManager &passes, ArrayRef<PassBuilder::PipelineElement>) {
  if (name == "mark-cold") passes.addPass(MarkCold());
  return name == "mark-cold";
}
}  // namespace

extern "C" PassPluginLibraryInfo llvmGetPassPluginInfo() {
  return {LLVM_PLUGIN_API_VERSION, "cold", "1", [](PassBuilder &builder) { builder.registerPipelineParsingCallback(parse); }};
}
