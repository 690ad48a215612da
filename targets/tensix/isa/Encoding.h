// Converts instructions to and from 32-bit words, and prints them.

#ifndef LANEWISE_TARGETS_TENSIX_ISA_ENCODING_H
#define LANEWISE_TARGETS_TENSIX_ISA_ENCODING_H

#include "lanewise/support/Status.h"
#include "targets/tensix/isa/InstructionTable.h"

#include <string>

namespace lanewise::tensix {

/// Fails, naming the field and its valid values, unless the chip and
/// Tenstorrent's simulator accept the instruction.
Status verify(Chip chip, const Instruction &instruction);

/// The word as it is issued, before the rotation that embeds it in RISC-V code.
Result<uint32_t> encode(Chip chip, const Instruction &instruction);

/// The inverse of encode. It fails on every word that encode cannot give.
Result<Instruction> decode(Chip chip, uint32_t word);

/// What to pass for one argument of the vendor's macro. The macros do not mask,
/// so a negative immediate is reduced to the width of its field.
uint32_t argumentBits(Chip chip, const Instruction &instruction,
                      Argument argument);

/// For example "SFPMAD va=L1 vb=L2 vc=L9 vd=L0 mod=1". Fields come in the order
/// of the vendor's macro. Some chip must accept the modifier.
std::string disassemble(const Instruction &instruction);

/// A word as eight hex digits.
std::string formatWord(uint32_t word);

} // namespace lanewise::tensix

#endif // LANEWISE_TARGETS_TENSIX_ISA_ENCODING_H
