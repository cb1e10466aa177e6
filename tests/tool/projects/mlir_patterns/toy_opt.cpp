// A tool of a team's own, with the header compiled in. Its patterns have every awkward kind of name.

#include "mlir/IR/BuiltinOps.h"
#include "mlir/IR/PatternMatch.h"
#include "mlir/Tools/mlir-opt/MlirOptMain.h"
#include "mlir/Transforms/DialectConversion.h"
#include "mlir/Transforms/GreedyPatternRewriteDriver.h"
#include <passcov/mlir.h>

using namespace mlir;

void addOtherErase(RewritePatternSet &patterns);

namespace {

struct Erase : RewritePattern {
  Erase(MLIRContext *context) : RewritePattern("toy.first", 1, context) {}
  LogicalResult matchAndRewrite(Operation *op, PatternRewriter &rewriter) const override {
    rewriter.eraseOp(op);
    return success();
  }
};

template <int From, int To> struct Renumber : RewritePattern {
  Renumber(MLIRContext *context) : RewritePattern("toy.number", 1, context) {}
  LogicalResult matchAndRewrite(Operation *op, PatternRewriter &rewriter) const override {
    if (op->getAttrOfType<IntegerAttr>("value").getInt() != From)
      return failure();
    rewriter.modifyOpInPlace(op, [&] { op->setAttr("value", rewriter.getI64IntegerAttr(To)); });
    return success();
  }
};

// In a dialect conversion, erasing leaves the IR as it is until the end.
template <bool Matches> struct Lower : ConversionPattern {
  Lower(MLIRContext *context) : ConversionPattern("toy.high", Matches ? 1 : 2, context) {}
  LogicalResult matchAndRewrite(Operation *op, ArrayRef<Value>, ConversionPatternRewriter &rewriter) const override {
    if (Matches)
      rewriter.eraseOp(op);
    return success(Matches);
  }
};

LogicalResult eraseCast(UnrealizedConversionCastOp op, PatternRewriter &rewriter) {
  rewriter.replaceOp(op, op.getInputs().front());
  return success();
}

struct Simplify : PassWrapper<Simplify, OperationPass<>> {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(Simplify)
  StringRef getArgument() const override { return "simplify"; }
  void runOnOperation() override {
    RewritePatternSet patterns(&getContext());
    patterns.add<Erase, Renumber<1, 2>, Renumber<7, 8>>(&getContext());
    patterns.add(eraseCast);
    addOtherErase(patterns);
    (void)applyPatternsGreedily(getOperation(), std::move(patterns));
  }
};

struct Convert : PassWrapper<Convert, OperationPass<>> {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(Convert)
  StringRef getArgument() const override { return "convert"; }
  void runOnOperation() override {
    RewritePatternSet patterns(&getContext());
    patterns.add<Lower<false>, Lower<true>>(&getContext());
    if (failed(applyPartialConversion(getOperation(), ConversionTarget(getContext()), std::move(patterns))))
      signalPassFailure();
  }
};

} // namespace

int main(int argc, char **argv) {
  PassRegistration<Simplify>();
  PassRegistration<Convert>();
  DialectRegistry registry;
  passcov::watch(registry);
  return asMainReturnCode(MlirOptMain(argc, argv, "toy", registry));
}
