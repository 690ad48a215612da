#include "MachineModel.h"

#include "lowering/sfpu/Arithmetic.h"

#include <bit>
#include <cmath>
#include <gtest/gtest.h>

using namespace mlir;
using namespace lanewise;
using namespace lanewise::recipes;
using tensix::flushDenormal;

static uint32_t runNative(Operation *op, uint32_t operand, int error) {
  double x = std::bit_cast<float>(flushDenormal(operand));
  double exact = isa<lw::NativeExp2Op>(op)  ? std::exp2(x)
                 : isa<lw::NativeRcpOp>(op) ? 1 / x
                                            : std::sqrt(x);
  auto nearest = static_cast<float>(exact);
  bool isOff = std::isnormal(nearest) && nearest != exact && nearest != 1;
  return flushDenormal(std::bit_cast<uint32_t>(nearest) + (isOff ? error : 0));
}

static uint32_t lookUp(lw::LookupOp table, uint32_t operand) {
  bool isShort = table.getSlopes().size() == 3;
  float x = std::bit_cast<float>(operand), size = std::abs(x);
  int piece = isShort ? (size >= 1) + (size >= 2)
                      : std::min(size, 2.0F) * 2 + (size >= 3);
  float y = table.getSlopes()[piece] * size + table.getIntercepts()[piece];
  return std::bit_cast<uint32_t>(isShort ? std::copysign(y, x) : y);
}

Column recipes::interpret(lw::KernelOp kernel, MachineModel model,
                          ArrayRef<Column> inputs) {
  auto others = [&](Operation *op, ArrayRef<const Column *> operands) {
    if (auto load = dyn_cast<lw::LoadOp>(op))
      return inputs[*kernel.findViewIndex(load.getViewName())];
    Column result = *operands.back();
    if (auto table = dyn_cast<lw::LookupOp>(op))
      for (uint32_t &bits : result)
        bits = lookUp(table, bits);
    else if (isa<lw::NativeExp2Op, lw::NativeRcpOp, lw::NativeSqrtOp>(op))
      for (uint32_t &bits : result)
        bits = runNative(op, bits, model.nativeError);
    else if (!isa<lw::FarAngleOp>(op))
      ADD_FAILURE() << "no model of " << op->getName().getStringRef().str();
    return result;
  };
  return interpret(kernel, model.machine, inputs.front().size(), others)
      ->back();
}
