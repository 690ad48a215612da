#include "lowering/simt/ChooseSchedule.h"

#include "lowering/Uniformity.h"
#include "lowering/simt/Thread.h"

#include <numeric>

using namespace mlir;
using namespace lanewise;
using namespace lanewise::simt;

static constexpr unsigned maxVectorColumns = 8;
/// Every chip has 255 registers or more for a thread; addresses take some.
static constexpr unsigned registerBudget = 160;
/// LLVM's time grows faster than the length of a block.
static constexpr unsigned operationBudget = 4096;

/// The most values that one column needs at once. Loads all come first.
static unsigned countLiveValues(lw::KernelOp kernel) {
  Uniformity uniformity(kernel);
  DenseSet<Value> live;
  unsigned most = 1;
  for (Operation &op : llvm::reverse(*kernel.getBody())) {
    if (op.getNumResults() == 1 && !isa<lw::LoadOp>(op))
      live.erase(op.getResult(0));
    for (Value operand : op.getOperands())
      if (!uniformity.isUniform(operand))
        live.insert(operand);
    most = std::max<unsigned>(most, live.size());
  }
  return most;
}

/// The most copies of the body that a thread should hold.
static unsigned getCopyLimit(lw::KernelOp kernel) {
  unsigned operations = kernel.getBody()->getOperations().size();
  return llvm::bit_floor(
      std::max(1u, std::min(registerBudget / countLiveValues(kernel),
                            operationBudget / std::max(operations, 1u))));
}

/// Enough columns to fill a vector of the narrowest view. Where there is to be
/// no tail, they also divide the width and the offsets within heads.
static unsigned chooseVectorColumns(const Signature &signature) {
  Schedule single;
  int64_t columns = 1;
  for (const View &view : llvm::make_filter_range(signature.views, hasColumns))
    columns =
        std::max<int64_t>(columns, vectorBytes / single.accessBytes(view));
  columns = std::min<int64_t>(columns, maxVectorColumns);
  if (signature.options.aligned)
    columns = std::gcd(columns, signature.options.width);
  for (const View &view : signature.views)
    for (const HeadGroup &group : view.heads)
      columns =
          std::gcd(columns, std::gcd(signature.options.width, group.offset));
  return columns;
}

Schedule simt::chooseSchedule(lw::KernelOp kernel, const Machine &machine) {
  Signature signature = kernel.getSignature();
  bool drawsThreefry =
      llvm::any_of(kernel.getOps<lw::RandomOp>(), [](lw::RandomOp op) {
        return op.getGenerator() == lw::Generator::Threefry;
      });
  unsigned copies = getCopyLimit(kernel);
  unsigned columns =
      std::min(chooseVectorColumns(signature),
               std::max(drawsThreefry ? copies / 2 : copies, 1u));
  copies /= columns;

  const KernelOptions &options = signature.options;
  Schedule schedule = {.blockThreads = machine.blockThreads,
                       .vectorColumns = columns};
  schedule.hasTail = options.width ? options.width % columns != 0
                                   : !options.aligned && columns > 1;
  auto hasHeads = [](const View &view) { return !view.heads.empty(); };
  if (auto view = llvm::find_if(signature.views, hasHeads);
      view != signature.views.end()) {
    // Adjacent pairs come in one vector a head, and halves in two.
    unsigned heads = machine.headsPerThread << (view->access != Access::Halves);
    schedule.headsPerThread = std::min(heads, copies);
  } else if (drawsThreefry && columns > 1) {
    schedule.vectorsPerThread = 2;
    schedule.vectorSpacing = threefrySpacing / columns;
  }
  return schedule;
}

static constexpr StringLiteral scheduleAttrName = "simt.schedule";
static constexpr StringLiteral tailKey = "tail";
static constexpr std::pair<StringLiteral, unsigned Schedule::*> fields[] = {
    {"columns", &Schedule::vectorColumns},
    {"heads", &Schedule::headsPerThread},
    {"spacing", &Schedule::vectorSpacing},
    {"threads", &Schedule::blockThreads},
    {"vectors", &Schedule::vectorsPerThread}};

void simt::setSchedule(Operation *function, const Schedule &schedule) {
  Builder builder(function);
  NamedAttrList entries;
  for (auto [key, field] : fields)
    entries.set(key, builder.getI64IntegerAttr(schedule.*field));
  if (schedule.hasTail)
    entries.set(tailKey, builder.getUnitAttr());
  function->setDiscardableAttr(scheduleAttrName,
                               entries.getDictionary(builder.getContext()));
}

std::optional<Schedule> simt::getSchedule(Operation *function) {
  auto entries = function->getAttrOfType<DictionaryAttr>(scheduleAttrName);
  if (!entries)
    return std::nullopt;
  Schedule schedule = {.hasTail = entries.contains(tailKey)};
  for (auto [key, field] : fields)
    if (auto value = entries.getAs<IntegerAttr>(key))
      schedule.*field = value.getValue().getLimitedValue();
  return schedule;
}
