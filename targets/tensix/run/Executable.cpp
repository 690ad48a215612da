#include "targets/tensix/run/Executable.h"

#include "support/FloatEnvironment.h"
#include "support/Text.h"
#include "targets/tensix/run/Calls.h"
#include "targets/tensix/run/Packing.h"
#include "llvm/ADT/Sequence.h"

#include <deque>

namespace lanewise::tensix {
namespace {

/// Makes one program's calls, on an SFPU that its init has set up.
class Caller {
public:
  Caller(const TileProgram &program, const Signature &signature,
         const Layout &maps, const Launch &launch, const CallRunner &runner,
         Simulator ready)
      : layout(program.layout), simulator(std::move(ready)),
        packer(layout, signature, maps, launch), runner(runner),
        trace(program, program.call), rows(packer.get(maps.rows)),
        draws(signature.draws()) {
    for (auto [scalar, value] :
         llvm::zip_equal(signature.scalars, maps.scalars))
      scalars[scalar.name] = value.evaluate(launch.arguments);
    if (auto seed = scalars.find(seedScalar); seed != scalars.end())
      simulator.seedPrng(seed->second);
    if (layout.stage != StageKind::Whole)
      scalars[std::string(kWidthScalar)] = packer.get(maps.width);
    trace.bind(scalars);
  }

  Status call(llvm::ArrayRef<Strip> strips);

  const DstLayout &layout;
  Simulator simulator;
  Packer packer;

private:
  const CallRunner &runner;
  Trace trace;
  int64_t rows;
  bool draws;
  ScalarValues scalars;
};

Status Caller::call(llvm::ArrayRef<Strip> strips) {
  if (draws) {
    ScalarValues moved = scalars;
    moved[std::string(offsetScalar)] +=
        strips.front().batch * rows + strips.front().row;
    moved[std::string(columnOffsetScalar)] += strips.front().column;
    trace.bind(moved);
  }
  packer.copyIn(strips, simulator.state().dst);
  if (runner) {
    simulator.enterWrapper();
    LW_TRY(runner(trace.instructions(), simulator.state()));
  } else {
    LW_TRY(runCall(simulator, trace).status());
  }
  packer.copyOut(strips, simulator.state().dst);
  return {};
}

using StagesByKind = llvm::SmallDenseMap<StageKind, Caller *>;

/// One launch: cuts it into strips, and runs them 32 at a time. Tiles go in
/// row-major order, which the SFPU's own generator makes visible.
class TileRun {
public:
  TileRun(std::deque<Caller> &callers, const Layout &maps, bool draws)
      : callers(callers), layout(callers.front().layout),
        packer(callers.front().packer), maps(maps), rows(packer.get(maps.rows)),
        width(packer.get(maps.width)), draws(draws) {}

  Status run();

private:
  Status addHeads(int64_t batch, int64_t firstRow);
  Status addBlocks(Strip first);
  Status addStrip(const Strip &strip);
  Status flush();
  Status callStage(Caller &stage, int64_t column);
  Status runSweep(const StagesByKind &stages);
  Status runStages();

