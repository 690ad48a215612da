// Translates a body's scalar ops into operations of the RISC-V core.

#ifndef LANEWISE_TARGETS_TENSIX_CODEGEN_UNIFORMS_H
#define LANEWISE_TARGETS_TENSIX_CODEGEN_UNIFORMS_H

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "targets/tensix/TileProgram.h"

#include <map>

namespace lanewise::tensix {

class UniformTable {
public:
  /// A place in the table.
  using Id = unsigned;

  /// Takes in one more op, after those that define its operands.
  void add(mlir::Operation *op) { ids[op->getResult(0)] = translate(op); }

  Id lowHalf(mlir::Value scalar);
  Id highHalf(mlir::Value scalar);
  bool changesEachStep(mlir::Value scalar) const {
    return isStepped[ids.at(scalar)];
  }

  std::vector<Uniform> take() && { return std::move(uniforms); }

private:
  Id intern(Uniform uniform);
  Id constant(uint32_t bits) { return intern({.bits = bits}); }
  Id apply(Uniform::Kind kind, std::vector<Id> operands) {
    return intern({kind, std::move(operands)});
  }
  Id applyWith(Uniform::Kind kind, Id operand, uint32_t bits) {
    return apply(kind, {operand, constant(bits)});
  }
  Id logicalNot(Id truth) { return applyWith(Uniform::Xor, truth, 1); }
  Id isNumber(Id x) { return apply(Uniform::EqualFloat, {x, x}); }

  Id translate(mlir::Operation *op);
  Id firstRow();
  Id compare(mlir::arith::CmpFPredicate predicate, Id a, Id b);
  Id compare(mlir::arith::CmpIPredicate predicate, Id a, Id b);
  Id extremum(mlir::Operation *op, Id a, Id b);

  std::vector<Uniform> uniforms;
  std::vector<bool> isStepped;
  llvm::DenseMap<mlir::Value, Id> ids;
  std::map<std::tuple<Uniform::Kind, std::vector<Id>, uint32_t, std::string>,
           Id>
      known;
};

} // namespace lanewise::tensix

#endif // LANEWISE_TARGETS_TENSIX_CODEGEN_UNIFORMS_H
