// A second class named Erase. It includes the header too, which must link in more than one file.

#include "mlir/IR/PatternMatch.h"
#include <passcov/mlir.h>

using namespace mlir;

namespace {

struct Erase : RewritePattern {
  Erase(MLIRContext *context) : RewritePattern("toy.second", 1, context) {}
  LogicalResult matchAndRewrite(Operation *op, PatternRewriter &rewriter) const override {
    rewriter.eraseOp(op);
    return success();
  }
};

} // namespace

void addOtherErase(RewritePatternSet &patterns) { patterns.add<Erase>(patterns.getContext()); }
