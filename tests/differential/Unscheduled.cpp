#include "tests/differential/Unscheduled.h"

#include "builders/KernelModule.h"
#include "ir/Diagnostics.h"
#include "lanewise/emit/Pipeline.h"
#include "targets/tensix/codegen/Assemble.h"
#include "targets/tensix/codegen/ReadBody.h"
#include "targets/tensix/run/Executable.h"
#include "targets/tensix/sim/Execute.h"

namespace lanewise::tensix {

/// Registers from kRegisterCount up are virtual: first those of a node's ports,
/// then one for each value.
static int registerOf(NodeId value) { return 2 * kRegisterCount + value; }

static Step move(int from, int to) {
  return {{.opcode = Opcode::SFPMOV, .vd = to, .vc = from}};
}

static void appendNode(const Node &node, NodeId id, Sequence &trip) {
  if (node.splat) {
    if (node.splat->fill.empty())
      trip.push_back(move(node.splat->builtIn, registerOf(id)));
    for (Step step : node.splat->fill) {
      step.instruction.vd = registerOf(id);
      trip.push_back(step);
    }
    return;
  }
  const Variant &variant = node.computation->variants.front();
  for (auto [index, port] : llvm::enumerate(variant.ports))
    if (port.hasOperand())
      trip.push_back(move(registerOf(node.operands[port.operand]),
                          port.fixed == kNoRegister ? kRegisterCount + index
                                                    : port.fixed));
  llvm::append_range(trip, variant.code);
  if (variant.resultPort)
    trip.push_back(move(kRegisterCount + *variant.resultPort, registerOf(id)));
}

/// Lends each virtual register a real one, from LReg7 down so as to spare the
/// lookup tables.
static Status runVirtual(Chip chip, llvm::ArrayRef<Instruction> instructions,
                         std::vector<Lanes> &registers, State &state) {
  for (Instruction instruction : instructions) {
    int virtualResult = instruction.vd, spare = kGeneralRegisterCount;
    for (int *field :
         {&instruction.vd, &instruction.va, &instruction.vb, &instruction.vc}) {
      if (*field >= kRegisterCount) {
        state.lreg[--spare] = registers[*field];
        *field = spare;
      }
    }
    LW_TRY(execute(chip, instruction, state));
    registers[virtualResult] = state.lreg[instruction.vd];
  }
  return {};
}

Result<std::unique_ptr<Executable>> loadUnscheduled(const Kernel &kernel,
                                                    std::string_view name) {
  LW_ASSIGN(Target target, findTarget(name));
  LW_ASSIGN(KernelModule source, KernelModule::open(kernel));
  LW_TRY(runPasses(*source.module, [&](mlir::OpPassManager &passes) {
    addLoweringPasses(passes, target);
    backendOf(target).addPasses(passes, target);
  }));
  LW_ASSIGN(Body body, readBody(source.kernel()));

  Sequence trip;
  for (auto [id, node] : llvm::enumerate(body.graph))
    appendNode(node, id, trip);
  trip.push_back(Step{stepCounter(body.tiling.stride())});
  return createTileExecutable(
      {{.chip = body.chip,
        .layout = body.tiling.layout,
        .uniforms = body.uniforms,
        .call = loopOverTile(body.tiling, 1, std::move(trip))}},
      kernel.signature(),
      [chip = body.chip,
       registers = std::vector<Lanes>(registerOf(body.graph.size()))](
          llvm::ArrayRef<Instruction> instructions, State &state) mutable {
        return runVirtual(chip, instructions, registers, state);
      });
}

} // namespace lanewise::tensix
