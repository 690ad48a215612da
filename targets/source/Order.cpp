#include "targets/source/Order.h"

#include "mlir/IR/Matchers.h"

using namespace mlir;
using namespace lanewise;

/// Whether the result is its first operand's register, under another type.
static bool isAlias(Operation *op) {
  auto compare = dyn_cast<arith::CmpIOp>(op);
  return isa<arith::BitcastOp>(op) ||
         (compare && compare.getPredicate() == arith::CmpIPredicate::slt);
}

static Value registerOf(Value value) {
  while (isAlias(value.getDefiningOp()))
    value = value.getDefiningOp()->getOperand(0);
  return value;
}

/// What the function in steps/sfpi.h needs beside its operands.
static unsigned countTemporaries(Operation *op) {
  if (auto lookup = dyn_cast<lw::LookupOp>(op))
    return lookup.getSlopes().size();
  return isa<lw::OrderedMinOp, lw::OrderedMaxOp, arith::ShRSIOp>(op);
}

/// Inputs are there from the start, and results stay to the end. A constant
/// needs a register only while it is used, and zero has one of its own.
unsigned source::countRegisters(ArrayRef<Operation *> steps) {
  DenseSet<Value> live;
  for (Operation *op : steps)
    if (isa<lw::StoreOp>(op))
      live.insert(registerOf(op->getOperand(0)));
  unsigned most = 0;
  for (Operation *op : llvm::reverse(steps)) {
    if (isa<lw::LoadOp, lw::StoreOp>(op) || isAlias(op))
      continue;
    most = std::max(most, live.size());
    live.erase(op->getResult(0));
    unsigned extra = countTemporaries(op);
    for (Value operand : op->getOperands()) {
      if (!matchPattern(operand, m_Constant()))
        live.insert(registerOf(operand));
      else if (!matchPattern(operand, m_PosZeroFloat()))
        ++extra;
    }
    most = std::max(most, live.size() + extra);
  }
  return most;
}

/// The deepest operand goes first.
OpList source::orderSteps(lw::KernelOp kernel) {
  DenseMap<Operation *, unsigned> depths;
  for (Operation &op : kernel.getOps())
    for (Operation *source : definingOpsOf(&op))
      depths[&op] = std::max(depths.lookup(&op), depths.lookup(source) + 1);
  auto deepestFirst = [&](Operation *op) {
    OpList sources = definingOpsOf(op);
    llvm::sort(sources, [&](Operation *a, Operation *b) {
      return depths.lookup(a) != depths.lookup(b)
                 ? depths.lookup(a) > depths.lookup(b)
                 : a->isBeforeInBlock(b);
    });
    return sources;
  };
  return postOrder(
      llvm::to_vector_of<Operation *>(kernel.getOps<lw::StoreOp>()),
      deepestFirst);
}
