// The lw dialect: its attributes and ops.

#ifndef LANEWISE_IR_DIALECT_H
#define LANEWISE_IR_DIALECT_H

#include "lanewise/ir/Signature.h"
#include "lanewise/ir/Target.h"
#include "mlir/Bytecode/BytecodeOpInterface.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/IR/BuiltinOps.h"
#include "mlir/IR/SymbolTable.h"
#include "mlir/Interfaces/ViewLikeInterface.h"

#include "lanewise/ir/Dialect.h.inc"
#include "lanewise/ir/Enums.h.inc"
#define GET_ATTRDEF_CLASSES
#include "lanewise/ir/Attributes.h.inc"
#define GET_OP_CLASSES
#include "lanewise/ir/Ops.h.inc"

namespace lanewise::lw {

inline constexpr llvm::StringLiteral versionAttrName = "lw.version";
inline constexpr llvm::StringLiteral targetAttrName = "lw.target";

/// A context with the lw dialect loaded, which starts no threads.
std::unique_ptr<mlir::MLIRContext> createContext();

/// An empty module of the current format version.
mlir::OwningOpRef<mlir::ModuleOp> createModule(mlir::MLIRContext &context);

/// The target of the module that is, or encloses, `op`.
std::optional<Target> getTarget(mlir::Operation *op);

/// f32, i32 or i1: how elements of `type` appear in a body.
mlir::Type getBodyType(mlir::MLIRContext *context, ElementType type);

/// The type of a view of a host's tensor whose elements have `type`.
std::optional<ElementType> getViewType(mlir::Type type);

/// Whether a kernel may be written with `op`; emits an error at it if not.
/// Every back end compiles every op that passes.
mlir::LogicalResult verifyBodyOp(mlir::Operation *op);

} // namespace lanewise::lw

#endif // LANEWISE_IR_DIALECT_H
