// Replaces a scheduled kernel by the function that one thread runs:
//
//   lw.kernel @relu(input "x" : f32, output "y" : f32) {...}
//
//   llvm.func @lanewise_relu(%x, %xStride, %y, %yStride, %rows, %width, ...) {
//     find the row and the team    (Grid.cpp, Team.cpp)
//     simt.load the pieces         (Accesses.cpp)
//     run the body on them         (Phases.cpp, Round.cpp, Body.cpp)
//     simt.store the results       (Accesses.cpp)
//     or add them to sums          (PartialSums.cpp, then Totals.cpp)
//   }

#include "lowering/Uniformity.h"
#include "lowering/simt/Addresses.h"
#include "lowering/simt/Dialect.h"
#include "lowering/simt/PartialSums.h"
#include "lowering/simt/Passes.h"
#include "lowering/simt/ScheduleAttr.h"
#include "lowering/simt/SharedNaNs.h"
#include "lowering/simt/ThreadFunction.h"
#include "runtime/LaunchShape.h"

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
  for (auto [parameter, value] :
       llvm::zip(thread.layout.parameters, thread.parameters)) {
    if (parameter.kind != LaunchParameter::ScalarAddress)
      continue;
    unsigned size = byteSize(parameter.type);
    value = emit.load(isFloat(parameter.type) ? Type(emit.getF32Type())
                                              : emit.getIntegerType(8 * size),
                      value, size);
  }
}

/// These come first, because on NVIDIA's chips a division branches, and the
/// assembler moves no load up past that.
static void computeUniforms(Thread &thread) {
  Uniformity uniformity(thread.kernel);
  for (Operation &op : thread.kernel.getOps()) {
    if (auto scalar = dyn_cast<lw::ScalarOp>(op))
      thread.uniforms.map(scalar, thread.getScalar(scalar.getScalarName()));
    else if (op.getNumResults() == 1 && uniformity.isUniform(op.getResult(0)))
      thread.emit.clone(op, thread.uniforms);
  }
}

static void measureRows(Thread &thread) {
  const Layout &layout = thread.layout;
  Formula merged = countMergedRows(layout, thread.schedule);
  thread.teams = formTeams(layout, thread.schedule, merged * layout.width);
  thread.width = thread.get(merged * layout.width);
  Int rows = thread.get(layout.rows);
  thread.rows = (thread.get(merged) - 1).isZero().select(rows, rows.like(1));
}

static Int isLaunchRegular(Thread thread) {
  const Schedule &schedule = thread.schedule;
  // The stride of a merged row must not count against its alignment.
  for (const IndexMap &map : thread.layout.tensors)
    if (const Dimension *row = map.find(Source::Row);
        row && schedule.mergesRows)
      thread.parameters[row->stride.index()] =
          (thread.rows - 1)
              .isZero()
              .select(thread.rows.like(0), thread.get(row->stride));
  Int isRegular = schedule.testsAlignment ? areVectorsAligned(thread)
                                          : thread.emit.boolean(true);
  return isRegular & hasWholeVectors(thread);
}

/// Regular launches may get code of their own. The choice comes before any
/// branch that threads take differently, so that what they share stays in a
/// GPU's scalar registers.
static void emitWork(const Thread &thread) {
  auto emitFor = [&](Place kind) {
    forEachPlace(thread, kind, [&](const Place &place) {
      findTeam(thread, place,
               [&](const Team &team) { emitSpan(thread, team); });
    });
  };
  Int isRegular = isLaunchRegular(thread), fits = fitsRegisters(thread);
  if (thread.schedule.hasOnePath)
    return emitFor({matchPattern(Value(isRegular & fits), m_One())});
  // Testing each address would slow a long row down.
  Int isLong = isRegular & (fits ^ 1) &
               thread.emit.boolean(thread.schedule.testsAlignment);
  thread.emit.usually(
      isRegular & fits,
      [&] {
        thread.emit.usually(
            hasNarrowRows(thread) ^ 1, [&] { emitFor({.isRegular = true}); },
            [&] { emitFor({.isRegular = true, .isNarrow = true}); });
      },
      [&] {
        thread.emit.usually(
            isLong, [&] { emitFor({.isRegular = true, .isLong = true}); },
            [&] { emitFor({}); });
      });
}

