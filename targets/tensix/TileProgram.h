// A kernel compiled for the SFPU, as plain data. The code generator makes it;
// the header, the words, the manifest and simulated runs are all made from it.

#ifndef LANEWISE_TARGETS_TENSIX_TILEPROGRAM_H
#define LANEWISE_TARGETS_TENSIX_TILEPROGRAM_H

#include "targets/tensix/sim/Dst.h"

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

/// Where one part of a view lies in Dst. Tiles are thought of as side by side:
/// Dst column n is column n % 32 of tile n / 32. A call's row r and column c
/// are at row r and Dst column `column + step * c`. Views that are not indexed
/// by element are laid out the same way, with their values repeated or, for a
/// table, with the rows that the positions pick.
struct Placement {
  /// Among the signature's views.
  unsigned view = 0;
  unsigned part = 0;
  int column = 0;
  int step = 1;
  /// The tiles are those of a head, cut at multiples of 32 channels, and are
  /// copied in and out whole. Two parts may share a tile. Channels outside the
  /// view keep their bits.
  bool natural = false;
  /// Dst holds the value with its sign flipped, as RoPE's sine tiles do.
  bool negated = false;
};

/// In FP32 mode a bf16 is held as the f32 of the same value. A bool is 1.0 or
/// 0.0, and an i32 is its two's complement bits.
struct DstLayout {
  DstMode mode = DstMode::BF16;
  /// One call covers 32 rows of this many of the kernel's columns. The scalars
  /// `offset` and `column_offset` include the place of that block.
  int columns = kTileSide;
  std::vector<Placement> inputs;
  std::vector<Placement> outputs;
  /// The tiles from 0 that inputs and outputs take, and the scratch after them.
  int dataTiles = 0;
  int spillTiles = 0;
  /// What a call's cycles are divided by, to give cycles a tile.
  int resultTiles = 1;
};

struct RegisterUse {
  int number = 0;
  /// A C++ identifier, which the comments of the steps also use.
  std::string name;
  std::string comment;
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

  /// Every register that the steps name, in order, constant ones included.
  std::vector<RegisterUse> registers;
  /// The replay slots used, from slot 0.
  int replaySlots = 0;
  /// Address slots that the init programs. Slot 7 must leave the counter alone.
  std::vector<int> addressSlots;
  /// Whether results depend on the SFPU's generator, and whether it advances.
  bool drawsFromPrng = false;
  bool advancesPrng = false;
};

} // namespace lanewise::tensix

#endif // LANEWISE_TARGETS_TENSIX_TILEPROGRAM_H
