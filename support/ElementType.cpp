#include "lanewise/support/ElementType.h"

#include "llvm/ADT/APFloat.h"
#include "llvm/ADT/STLExtras.h"

using namespace lanewise;
using llvm::APFloat;

namespace {
struct TypeInfo {
  std::string_view name;
  unsigned bytes;
  std::optional<APFloat::Semantics> semantics;
  std::array<std::string_view, 4> otherSpellings;
};
} // namespace

// In the order of ElementType.
static constexpr TypeInfo types[] = {
    {"bf16", 2, APFloat::S_BFloat, {"bfloat16"}},
    {"f16", 2, APFloat::S_IEEEhalf, {"float16", "fp16", "half"}},
    {"f32", 4, APFloat::S_IEEEsingle, {"float32", "fp32", "float"}},
    {"e4m3fn",
     1,
     APFloat::S_Float8E4M3FN,
     {"float8_e4m3fn", "f8e4m3fn", "fp8_e4m3fn", "f8_e4m3"}},
    {"e4m3fnuz",
     1,
     APFloat::S_Float8E4M3FNUZ,
     {"float8_e4m3fnuz", "f8e4m3fnuz", "fp8_e4m3fnuz", "f8_e4m3fnuz"}},
    {"e5m2",
     1,
     APFloat::S_Float8E5M2,
     {"float8_e5m2", "f8e5m2", "fp8_e5m2", "f8_e5m2"}},
    {"bool", 1},
    {"i32", 4, {}, {"int32"}},
    {"i64", 8, {}, {"int64"}},
    {"f64", 8, APFloat::S_IEEEdouble, {"float64", "fp64", "double"}},
    {"e5m2fnuz",
     1,
     APFloat::S_Float8E5M2FNUZ,
     {"float8_e5m2fnuz", "f8_e5m2fnuz"}},
    {"i8", 1, {}, {"int8"}},
    {"i16", 2, {}, {"int16"}},
    {"u8", 1, {}, {"uint8"}},
    {"u16", 2, {}, {"uint16"}},
    {"u32", 4, {}, {"uint32"}},
    {"u64", 8, {}, {"uint64"}},
    {"c64", 8, {}, {"complex64"}},
    {"c128", 16, {}, {"complex128"}},
    {"e2m1",
     1,
     APFloat::S_Float4E2M1FN,
     {"fp4", "f4e2m1fn", "float4_e2m1fn_x2"}},
};

static const TypeInfo &infoOf(ElementType type) {
  return types[static_cast<size_t>(type)];
}

std::string_view lanewise::nameOf(ElementType type) {
  return infoOf(type).name;
}

std::optional<ElementType> lanewise::parseElementType(std::string_view name) {
  llvm::StringRef bare = llvm::StringRef(name).trim();
  bare.consume_front("torch.");
  if (bare.empty())
    return std::nullopt;
  std::string spelling = bare.lower();
  for (auto [index, info] : llvm::enumerate(types))
    if (info.name == spelling ||
        llvm::is_contained(info.otherSpellings, spelling))
      return static_cast<ElementType>(index);
  return std::nullopt;
}

unsigned lanewise::byteSize(ElementType type) { return infoOf(type).bytes; }

bool lanewise::isFloat(ElementType type) {
  return infoOf(type).semantics.has_value();
}

bool lanewise::isFp8(ElementType type) {
  return isFloat(type) && byteSize(type) == 1 && packingOf(type) == 1;
}

bool lanewise::isQuantized(ElementType type) {
  return (isFloat(type) && byteSize(type) == 1) || type == ElementType::I8;
}

unsigned lanewise::packingOf(ElementType type) {
  return type == ElementType::F4E2M1 ? 2 : 1;
}

ElementType lanewise::storageType(ElementType type) {
  return packingOf(type) > 1 ? ElementType::U8 : type;
}

const llvm::fltSemantics *lanewise::floatSemantics(ElementType type) {
  return isFloat(type) ? &APFloat::EnumToSemantics(*infoOf(type).semantics)
                       : nullptr;
}
