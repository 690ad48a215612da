// A small kernel from text, run through the recipes and the interpreter.

#ifndef LANEWISE_TESTS_LOWERING_TESTKERNEL_H
#define LANEWISE_TESTS_LOWERING_TESTKERNEL_H

#include "MachineModel.h"

#include "ir/Diagnostics.h"
#include "lanewise/ir/Passes.h"
#include "lanewise/lowering/Pipeline.h"
#include "lowering/recipes/Recipe.h"
#include "mlir/Parser/Parser.h"
#include "mlir/Pass/PassManager.h"
#include "llvm/Support/FormatVariadic.h"

#include <bit>
#include <cmath>
#include <gtest/gtest.h>

namespace lanewise::recipes {

struct Model {
  const char *chip;
  MachineModel arithmetic;
};

inline constexpr Model cpu = {"cpu", {MachineKind::Cpu}};
inline constexpr Model gpuHigh = {"gfx942", {MachineKind::Gpu, 1}};
inline constexpr Model gpuLow = {"gfx942", {MachineKind::Gpu, -1}};
inline constexpr Model wormhole = {"wormhole", {MachineKind::Wormhole}};
inline constexpr Model blackhole = {"blackhole", {MachineKind::Blackhole}};

inline float asFloat(uint32_t bits) { return std::bit_cast<float>(bits); }

/// A kernel that stores %y, which `body` computes from %x and %z.
class TestKernel {
public:
  explicit TestKernel(llvm::StringRef body, llvm::StringRef type = "f32",
                      llvm::StringRef attributes = "",
                      llvm::StringRef inputType = "f32")
      : context(lw::createContext()) {
    std::string text = llvm::formatv(
        R"(lw.kernel @k(input "x" : {3}, input "z" : f32, output "y" : {0}) {1} {{
             %x = lw.load "x" : f32
             %z = lw.load "z" : f32
             {2}
             lw.store %y, "y" : f32
           })",
        type, attributes, body, inputType);
    // Only a module with a target may hold a slope.
    if (body.contains("lw.slope"))
      text =
          R"(module attributes {lw.target = #lw.target<"cpu">} {)" + text + "}";
    module = mlir::parseSourceString<mlir::ModuleOp>(text, context.get());
  }

  lw::KernelOp kernel() { return *module->getOps<lw::KernelOp>().begin(); }

  Column run(const Model &model, llvm::ArrayRef<Column> inputs) {
    Status status = runPasses(*module, [&](mlir::OpPassManager &passes) {
      passes.addPass(lw::createSetTargetPass({model.chip}));
      addRecipePasses(passes);
    });
    EXPECT_TRUE(status.ok()) << status.message();
    return interpret(kernel(), model.arithmetic, inputs);
  }

  mlir::Operation *function() {
    return kernel().getBody()->back().getPrevNode();
  }

  /// Expands %y alone, for an x of at most `highest`.
  void apply(MachineKind machine, const Recipe &recipe, double gain,
             float highest) {
    mlir::Operation *op = function();
    mlir::ImplicitLocOpBuilder builder(op->getLoc(), op);
    RecipeBuilder e(builder, builder.getF32Type(), machine);
    e.assume(kernel().getBody()->front().getResult(0), {.hi = highest});
    op->getResult(0).replaceAllUsesWith(
        applyRecipe(e, recipe, op, op->getOperands(), gain));
    lw::canonicalizeOrder(kernel());
  }

private:
  std::unique_ptr<mlir::MLIRContext> context;
  mlir::OwningOpRef<mlir::ModuleOp> module;
};

/// All pairs of values at which exact ops tend to go wrong, as floats or as
/// integers.
inline std::array<Column, 2> pairsOfEdges() {
  constexpr uint32_t edges[] = {
      0x00000000, 0x80000000, 0x00800000, 0x00800001, 0x80800000, 0x80800001,
      0x3f800000, 0xbf800000, 0x3f7fffff, 0x3f808000, 0x3f818000, 0xbf818001,
      0x3fc00000, 0xc0200000, 0x471c4080, 0xc77fff80, 0x4affffff, 0x4effffff,
      0xcf000000, 0x7f7fffff, 0xff7fffff, 0x7f800000, 0xff800000, 0x7f800001,
      0x7fc00000, 0xffffffff, 0x7fffffff, 0x01000001, 0xfeffff7f};
  Column x, z;
  for (uint32_t first : edges)
    for (uint32_t second : edges)
      x.push_back(first), z.push_back(second);
  return {x, z};
}

} // namespace lanewise::recipes

#endif // LANEWISE_TESTS_LOWERING_TESTKERNEL_H