  std::deque<Caller> &callers;
  const DstLayout &layout;
  const Packer &packer;
  const Layout &maps;
  int64_t rows, width;
  bool draws;
  std::vector<Strip> strips;
  /// The stage whose simulator has the latest Dst.
  Caller *holder = &callers.front();
};

Status TileRun::run() {
  for (int64_t batch = 0; batch < packer.get(maps.batches); ++batch)
    for (int64_t row = 0; row < rows && width > 0; row += kTileSide)
      LW_TRY(addHeads(batch, row));
  return flush();
}

Status TileRun::addHeads(int64_t batch, int64_t firstRow) {
  for (size_t group : llvm::seq(std::max<size_t>(maps.heads.size(), 1)))
    for (int64_t head : llvm::seq(
             maps.heads.empty() ? 1 : packer.get(maps.heads[group].count)))
      LW_TRY(addBlocks(
          {.row = firstRow, .group = group, .head = head, .batch = batch}));
  return {};
}

Status TileRun::addBlocks(Strip first) {
  // Blocks of few rows share a call, unless it matters where a strip lies.
  bool keepsBlocksApart =
      draws || llvm::any_of(layout.outputs, std::mem_fn(&Placement::natural));
  // Stages take a strip's whole row.
  int64_t columns = layout.stage == StageKind::Whole ? layout.columns : width;
  int64_t endRow = std::min(first.row + kTileSide, rows);
  for (; first.column < width; first.column += columns) {
    for (Strip strip = first; strip.row < endRow; ++strip.row)
      LW_TRY(addStrip(strip));
    if (keepsBlocksApart)
      LW_TRY(flush());
  }
  return {};
}

Status TileRun::addStrip(const Strip &strip) {
  bool isWritten = packer.isWritten(strip);
  if (isWritten)
    strips.push_back(strip);
  // A call that draws covers consecutive rows, so a gap ends it.
  return strips.size() == kTileSide || (draws && !isWritten) ? flush()
                                                             : Status();
}

Status TileRun::flush() {
  if (strips.empty())
    return {};
  LW_TRY(layout.stage == StageKind::Whole ? callers.front().call(strips)
                                          : runStages());
  strips.clear();
  return {};
}

Status TileRun::callStage(Caller &stage, int64_t column) {
  if (holder != &stage)
    stage.simulator.state().dst =
        std::exchange(holder, &stage)->simulator.state().dst;
  for (Strip &strip : strips)
    strip.column = column;
  return stage.call(strips);
}

/// `stages` are a sweep, and the stages that help it.
Status TileRun::runSweep(const StagesByKind &stages) {
  Caller &whole = *stages.at(StageKind::Sweep);
  Caller &last = *stages.lookup_or(StageKind::ShortSweep, &whole);
  Caller *merge = stages.lookup(StageKind::Merge);
  int64_t all = maps.heads.empty() ? width : maps.heads.front().columns;
  int64_t step = whole.layout.columns;
  int64_t part =
      merge ? step * callsInPart(llvm::divideCeilSigned(all, step)) : all;
  for (int64_t first = 0; first < all; first += part) {
    if (first > 0)
      LW_TRY(callStage(*stages.at(StageKind::SetAside), 0));
    for (int64_t column = first; column < std::min(first + part, all);
         column += step)
      LW_TRY(callStage(column + step > all ? last : whole, column));
    if (first > 0)
      LW_TRY(callStage(*merge, 0));
  }
  return {};
}

Status TileRun::runStages() {
  for (auto next = callers.begin(); next != callers.end();) {
    if (next->layout.stage == StageKind::Row) {
      LW_TRY(callStage(*next++, 0));
      continue;
    }
    StagesByKind stages;
    while (next != callers.end() && next->layout.stage != StageKind::Row &&
           stages.try_emplace(next->layout.stage, &*next).second)
      ++next;
    LW_TRY(runSweep(stages));
  }
  return {};
}

class TileExecutable : public Executable {
public:
  TileExecutable(std::vector<TileProgram> programs, Signature signature,
                 CallRunner runner)
      : programs(std::move(programs)), signature(std::move(signature)),
        maps(layoutOf(this->signature)), runner(std::move(runner)) {}

  Status run(const Launch &launch, DeviceMath) override {
    StandardFloats standardFloats;
    const DstLayout &layout = programs.front().layout;
    uint64_t width = maps.width.evaluate(launch.arguments);
    if (layout.takesSpans && maps.heads.empty() && width % layout.columns != 0)
      return unsupported(formatText("the SFPU has no short last group: the "
                                    "width {0} must be a multiple of {1}",
                                    width, layout.columns));
    std::deque<Caller> callers;
    for (const TileProgram &program : programs) {
      LW_ASSIGN(Simulator simulator, runner
                                         ? Simulator(program.chip, layout.mode)
                                         : runInit(program));
      callers.emplace_back(program, signature, maps, launch, runner,
                           std::move(simulator));
    }
    LW_TRY(TileRun(callers, maps, signature.draws()).run());
    callers.back().packer.writeSums();
    return {};
  }

  std::string method() const override {
    return formatText("{0}, in Lanewise's {1} simulator",
                      runner ? "unencoded instructions" : "the encoded words",
                      chipName(programs.front().chip));
  }

private:
  std::vector<TileProgram> programs;
  Signature signature;
  Layout maps;
  CallRunner runner;
};

} // namespace

std::unique_ptr<Executable>
createTileExecutable(std::vector<TileProgram> programs,
                     const Signature &signature, CallRunner runner) {
  return std::make_unique<TileExecutable>(std::move(programs), signature,
                                          std::move(runner));
}

} // namespace lanewise::tensix
