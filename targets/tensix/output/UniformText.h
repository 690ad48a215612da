// Prints uniforms as C++ for the RISC-V core.

#ifndef LANEWISE_TARGETS_TENSIX_OUTPUT_UNIFORMTEXT_H
#define LANEWISE_TARGETS_TENSIX_OUTPUT_UNIFORMTEXT_H

#include "targets/tensix/output/Interface.h"

namespace lanewise::tensix {

/// Each uniform is computed in the outermost scope that knows its operands.
/// Scopes are numbered: the struct of scalars, the call, then each loop.
class UniformText {
public:
  static constexpr unsigned kStructScope = 0;
  static constexpr unsigned kCallScope = 1;

  /// `structPrefix` leads a member of the struct outside it. The program must
  /// outlive this object.
  UniformText(const TileProgram &program, std::vector<Parameter> parameters,
              std::string structPrefix);

  /// "u1 = ..." for each uniform of `scope` that the sequence needs, in order.
  std::vector<std::string> definitions(const Sequence &sequence,
                                       unsigned scope) const;
  /// An expression for a step's immediate.
  std::string immediate(unsigned uniform) const;

  /// What the expressions call, to come before them. It may be empty.
  llvm::StringRef helpers() const;

  static std::string loopIndexName(unsigned depth);

private:
  std::string expression(unsigned index, unsigned scope) const;
  std::string operand(unsigned index, unsigned scope) const;

  llvm::ArrayRef<Uniform> uniforms;
  std::vector<Parameter> parameters;
  std::string structPrefix;
  std::vector<unsigned> scopes;
  /// Empty for a constant, and for an immediate that is written in place.
  std::vector<std::string> names;
};

} // namespace lanewise::tensix

#endif // LANEWISE_TARGETS_TENSIX_OUTPUT_UNIFORMTEXT_H
