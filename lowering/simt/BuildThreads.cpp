// Replaces a scheduled kernel by the function that one thread runs:
//
//   lw.kernel @relu(input "x" : f32, output "y" : f32) {...}
//
//   llvm.func @lanewise_relu(%x, %xStride, %y, %yStride, %rows, %width, ...) {
//     find the row and the slot   (Grid.cpp, Slots.cpp)
//     load its vectors            (Views.cpp)
//     run the body on them        (Body.cpp)
//     store the results           (Views.cpp)
//   }
//
// With teams, the Team*.cpp files take the place of Slots.cpp and Views.cpp.

#include "lowering/Uniformity.h"
#include "lowering/simt/Addresses.h"
#include "lowering/simt/Passes.h"
#include "lowering/simt/ScheduleAttr.h"
#include "lowering/simt/SharedNaNs.h"
#include "lowering/simt/Thread.h"
#include "lowering/simt/ThreadFunction.h"

#include "mlir/IR/Matchers.h"

namespace lanewise::simt {
#define GEN_PASS_DEF_BUILDTHREADSPASS
#include "lowering/simt/Passes.h.inc"
} // namespace lanewise::simt

using namespace mlir;
using namespace lanewise;
using namespace lanewise::simt;

static void loadDeviceScalars(Thread &thread) {
  ThreadBuilder &emit = thread.emit;
  for (const Scalar &scalar : thread.signature.scalars) {
    if (!scalar.isOnDevice)
      continue;
    unsigned size = byteSize(scalar.type);
    Type type = isFloat(scalar.type) ? Type(emit.getF32Type())
                                     : emit.getIntegerType(8 * size);
    Value value = emit.load(
        type, thread.get(ArgumentKind::ScalarAddress, scalar.name), size);
    thread.arguments[argumentName(ArgumentKind::Scalar, scalar.name)] = value;
  }
}

/// These come first, because on NVIDIA's chips a division branches, and the
/// assembler moves no load up past that.
static void computeUniforms(Thread &thread) {
  Uniformity uniformity(thread.kernel);
  for (Operation &op : thread.kernel.getOps()) {
    if (auto scalar = dyn_cast<lw::ScalarOp>(op))
      thread.uniforms.map(
          scalar, thread.get(ArgumentKind::Scalar, scalar.getScalarName()));
    else if (op.getNumResults() == 1 && uniformity.isUniform(op.getResult(0)))
      thread.emit.clone(op, thread.uniforms);
  }
}

/// From here on the width is a run-time value, and rows without gaps are one.
static void mergeRows(Thread &thread) {
  using enum ArgumentKind;
  Int width = thread.getWidth(), rows = thread.get(Rows);
  SmallVector<Value *> strides;
  Int gaps = width.like(0);
  for (const View &view : thread.signature.views) {
    if (!thread.mapOf(view).has(Stride::Row))
      continue;
    strides.push_back(&thread.arguments[argumentName(RowStride, view.name)]);
    gaps = gaps | (thread.get(RowStride, view.name) - width);
  }
  // The stride of a lone row must not count against its alignment.
  for (Value *stride : strides)
    *stride = gaps.isZero().select(width.like(0), *stride);
  thread.arguments[argumentName(Width)] =
      gaps.isZero().select(rows * width, width);
  thread.arguments[argumentName(Rows)] =
      gaps.isZero().select(rows.like(1), rows);
  thread.signature.options.width = 0;
}

static Int isLaunchRegular(const Thread &thread) {
  const Schedule &schedule = thread.schedule;
  Int isRegular = schedule.testsAlignment ? areVectorsAligned(thread)
                                          : thread.emit.boolean(true);
  if (schedule.hasTail)
    isRegular =
        isRegular & (thread.getWidth() % schedule.vectorColumns).isZero();
  if (thread.takesWholeRows()) {
    uint64_t held = std::max(schedule.blockThreads, 1u) *
                    schedule.vectorsPerThread * schedule.vectorColumns;
    isRegular = isRegular & thread.getWidth().isBelow(held + 1);
  }
  return isRegular;
}

/// Regular launches get code of their own. The choice comes before any branch
/// that threads take differently, so that what they share stays in a GPU's
/// scalar registers. One path must serve all launches that can occur.
static void emitWork(Thread &thread) {
  auto emitFor = [&](bool isRegular) {
    thread.isRegular = isRegular;
    (thread.schedule.hasTeams() ? emitTeams : emitSlots)(thread);
  };
  if (!thread.schedule.hasTeams() && !thread.schedule.testsAlignment)
    return emitFor(false);
  Int isRegular = isLaunchRegular(thread);
  if (thread.schedule.hasOnePath)
    return emitFor(matchPattern(Value(isRegular), m_One()));
  thread.emit.usually(
      isRegular, [&] { emitFor(true); }, [&] { emitFor(false); });
}

static void buildFunction(lw::KernelOp kernel, const Schedule &schedule) {
  if (schedule.headsPerThread > 1)
    mendSharedNaNs(kernel);
  ThreadBuilder emit(kernel);
  Thread thread = {emit, kernel, kernel.getSignature(), schedule};
  KernelAbi abi = makeAbi(thread.signature, schedule);
  auto getType = [&](const Argument &argument) -> Type {
    if (argument.isAddress())
      return emit.getPointerType(schedule.isSerial() ? 0 : globalAddressSpace);
    if (argument.type == ElementType::F32)
      return emit.getF32Type();
    return emit.getIntegerType(8 * argument.bytes);
  };
  Operation *function = emit.function(
      abi.symbol, llvm::map_to_vector(abi.arguments, getType),
      [&](ValueRange values) {
        for (auto [argument, value] : llvm::zip(abi.arguments, values))
          thread.arguments[argument.name] = value;
        loadDeviceScalars(thread);
        computeUniforms(thread);
        if (schedule.mergesRows)
          mergeRows(thread);
        emitWork(thread);
      });
  orderByDataflow(function);
  setSchedule(function, schedule);
}

namespace {
struct BuildThreads : simt::impl::BuildThreadsPassBase<BuildThreads> {
  void getDependentDialects(DialectRegistry &registry) const override {
    registerEmittedDialects(registry);
  }

  void runOnOperation() override {
    for (lw::KernelOp kernel :
         llvm::make_early_inc_range(getOperation().getOps<lw::KernelOp>())) {
      std::optional<Schedule> schedule = getSchedule(kernel);
      if (!schedule) {
        emitError(kernel.getLoc(),
                  "the kernel has no schedule; run lw-choose-schedule first");
        return signalPassFailure();
      }
      buildFunction(kernel, *schedule);
      kernel.erase();
    }
  }
};
} // namespace