/// Starting the next stage early saves under a microsecond on an H200. In a
/// long launch, the blocks that wait cost several.
static Int isLaunchBrief(const Thread &thread) {
  const Layout &layout = thread.layout;
  Formula heads = layout.heads.empty();
  for (const HeadSet &set : layout.heads)
    heads = heads + set.count;
  return thread.get(layout.batches * layout.rows * heads * layout.width)
      .isBelow(1 << 21);
}

/// On a GPU, each stage is a launch of its own. The CPU's last call does both
/// of the later stages.
static void emitStages(const Thread &thread) {
  ThreadBuilder &emit = thread.emit;
  if (thread.schedule.isSerial()) {
    emitWork(thread);
    Int shares = thread.getDerived("shares");
    emit.when(
        (shares - 1).isZero() | (shares - thread.getDerived("share")).isZero(),
        [&] {
          emit.loop(shares.like(2),
                    [&](Int stage) { emitTotals(thread, stage.isNonZero()); });
        });
    return;
  }
  auto isStage = [&](Stage stage) {
    return (thread.getDerived("stage") - static_cast<int>(stage)).isZero();
  };
  emit.when((isStage(Stage::Totals) ^ 1) & isLaunchBrief(thread),
            [&] { ReleaseNextOp::create(emit); });
  emit.usually(
      isStage(Stage::Work), [&] { emitWork(thread); },
      [&] { emitTotals(thread, isStage(Stage::Totals)); });
}

static void takeArguments(Thread &thread, const KernelAbi &abi,
                          ValueRange values) {
  for (auto [argument, value] : llvm::zip_equal(abi.inCodesOrder(), values)) {
    thread.derived[argument.name] = value;
    if (argument.kind == Argument::Stage)
      continue;
    thread.parameters.resize(
        std::max(thread.parameters.size(), argument.variable + 1));
    thread.parameters[argument.variable] = value;
  }
  // The CPU has no launch rule, and so evaluates the plan itself.
  if (abi.sums && !abi.launch)
    for (const Definition &definition : abi.sums->definitions)
      thread.parameters.push_back(thread.get(definition.value));
}

/// Adds what a launch must know and the schedule need not say. One that
/// describes no chip is taken to be for one block at a time.
static void complete(Schedule &schedule, const Layout &layout,
                     const PhasePlan &plan) {
  bool takesRows = formTeams(layout, schedule, layout.width).takesWholeRows();
  schedule.rowTotals = 0;
  if (takesRows && !layout.sums.empty() && !schedule.isSerial())
    for (const Reductions &phase : plan.phases)
      schedule.rowTotals += phase.size() * listWholeRows(layout).size();
  if (!schedule.prefetches && layout.sums.empty() && !takesRows)
    return;
  schedule.residentThreads =
      std::max(schedule.residentThreads, schedule.blockThreads);
  schedule.multiprocessors =
      std::max<unsigned>(schedule.multiprocessors, !schedule.isSerial());
}

static void buildFunction(lw::KernelOp kernel, Schedule schedule) {
  if (schedule.headsPerThread > 1)
    mendSharedNaNs(kernel);
  ThreadBuilder emit(kernel);
  Signature signature = kernel.getSignature();
  PhasePlan phases(kernel, schedule.spanColumns);
  complete(schedule, layoutOf(signature), phases);
  KernelAbi abi = makeAbi(signature, schedule);
  Thread thread = {emit,     kernel, signature, abi.layout,
                   schedule, phases, abi.sums};
  auto getType = [&](const Argument &argument) -> Type {
    if (argument.isAddress())
      return emit.getPointerType(schedule.isSerial() ? 0 : globalAddressSpace);
    if (argument.type == ElementType::F32)
      return emit.getF32Type();
    return emit.getIntegerType(8 * argument.bytes);
  };
  Operation *function = emit.function(
      abi.symbol, llvm::map_to_vector(abi.inCodesOrder(), getType),
      [&](ValueRange values) {
        takeArguments(thread, abi, values);
        loadDeviceScalars(thread);
        computeUniforms(thread);
        measureRows(thread);
        abi.sums ? emitStages(thread) : emitWork(thread);
      });
  orderByDataflow(function);
  // A GPU's loops are rare, and it has no registers to spare.
  if (schedule.isSerial())
    hoistFromLoops(function);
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
