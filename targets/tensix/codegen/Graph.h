// One step of a kernel as plain data. Code generation tries dozens of schedules
// for a kernel, and each must be far cheaper than a copy of the IR.

#ifndef LANEWISE_TARGETS_TENSIX_CODEGEN_GRAPH_H
#define LANEWISE_TARGETS_TENSIX_CODEGEN_GRAPH_H

#include "targets/tensix/TileProgram.h"
#include "llvm/ADT/SmallVector.h"

#include <bitset>
#include <memory>

namespace lanewise::tensix {

inline constexpr int kNoRegister = -1;
using RegisterSet = std::bitset<kGeneralRegisterCount>;

/// What a variant does with one of its registers.
enum class Use : uint8_t {
  Read,
  /// SFPSTORE cannot name LReg12 and up.
  Store,
  Overwrite,
  /// SFPSWAP writes both operands, but a constant register ignores that.
  Swap,
  /// These two have no operand. A result may reuse a register that is read.
  Result,
  Scratch,
};

/// One register that a variant names, and what it does with it.
struct Port {
  Use use = Use::Read;
  int operand = 0;
  /// The lookup instructions have no say in their registers.
  int fixed = kNoRegister;

  bool hasOperand() const { return use < Use::Result; }
};

/// One way to compute a node: instructions that stay together. In them,
/// register kRegisterCount + n stands for port n. In their comments, @r stands
/// for the result and @0 to @9 for the operands.
struct Variant {
  llvm::SmallVector<Step, 1> code;
  llvm::SmallVector<Port, 4> ports;
  /// Where the result is left, if there is one.
  std::optional<int> resultPort;
};

/// What the copies of a node share. All variants give the same bits.
struct Computation {
  std::vector<Variant> variants;

  /// The address that it loads or stores.
  std::optional<int> address;
  bool advancesPrng = false;
  bool draws = false;

  bool isLoad() const { return address && hasResult(); }
  bool isStore() const { return address && !hasResult(); }
  bool hasResult() const { return variants.front().resultPort.has_value(); }
};

/// A value that needs no other: a constant, or a scalar from the RISC-V core.
struct Splat {
  /// The SFPLOADIs that put it in a register.
  llvm::SmallVector<Step, 2> fill;
  /// How comments show it.
  std::string text;
  /// The register that always holds it, or the one that a lookup wants it in.
  int builtIn = kNoRegister;
  int wanted = kNoRegister;
  bool changesEachStep = false;

  bool isConstant() const { return fill.empty() || !fill.front().immediate; }
};

/// A node's place in its graph, which also stands for its result.
using NodeId = int;

/// It has either a splat or a computation.
struct Node {
  std::shared_ptr<const Splat> splat;
  std::shared_ptr<const Computation> computation;
  llvm::SmallVector<NodeId, 4> operands;
  /// Comments call its result by these two.
  int number = 0;
  int copy = 0;
};

/// In an order that keeps few values live.
using Graph = std::vector<Node>;

struct Body {
  Chip chip = Chip::Wormhole;
  Tiling tiling;
  std::vector<Uniform> uniforms;
  Graph graph;
};

/// Makes a value again where it has not been used for a while, which frees its
/// register in between. That may take up to `maxSize` nodes, from loads up.
Graph withReloads(const Graph &graph, int maxSize);

/// Several steps in a row, which share their splats.
Graph unroll(const Graph &graph, int copies);

/// The registers that the graph's lookups need.
RegisterSet fixedRegisters(const Graph &graph);

/// Whether an instruction of the graph draws from the generator.
bool drawsFromPrng(const Graph &graph);

} // namespace lanewise::tensix

#endif // LANEWISE_TARGETS_TENSIX_CODEGEN_GRAPH_H
