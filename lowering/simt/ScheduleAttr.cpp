#include "lowering/simt/ScheduleAttr.h"

#include "lowering/simt/Constraints.h"
#include "lowering/simt/Dialect.h"
#include "mlir/IR/DialectImplementation.h"
#include "mlir/IR/Verifier.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace lanewise;
using namespace lanewise::simt;

#define GET_ATTRDEF_CLASSES
#include "lowering/simt/Attributes.cpp.inc"

static constexpr StringLiteral scheduleAttrName = "simt.schedule";

void SimtDialect::registerAttributes() { addAttributes<ScheduleAttr>(); }

ScheduleAttr ScheduleAttr::get(MLIRContext *context, const Schedule &schedule) {
  return get(context, schedule.blockThreads, schedule.vectorColumns,
             schedule.vectorsPerThread, schedule.vectorSpacing,
             schedule.headsPerThread, schedule.hasTail, schedule.testsAlignment,
             schedule.teamThreads, schedule.spanColumns, schedule.registerLimit,
             schedule.mergesRows, schedule.hasOnePath, schedule.residentThreads,
             schedule.multiprocessors, schedule.prefetches, schedule.streams,
             schedule.spreadsBlocks, schedule.packsRows, schedule.rowTotals,
             schedule.preloadsArguments);
}

Schedule ScheduleAttr::getValue() const {
  return {getThreads(),        getColumns(),
          getVectors(),        getSpacing(),
          getHeads(),          getTail(),
          getTestsAlignment(), getTeam(),
          getSpan(),           getRegisters(),
          getMergesRows(),     getOnePath(),
          getResident(),       getMultiprocessors(),
          getPrefetches(),     getStreams(),
          getSpreadsBlocks(),  getPacksRows(),
          getRowTotals(),      getPreloads()};
}

LogicalResult ScheduleAttr::verify(
    function_ref<InFlightDiagnostic()> emitError, unsigned threads,
    unsigned columns, unsigned vectors, unsigned spacing, unsigned heads,
    bool /*tail*/, bool testsAlignment, unsigned team, unsigned span,
    unsigned /*registers*/, bool /*mergesRows*/, bool /*onePath*/,
    unsigned /*resident*/, unsigned /*multiprocessors*/, bool prefetches,
    bool /*streams*/, bool /*spreadsBlocks*/, bool packsRows,
    unsigned /*rowTotals*/, bool /*preloads*/) {
  if (packsRows && team)
    return emitError() << "teams that exchange values cannot pack rows";
  // A whole row's block may be any number of waves.
  bool isOfWaves =
      team && !span && threads % waveThreads == 0 && threads <= 1024;
  if (!isBlockSize(threads) && !isOfWaves)
    return emitError() << "threads must be 0 or a power of two from 32 to 1024";
  for (auto [name, number, most] :
       {std::tuple("columns", columns,
                   threads ? maxVectorColumns
                   : team  ? maxInnerGroup
                           : serialVectorColumns),
        {"team", std::max(team, 1u), threads ? waveThreads : 1},
        {"vectors", vectors, maxCopies},
        {"spacing", spacing, threads ? threads : maxCopies},
        {"heads", heads, maxCopies}})
    if (!llvm::has_single_bit(number) || number > most)
      return emitError() << name << " must be a power of two up to " << most;
  if (team ? spacing > 1 : span > 0)
    return emitError()
           << "only a schedule with teams has a span, and it has no spacing";
  if ((testsAlignment || prefetches) && threads == 0)
    return emitError()
           << "a schedule without threads cannot test alignment, or prefetch";
  return success();
}

LogicalResult SimtDialect::verifyOperationAttribute(Operation *op,
                                                    NamedAttribute attribute) {
  if (attribute.getName() != scheduleAttrName)
    return op->emitError("unknown attribute ") << attribute.getName();
  auto schedule = dyn_cast<ScheduleAttr>(attribute.getValue());
  if (!schedule)
    return op->emitError("simt.schedule must be a #simt.schedule");
  auto kernel = dyn_cast<lw::KernelOp>(op);
  if (!kernel)
    return success();
  // A dialect's attributes are verified before the op that carries them.
  OperationName name = op->getName();
  if (failed(name.verifyInvariants(op)))
    return failure();
  for (Operation &inner : kernel.getOps())
    if (failed(mlir::verify(&inner)))
      return failure();
  if (failed(name.verifyRegionInvariants(op)))
    return failure();
  return verifyFit(schedule.getValue(), kernel);
}

std::optional<Schedule> simt::getSchedule(Operation *op) {
  auto attribute = op->getAttrOfType<ScheduleAttr>(scheduleAttrName);
  return attribute ? std::optional(attribute.getValue()) : std::nullopt;
}

void simt::setSchedule(Operation *op, const Schedule &schedule) {
  op->setDiscardableAttr(scheduleAttrName,
                         ScheduleAttr::get(op->getContext(), schedule));
}

SmallVector<std::pair<Operation *, Schedule>>
simt::findThreadFunctions(Operation *module) {
  SmallVector<std::pair<Operation *, Schedule>> functions;
  for (Operation &op : module->getRegion(0).getOps())
    if (std::optional<Schedule> schedule = getSchedule(&op);
        schedule && !isa<lw::KernelOp>(op) && op.getNumRegions() == 1)
      functions.emplace_back(&op, *schedule);
  return functions;
}
