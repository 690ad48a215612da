// The types that tensors are stored in.

#ifndef LANEWISE_SUPPORT_ELEMENTTYPE_H
#define LANEWISE_SUPPORT_ELEMENTTYPE_H

#include "lanewise/support/Status.h"

#include <cstdint>

namespace llvm {
struct fltSemantics;
} // namespace llvm

namespace lanewise {

/// Kernels take the types up to I64, I8 and U8, and write F4E2M1 too. The
/// others occur in tensors that are compared. Bool is one byte, 0 or 1.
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
  /// Two to a byte, the first in the low half. A tensor holds them as U8.
  F4E2M1,
};

/// The name used in keys, IR and manifests: "bf16", "e4m3fn", "i64".
std::string_view nameOf(ElementType type);
/// Also takes other common spellings, in any case: "BF16", "torch.bfloat16".
std::optional<ElementType> parseElementType(std::string_view name);

/// The size of `storageType(type)`.
unsigned byteSize(ElementType type);

/// The type of a tensor that holds `type`. Strides count its elements.
ElementType storageType(ElementType type);

/// How many values share one element of the storage type.
unsigned packingOf(ElementType type);
/// True for the real floating-point types.
bool isFloat(ElementType type);
bool isFp8(ElementType type);

/// True for fp8, F4E2M1 and I8: real numbers that need a scale, and saturate.
bool isQuantized(ElementType type);
/// Describes a real floating-point type to llvm::APFloat; null for others.
const llvm::fltSemantics *floatSemantics(ElementType type);

} // namespace lanewise

#endif // LANEWISE_SUPPORT_ELEMENTTYPE_H
