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
          const Layout &maps, const Launch &launch, const CallRunner &runner,
          Simulator simulator)
      : program(program), maps(maps), runner(runner),
        simulator(std::move(simulator)), call(program, program.call),
        packer(program.layout, signature, maps, launch),
        rows(packer.get(maps.rows)), width(packer.get(maps.width)),
        draws(signature.draws()) {
    for (auto [scalar, value] :
         llvm::zip_equal(signature.scalars, maps.scalars))
      scalars[scalar.name] = value.evaluate(launch.arguments);
  }

  Status run();

private:
  Status addHeads(int64_t batch, int64_t firstRow);
  Status addBlocks(Strip first);
  Status addStrip(const Strip &strip);
  Status flush();

  const TileProgram &program;
  const Layout &maps;
  const CallRunner &runner;
  Simulator simulator;
  Trace call;
  Packer packer;
  int64_t rows, width;
  bool draws;
  ScalarValues scalars;
  std::vector<Strip> strips;
};

Status TileRun::run() {
  if (auto seed = scalars.find(seedScalar); seed != scalars.end())
    simulator.seedPrng(seed->second);
  call.bind(scalars);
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
      draws ||
      llvm::any_of(program.layout.outputs, std::mem_fn(&Placement::natural));
  int64_t endRow = std::min(first.row + kTileSide, rows);
  for (; first.column < width; first.column += program.layout.columns) {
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
  if (draws) {
    ScalarValues moved = scalars;
    moved[std::string(offsetScalar)] +=
        strips.front().batch * rows + strips.front().row;
    moved[std::string(columnOffsetScalar)] += strips.front().column;
    call.bind(moved);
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
        maps(layoutOf(this->signature)), runner(std::move(runner)) {}

  Status run(const Launch &launch, DeviceMath) override {
    StandardFloats standardFloats;
    const DstLayout &layout = program.layout;
    uint64_t width = maps.width.evaluate(launch.arguments);
    if (layout.takesSpans && maps.heads.empty() && width % layout.columns != 0)
      return unsupported(formatText("the SFPU has no short last group: the "
                                    "width {0} must be a multiple of {1}",
                                    width, layout.columns));
    LW_ASSIGN(Simulator simulator,
              runner ? Simulator(program.chip, program.layout.mode)
                     : runInit(program));
    return TileRun(program, signature, maps, launch, runner,
                   std::move(simulator))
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
  Layout maps;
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
