// The types that tensors are stored in.

#ifndef LANEWISE_SUPPORT_ELEMENTTYPE_H
#define LANEWISE_SUPPORT_ELEMENTTYPE_H

#include "lanewise/support/Status.h"

#include <cstdint>

namespace llvm {
struct fltSemantics;
} // namespace llvm

namespace lanewise {

/// Kernels take the types up to I64. The others occur in tensors that are
/// compared. Bool is one byte, 0 or 1.
enum class ElementType {
  BF16,
  F16,
  F32,
  F8E4M3FN,
  F8E4M3FNUZ,
  F8E5M2,
  Bool,
  I32,
  I64,
  F64,
  F8E5M2FNUZ,
  I8,
  I16,
  U8,
  U16,
  U32,
  U64,
  Complex64,
  Complex128,
};

/// The name used in keys, IR and manifests: "bf16", "e4m3fn", "i64".
std::string_view nameOf(ElementType type);
/// Also takes other common spellings, in any case: "BF16", "torch.bfloat16".
std::optional<ElementType> parseElementType(std::string_view name);

unsigned byteSize(ElementType type);
/// True for the real floating-point types.
bool isFloat(ElementType type);
bool isFp8(ElementType type);
/// Describes a real floating-point type to llvm::APFloat; null for others.
const llvm::fltSemantics *floatSemantics(ElementType type);

} // namespace lanewise

#endif // LANEWISE_SUPPORT_ELEMENTTYPE_H
