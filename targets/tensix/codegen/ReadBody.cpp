#include "targets/tensix/codegen/ReadBody.h"

#include "support/Text.h"
#include "targets/tensix/codegen/Splats.h"
#include "targets/tensix/codegen/Uniforms.h"
#include "targets/tensix/codegen/Variants.h"
#include "targets/tensix/dialect/TilingAttr.h"

using namespace mlir;

namespace lanewise::tensix {
namespace {

class BodyReader {
public:
  explicit BodyReader(Chip chip) : chip(chip) {}

  void read(Operation *op);
  Body finish(Tiling tiling) && {
    return {chip, std::move(tiling), std::move(uniforms).take(),
            std::move(graph)};
  }

private:
  NodeId addNode(Node node) {
    graph.push_back(std::move(node));
    return graph.size() - 1;
  }
  NodeId addSplat(Splat splat) {
    return addNode({.splat = std::make_shared<Splat>(std::move(splat))});
  }
  NodeId addConstant(uint32_t bits, bool isFloat, int wanted = kNoRegister);
  NodeId readSplat(sfpu::SplatOp op);
  NodeId readInstruction(Operation *op);

  Chip chip;
  Graph graph;
  UniformTable uniforms;
  DenseMap<Value, NodeId> ids;
  DenseMap<std::pair<uint64_t, int>, NodeId> constants;
  int scalarCount = 0;
  int valueCount = 0;
};

NodeId BodyReader::addConstant(uint32_t bits, bool isFloat, int wanted) {
  auto [entry, isNew] = constants.try_emplace({bits, wanted});
  if (isNew) {
    Splat splat = constantSplat(bits, isFloat);
    splat.wanted = wanted;
    if (wanted != kNoRegister)
      splat.builtIn = kNoRegister;
    entry->second = addSplat(std::move(splat));
  }
  return entry->second;
}

NodeId BodyReader::readSplat(sfpu::SplatOp op) {
  Value scalar = op.getScalar();
  if (std::optional<uint32_t> bits = sfpu::constantBits(op))
    return addConstant(*bits, scalar.getType().isF32());
  auto named = scalar.getDefiningOp<lw::ScalarOp>();
  unsigned high = uniforms.highHalf(scalar), low = uniforms.lowHalf(scalar);
  Splat splat = scalarSplat(named ? named.getScalarName().str()
                                  : formatText("scalar{0}", scalarCount++),
                            high, low);
  splat.changesEachStep = uniforms.changesEachStep(scalar);
  return addSplat(std::move(splat));
}

NodeId BodyReader::readInstruction(Operation *op) {
  Encodings encodings = encodingsOf(op, chip);
  Node node{.computation =
                std::make_shared<Computation>(std::move(encodings.computation)),
            .number = valueCount};
  valueCount += op->getNumResults();
  for (Value operand : encodings.operands)
    node.operands.push_back(ids.at(operand));
  if (auto lookup = dyn_cast<sfpu::LutOp>(op))
    for (auto [word, reg] : llvm::zip(lookup.getTable(), kTableRegisters))
      node.operands.push_back(addConstant(word, /*isFloat=*/false, reg));
  return addNode(std::move(node));
}

void BodyReader::read(Operation *op) {
  if (auto splat = dyn_cast<sfpu::SplatOp>(op))
    ids[splat] = readSplat(splat);
  else if (auto lane = dyn_cast<sfpu::LaneOp>(op))
    ids[lane] = addSplat({.text = "twice_lane", .builtIn = lreg::kTwiceLane});
  else if (isa<sfpu::StoreOp>(op))
    readInstruction(op);
  else if (!isa<VectorType>(op->getResult(0).getType()))
    uniforms.add(op);
  else if (!isAbsorbed(op))
    ids[op->getResult(0)] = readInstruction(op);
}

} // namespace

Result<Body> readBody(lw::KernelOp kernel) {
  LW_ASSIGN(Tiling tiling, getTiling(kernel));
  BodyReader reader(*parseChip(lw::getTarget(kernel)->name));
  for (Operation &op : *kernel.getBody())
    reader.read(&op);
  return std::move(reader).finish(std::move(tiling));
}

} // namespace lanewise::tensix
