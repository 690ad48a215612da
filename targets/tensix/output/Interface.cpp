#include "targets/tensix/output/Interface.h"

#include "ir/layout/IndexMap.h"
#include "support/Text.h"
#include "targets/tensix/output/TileSources.h"
#include "llvm/ADT/Sequence.h"
#include "llvm/ADT/StringExtras.h"

namespace lanewise::tensix {

std::vector<Parameter> parametersOf(const TileProgram &program,
                                    const Signature &signature) {
  llvm::ArrayRef<Scalar> draws = drawScalars(signature);
  std::vector<Parameter> parameters;
  for (const Scalar &scalar :
       llvm::ArrayRef(signature.scalars).drop_back(draws.size()))
    parameters.push_back(
        {.name = "arg_" + scalar.name, .scalar = &scalar, .isPrepared = true});
  // The SFPU's own generator is seeded apart, and knows nothing of places.
  if (program.drawsFromPrng &&
      llvm::none_of(program.uniforms, [](const Uniform &uniform) {
        return uniform.kind == Uniform::Scalar && uniform.bits == 1;
      }))
    return parameters;
  for (const Scalar &scalar : draws) {
    bool isWide = scalar.type == ElementType::I64;
    parameters.push_back({(isWide ? "low_" : "arg_") + scalar.name, &scalar});
    if (isWide)
      parameters.push_back({"high_" + scalar.name, &scalar, 1});
  }
  return parameters;
}

bool servesFaces(const TileProgram &program) {
  return program.vectorsPerTrip != 0 &&
         kFaceVectors % program.vectorsPerTrip == 0;
}

static const char *modeName(DstMode mode) {
  return mode == DstMode::BF16 ? "bf16" : "fp32";
}

/// The tiles of results that a call gives: all of a head's, or one part's.
static int resultTiles(const DstLayout &layout, const Signature &signature) {
  llvm::ArrayRef<Placement> outputs = layout.outputs;
  bool hasHeads = !layoutOf(signature).heads.empty();
  return std::max<int>(
      1, layout.tilesOf(hasHeads ? outputs : outputs.take_front()).size());
}

static CallCost perTile(CallCost cost, int tiles) {
  return {llvm::divideCeilSigned(cost.cycles, tiles),
          llvm::divideCeilSigned(cost.words, tiles)};
}

static std::vector<int> rangeOf(int first, int last) {
  auto numbers = llvm::seq(first, last + 1);
  return {numbers.begin(), numbers.end()};
}

//===----------------------------------------------------------------------===//
// The manifest
//===----------------------------------------------------------------------===//

static Json describeArguments(llvm::ArrayRef<Parameter> parameters) {
  Json arguments = Json::array();
  for (const Parameter &parameter : parameters) {
    Json &entry = arguments.emplace_back();
    entry["name"] = parameter.name;
    entry["scalar"] = parameter.scalar->name;
    entry["type"] = nameOf(parameter.scalar->type);
    if (parameter.scalar->type == ElementType::I64)
      entry["word"] = parameter.word == 0 ? "low" : "high";
  }
  return arguments;
}

static Json describePlacements(const DstLayout &layout,
                               const Signature &signature,
                               llvm::ArrayRef<Placement> placements) {
  Json entries = Json::array();
  for (const Placement &placement : placements) {
    auto [first, last] = layout.tileRange(placement);
    entries.push_back({{"view", signature.views[placement.view].name},
                       {"part", placement.part},
                       {"tiles", rangeOf(first, last)},
                       {"first_column", placement.column},
                       {"column_step", placement.step},
                       {"whole_tiles", placement.natural},
                       {"negated", placement.negated}});
  }
  return entries;
}

static Json describeDst(const DstLayout &layout, const Signature &signature) {
  int tiles = layout.dataTiles + layout.spillTiles;
  Json dst = {
      {"mode", modeName(layout.mode)},
      {"tiles", tiles},
      {"fits_half", fitsHalfOfDst(layout)},
      {"rows", kTileSide},
      {"columns", layout.columns},
      {"inputs", describePlacements(layout, signature, layout.inputs)},
      {"outputs", describePlacements(layout, signature, layout.outputs)},
      {"spill_tiles", rangeOf(layout.dataTiles, tiles - 1)}};
  if (layout.takesSpans)
    dst["spans"] = true;
  if (layout.stage != StageKind::Whole)
    dst["kept_tiles"] = rangeOf(0, layout.tilesOfSlots(layout.keptSlots) - 1);
  return dst;
}

static Json describeRegisters(const TileProgram &program) {
  Json registers = Json::array();
  for (const RegisterUse &use : program.registers)
    registers.push_back({{"lreg", use.number},
                         {"name", use.name},
                         {"set_by_init", use.setByInit}});
  return registers;
}

Json describeInterface(const TileProgram &program, const Signature &signature,
                       CallCost cost) {
  Symbols symbols(signature.name);
  int tiles = resultTiles(program.layout, signature);
  return Json{
      {"header", symbols.header},
      {"namespace", "ckernel::sfpu"},
      {"symbol", symbols.calculate},
      {"init_symbol", symbols.init},
      {"tile_symbol", symbols.tile},
      {"arguments", describeArguments(parametersOf(program, signature))},
      {"per_face", servesFaces(program)},
      {"dst", describeDst(program.layout, signature)},
      {"registers", describeRegisters(program)},
      {"state",
       {{"replay_slots", program.replaySlots},
        {"address_slots", program.addressSlots},
        {"reads_prng", program.drawsFromPrng},
        {"advances_prng", program.advancesPrng}}},
      {"cost",
       {{"source", "modelled"},
        {"cycles_per_tile", perTile(cost, tiles).cycles},
        {"words_per_tile", perTile(cost, tiles).words},
        {"cycles_per_call", cost.cycles},
        {"words_per_call", cost.words},
        {"tiles_per_call", tiles},
        {"init_words", program.init.size()}}}};
}

//===----------------------------------------------------------------------===//
// The opening comment
//===----------------------------------------------------------------------===//

static std::string nameTiles(int first, int last) {
  return first == last ? formatText("tile {0}", first)
                       : formatText("tiles {0}-{1}", first, last);
}

static std::string explainPlacement(const DstLayout &layout,
                                    const Signature &signature,
                                    const Placement &placement) {
  const View &view = signature.views[placement.view];
  IndexMap map = layoutOf(signature).firstOf(view.name);
  std::string text = view.name;
  if (isRopeTable(view, signature))
    text = placement.part == 0 ? "each pair's cosine" : "each pair's sine";
  else if (map.channels.interleaved)
    text += placement.part == 0 ? ", even elements" : ", odd elements";
  else if (map.channels.parts == 2)
    text += placement.part == 0 ? ", first half" : ", second half";
  if (placement.negated)
    text += ", negated";
  if (map.lookup)
    text += ", at each row's position";
  else if (view.summed)
    text += ", each row's term of the sum, in f32";
  else if (!map.has(Source::Row) || !map.has(Source::Channel))
    text += ", repeated to fill the tile";
  if (view.type == ElementType::Bool)
    text += ", as 1.0 or 0.0";
  if (placement.step != 1 || placement.column % kTileSide != 0 ||
      layout.columns % kTileSide != 0)
    text +=
        formatText("; column c at {0} + {1}c", placement.column % kTileSide,
                   placement.step == 1 ? "" : std::to_string(placement.step));
  return text;
}

/// Nothing, unless the tensors' own tiles are all that the kernel needs.
static std::string explainRopeTiles(const DstLayout &layout,
                                    const Signature &signature) {
  std::string text;
  for (const TileSource &source :
       findTileSources(layout, layout.inputs, 0, signature)) {
    std::optional<int64_t> tile = source.wholeTile();
    // Lanewise's tables hold the negated sines before the others.
    if (source.negated)
      tile = (*source.columns.front() - signature.options.width) / kTileSide;
    if (!tile)
      return "";
    text += formatText("    tile {0,-2} {1}, tile {2}{3}\n", source.tile,
                       source.tensor, source.advance ? "j + " : "", *tile);
  }
  return formatText(
      "  For each j below {0}, copy these, counting tiles along a "
      "row of the tensor:\n{1}",
      llvm::divideCeilSigned(signature.options.width, layout.columns), text);
}

static std::string explainTable(const DstLayout &layout,
                                const Signature &signature) {
  if (layout.stage != StageKind::Whole ||
      llvm::none_of(signature.views, [&](const View &view) {
        return isRopeTable(view, signature);
      }))
    return "";
  return formatText(
      "  cos and sin are the tensors of {0} channels that "
      "`lanewise table` writes. They have a\n  pair's sine at its "
      "second channel, and that sine negated at its first.\n{1}",
      2 * signature.options.width, explainRopeTiles(layout, signature));
}

static std::string explainDst(const DstLayout &layout,
                              const Signature &signature) {
  std::string text =
      formatText("Dst, in {0} mode, from the tile `index`. A call covers 32 "
                 "rows of {1} columns.\n",
                 modeName(layout.mode), layout.columns);
  if (layout.keptSlots > 0)
    text += formatText("  kept    {0,-11} what the stages leave each other\n",
                       nameTiles(0, layout.tilesOfSlots(layout.keptSlots) - 1));
  for (bool isInput : {true, false}) {
    for (const Placement &placement :
         isInput ? layout.inputs : layout.outputs) {
      auto [first, last] = layout.tileRange(placement);
      text += formatText("  {0,-7} {1,-11} {2}\n", isInput ? "in" : "out",
                         nameTiles(first, last),
                         explainPlacement(layout, signature, placement));
    }
  }
  int tiles = layout.dataTiles + layout.spillTiles;
  if (layout.spillTiles > 0)
    text += formatText("  scratch {0,-11} spilled values\n",
                       nameTiles(layout.dataTiles, tiles - 1));
  if (llvm::any_of(layout.outputs, std::mem_fn(&Placement::natural)))
    text += "  A head is cut into tiles at multiples of 32 channels. Its other "
            "channels keep their bits.\n";
  if (layout.takesSpans)
    text += "  Each row of a call is one whole head or group.\n";
  if (int64_t width = signature.options.width;
      layout.takesSpans && width > 0 && width < layout.columns &&
      !layoutOf(signature).heads.empty())
    text += formatText(
        "  Its first {0} columns are the view's own channels. The head's other "
        "channels\n  follow, shared out among the parts in the same way.\n",
        width);
  text += explainTable(layout, signature);
  if (layout.mode == DstMode::FP32)
    text += "  Set fp32_dest_acc_en.\n";
  if (!fitsHalfOfDst(layout))
    text += "  This is more than half of Dst: set dst_full_sync_en.\n";
  return text;
}

static std::string explainState(const TileProgram &program) {
  std::vector<std::string> kept, scratch;
  for (const RegisterUse &use : program.registers)
    if (use.setByInit || use.number < kGeneralRegisterCount)
      (use.setByInit ? kept : scratch).push_back(std::to_string(use.number));
  std::string text =
      "State. Run the init after the matrix unit's inits, which overwrite "
      "address slot 6 and the replay\nbuffer, and again after any other SFPU "
      "op "
      "or its init. copy_tile and matmul_tiles spoil nothing.\n";
  auto addLine = [&](const char *what, const std::string &which) {
    text += formatText("  {0,-25} {1}\n", what, which.empty() ? "none" : which);
  };
  addLine("LRegs set by the init", llvm::join(kept, ", "));
  addLine("LRegs a call overwrites", llvm::join(scratch, ", "));
  addLine("address slots set",
          formatText("{0}", llvm::make_range(program.addressSlots.begin(),
                                             program.addressSlots.end())));
  addLine("replay slots",
          program.replaySlots == 0
              ? ""
              : formatText("0-{0}{1}", program.replaySlots - 1,
                           program.replaySlots > kReplaySlotCount / 2
                               ? "; this breaks a matmul on the same thread, "
                                 "so use the _pack forms with one"
                               : ""));
  addLine("random generator", program.drawsFromPrng
                                  ? "drawn from; seed it with init_prng_seed"
                              : program.advancesPrng ? "advanced by rounding"
                                                     : "untouched");
  return text;
}

static std::string explainParameter(const Parameter &parameter) {
  const Scalar &scalar = *parameter.scalar;
  if (parameter.isPrepared)
    return scalar.name + (scalar.type == ElementType::F32
                              ? ", as the bits of an f32"
                              : ", an i32");
  if (scalar.name == columnOffsetScalar)
    return "the tile's first column in the whole tensor, a multiple of 32";
  return formatText("the {0} word of {1}", parameter.word == 0 ? "low" : "high",
                    scalar.name == offsetScalar
                        ? "the tile's first row in the whole tensor"
                        : "the seed");
}

static std::string explainCall(const TileProgram &program,
                               const Signature &signature) {
  std::string text = formatText(
      "Call {0}_init(), and then {0}(index, ...) for each tile.\nTheir _pack "
      "forms run on the pack thread, after tile_regs_wait(). Inside the LLK's "
      "wrapper,\n{1} runs {2}.\n",
      Symbols(signature.name).tile, Symbols(signature.name).calculate,
      servesFaces(program)
          ? "once a tile (RC_custom, 32) or once a face (RC, 8)"
          : "once for all its tiles (RC_custom), never once a face");
  for (const Parameter &parameter : parametersOf(program, signature))
    text += formatText("  {0,-19} {1}\n", parameter.name,
                       explainParameter(parameter));
  return text;
}

std::string explainInterface(const TileProgram &program,
                             const Signature &signature, CallCost cost,
                             llvm::StringRef marker) {
  cost = perTile(cost, resultTiles(program.layout, signature));
  std::string prose = formatText(
      "{0}, for the SFPU of {1}. Generated by Lanewise.\n\n{2}\n{3}\n{4}\n"
      "Cost: {5} modelled cycles and {6} words issued for each tile.",
      signature.name, chipName(program.chip),
      explainDst(program.layout, signature), explainState(program),
      explainCall(program, signature), cost.cycles, cost.words);
  std::string text;
  for (llvm::StringRef line : llvm::split(prose, '\n'))
    text += (marker + (line.empty() ? "" : " ") + line + "\n").str();
  return text;
}

} // namespace lanewise::tensix
