#include "targets/tensix/run/Executable.h"

#include "support/FloatEnvironment.h"
#include "support/Text.h"
#include "targets/tensix/run/Calls.h"
#include "targets/tensix/run/Packing.h"

namespace lanewise::tensix {
namespace {

/// One launch: cuts it into strips, and runs them 32 at a time. Tiles go in
/// row-major order, which the SFPU's own generator makes visible.
class TileRun {
public:
  TileRun(const TileProgram &program, const Signature &signature,
          const Launch &launch, const CallRunner &runner, Simulator simulator)
      : program(program), launch(launch), runner(runner),
        simulator(std::move(simulator)), call(program, program.call),
        packer(program.layout, signature, launch),
        draws(!drawScalars(signature).empty()) {}

  Status run();

private:
  Status addHeads(int64_t batch, int64_t firstRow);
  Status addBlocks(Strip first);
  Status addStrip(const Strip &strip);
  Status flush();

  const TileProgram &program;
  const Launch &launch;
  const CallRunner &runner;
  Simulator simulator;
  Trace call;
  Packer packer;
  bool draws;
  std::vector<Strip> strips;
};

Status TileRun::run() {
  if (auto seed = launch.scalars.find(seedScalar); seed != launch.scalars.end())
    simulator.seedPrng(seed->second);
  call.bind(launch.scalars);
  for (int64_t batch = 0; batch < launch.batches; ++batch)
    for (int64_t row = 0; row < launch.rows && launch.width > 0;
         row += kTileSide)
      LW_TRY(addHeads(batch, row));
  return flush();
}

Status TileRun::addHeads(int64_t batch, int64_t firstRow) {
  for (auto [group, count] : llvm::enumerate(packer.headCounts()))
    for (int64_t head = 0; head < count; ++head)
      LW_TRY(addBlocks(
          {.row = firstRow, .group = group, .head = head, .batch = batch}));
  return {};
}

Status TileRun::addBlocks(Strip first) {
  // Blocks of few rows share a call, unless it matters where a strip lies.
  bool keepsBlocksApart =
      draws ||
      llvm::any_of(program.layout.outputs, std::mem_fn(&Placement::natural));
  int64_t endRow = std::min(first.row + kTileSide, launch.rows);
  for (; first.column < launch.width; first.column += program.layout.columns) {
    for (Strip strip = first; strip.row < endRow; ++strip.row)
      LW_TRY(addStrip(strip));
    if (keepsBlocksApart)
      LW_TRY(flush());
  }
  return {};
}

Status TileRun::addStrip(const Strip &strip) {
  bool isWritten = packer.isInTables(strip);
  if (isWritten)
    strips.push_back(strip);
  // A call that draws covers consecutive rows, so a gap ends it.
  return strips.size() == kTileSide || (draws && !isWritten) ? flush()
                                                             : Status();
}

Status TileRun::flush() {
  if (strips.empty())
    return {};
  if (draws) {
    ScalarValues scalars = launch.scalars;
    scalars[std::string(offsetScalar)] +=
        strips.front().batch * launch.rows + strips.front().row;
    scalars[std::string(columnOffsetScalar)] += strips.front().column;
    call.bind(scalars);
  }
  packer.copyIn(strips, simulator.state().dst);
  if (runner) {
    simulator.enterWrapper();
    LW_TRY(runner(call.instructions(), simulator.state()));
  } else {
    LW_TRY(runCall(simulator, call).status());
  }
  packer.copyOut(strips, simulator.state().dst);
  strips.clear();
  return {};
}

class TileExecutable : public Executable {
public:
  TileExecutable(TileProgram program, Signature signature, CallRunner runner)
      : program(std::move(program)), signature(std::move(signature)),
        runner(std::move(runner)) {}

  Status run(const Launch &launch, DeviceMath) override {
    StandardFloats standardFloats;
    const DstLayout &layout = program.layout;
    if (layout.takesSpans && findHeadSets(signature).empty() &&
        launch.width % layout.columns != 0)
      return unsupported(formatText("the SFPU has no short last group: the "
                                    "width {0} must be a multiple of {1}",
                                    launch.width, layout.columns));
    LW_ASSIGN(Simulator simulator,
              runner ? Simulator(program.chip, program.layout.mode)
                     : runInit(program));
    return TileRun(program, signature, launch, runner, std::move(simulator))
        .run();
  }

  std::string method() const override {
    return formatText("{0}, in Lanewise's {1} simulator",
                      runner ? "unencoded instructions" : "the encoded words",
                      chipName(program.chip));
  }

private:
  TileProgram program;
  Signature signature;
  CallRunner runner;
};

} // namespace

std::unique_ptr<Executable> createTileExecutable(TileProgram program,
                                                 const Signature &signature,
                                                 CallRunner runner) {
  return std::make_unique<TileExecutable>(std::move(program), signature,
                                          std::move(runner));
}

} // namespace lanewise::tensix
