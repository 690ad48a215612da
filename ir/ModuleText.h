// Modules to and from text.

#ifndef LANEWISE_IR_MODULETEXT_H
#define LANEWISE_IR_MODULETEXT_H

#include "lanewise/support/Status.h"
#include "mlir/IR/BuiltinOps.h"

namespace lanewise {

/// Parses and verifies text from outside. First refuses a newer format version,
/// and what is past the limits. Errors are led by `fileName`, line and column.
Result<mlir::OwningOpRef<mlir::ModuleOp>>
parseModule(std::string_view text, std::string_view fileName,
            mlir::MLIRContext &context);

/// For what `printModule` gave, which may be of any size.
Result<mlir::OwningOpRef<mlir::ModuleOp>>
parsePrintedModule(const std::string &text, mlir::MLIRContext &context);

/// The module must be valid. The host's printer options have no effect.
std::string printModule(mlir::ModuleOp module);

} // namespace lanewise

#endif // LANEWISE_IR_MODULETEXT_H
