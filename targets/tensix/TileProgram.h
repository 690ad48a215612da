// A kernel compiled for the SFPU, as plain data. The code generator makes it;
// the header, the words, the manifest and simulated runs are all made from it.

#ifndef LANEWISE_TARGETS_TENSIX_TILEPROGRAM_H
#define LANEWISE_TARGETS_TENSIX_TILEPROGRAM_H

#include "targets/tensix/Tiling.h"

#include <string>
#include <variant>
#include <vector>

namespace lanewise::tensix {

/// One operation of the RISC-V core, on 32-bit patterns. Floats are IEEE f32,
/// and comparisons give 0 or 1.
struct Uniform {
  enum Kind : uint8_t {
    /// `bits`.
    Constant,
    /// Word `bits` (0 low, 1 high) of the scalar called `scalar`.
    Scalar,
    /// The trips made so far by the loop at depth `bits` (0 is outermost).
    LoopIndex,
    AddFloat,
    SubtractFloat,
    MultiplyFloat,
    DivideFloat,
    /// Both are false for NaN.
    LessFloat,
    EqualFloat,
    IntToFloat,
    /// Toward zero. It saturates, and NaN gives 0.
    FloatToInt,
    Add,
    Subtract,
    Multiply,
    And,
    Or,
    Xor,
    /// Amounts are from 0 to 31.
    ShiftLeft,
    ShiftRight,
    ShiftRightSigned,
    Less,
    LessUnsigned,
    Equal,
    /// The second operand if the first is not 0, and otherwise the third.
    Select,
  };

  Kind kind = Constant;
  /// Earlier entries of TileProgram::uniforms.
  std::vector<unsigned> operands;
  uint32_t bits = 0;
  std::string scalar;

  bool operator==(const Uniform &) const = default;
};

/// One word to issue.
struct Step {
  Instruction instruction;
  /// For SFPLOADI: the uniform, below 2^16, that replaces `instruction.imm`.
  std::optional<unsigned> immediate;
  std::string comment;
};

struct Loop;
using Sequence = std::vector<std::variant<Step, Loop>>;

/// A loop on the RISC-V core.
struct Loop {
  int trips = 0;
  Sequence body;
};

struct RegisterUse {
  int number = 0;
  /// A C++ identifier, which the comments of the steps also use.
  std::string name;
  /// The init sets it, and it must be left alone between calls.
  bool setByInit = false;
};

struct TileProgram {
  Chip chip = Chip::Wormhole;
  DstLayout layout;
  std::vector<Uniform> uniforms;
  /// It has no loops and no run-time immediates.
  Sequence init;
  /// One whole call, from a Dst counter of 0. It leaves the saved counter.
  Sequence call;
  /// If not 0, `call` has one loop, each trip of which covers this many of the
  /// tile's 32 vectors, in order. With fewer trips it serves a single face.
  int vectorsPerTrip = 0;
  /// The trips that the steps before and after that loop stand for.
  int peeledTrips = 0;

  /// Every register that the steps name, in order, constant ones included.
  std::vector<RegisterUse> registers;
  /// The replay slots used, from slot 0.
  int replaySlots = 0;
  /// Address slots that the init programs.
  std::vector<int> addressSlots;
  /// Whether results depend on the SFPU's generator, and whether it advances.
  bool drawsFromPrng = false;
  bool advancesPrng = false;
};

/// What one call takes in the simulator's model. That depends on neither data
/// nor scalars.
struct CallCost {
  int64_t cycles = 0;
  int64_t words = 0;
};

} // namespace lanewise::tensix

#endif // LANEWISE_TARGETS_TENSIX_TILEPROGRAM_H
