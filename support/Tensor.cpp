// Conversions between a tensor's stored bits and double.

#include "lanewise/support/Tensor.h"

#include "support/Text.h"
#include "llvm/ADT/APFloat.h"
#include "llvm/ADT/APSInt.h"
#include "llvm/Support/MathExtras.h"

#include <bit>
#include <cstring>
#include <numeric>

using namespace lanewise;
using llvm::APFloat;

static_assert(std::endian::native == std::endian::little);

std::string lanewise::formatShape(const Shape &shape) {
  return formatText("[{0}]", llvm::make_range(shape.begin(), shape.end()));
}

int64_t lanewise::elementCount(const Shape &shape) {
  return std::accumulate(shape.begin(), shape.end(), int64_t{1},
                         std::multiplies<>());
}

Result<size_t> lanewise::tensorByteSize(ElementType type, const Shape &shape) {
  int64_t bytes = byteSize(type);
  for (int64_t dimension : shape) {
    if (dimension < 0)
      return invalidArgument(
          formatText("shape {0} has a negative dimension", formatShape(shape)));
    if (llvm::MulOverflow(bytes, std::max<int64_t>(dimension, 1), bytes))
      return invalidArgument(
          formatText("the size of shape {0} overflows", formatShape(shape)));
  }
  return llvm::is_contained(shape, 0) ? 0 : static_cast<size_t>(bytes);
}

Tensor::Tensor(ElementType type, Shape shape)
    : elementType(storageType(type)), elementBytes(byteSize(type)),
      dimensions(std::move(shape)),
      storage(elementCount(dimensions) * elementBytes) {}

Tensor::Tensor(ElementType type, Shape shape, const std::vector<double> &values)
    : Tensor(type, std::move(shape)) {
  for (size_t index = 0; index < std::min(size(), values.size()); ++index)
    set(index, values[index]);
}

template <typename T>
T Tensor::read(size_t index) const {
  T value;
  std::memcpy(&value, &storage[index * sizeof(T)], sizeof(T));
  return value;
}

template <typename T>
void Tensor::write(size_t index, T value) {
  std::memcpy(&storage[index * sizeof(T)], &value, sizeof(T));
}

uint64_t Tensor::getBits(size_t index) const {
  switch (elementBytes) {
  case 1:
    return read<uint8_t>(index);
  case 2:
    return read<uint16_t>(index);
  case 4:
    return read<uint32_t>(index);
  default:
    return read<uint64_t>(index);
  }
}

void Tensor::setBits(size_t index, uint64_t bits) {
  switch (elementBytes) {
  case 1:
    return write<uint8_t>(index, bits);
  case 2:
    return write<uint16_t>(index, bits);
  case 4:
    return write<uint32_t>(index, bits);
  default:
    return write<uint64_t>(index, bits);
  }
}

static bool isSignedInteger(ElementType type) {
  using enum ElementType;
  return llvm::is_contained({I8, I16, I32, I64}, type);
}

int64_t Tensor::getInteger(size_t index) const {
  uint64_t bits = getBits(index);
  return isSignedInteger(elementType)
             ? llvm::SignExtend64(bits, 8 * elementBytes)
             : static_cast<int64_t>(bits);
}

double Tensor::get(size_t index) const {
  switch (elementType) {
  case ElementType::BF16:
    return std::bit_cast<float>(uint32_t{read<uint16_t>(index)} << 16);
  case ElementType::F32:
    return read<float>(index);
  case ElementType::F64:
    return read<double>(index);
  case ElementType::Complex64:
    return read<float>(2 * index);
  case ElementType::Complex128:
    return read<double>(2 * index);
  case ElementType::U64:
    return static_cast<double>(getBits(index));
  default:
    break;
  }
  if (const llvm::fltSemantics *semantics = floatSemantics(elementType))
    return APFloat(*semantics, llvm::APInt(8 * elementBytes, getBits(index)))
        .convertToDouble();
  return static_cast<double>(getInteger(index));
}

double Tensor::getImaginary(size_t index) const {
  if (elementType == ElementType::Complex64)
    return read<float>(2 * index + 1);
  return elementType == ElementType::Complex128 ? read<double>(2 * index + 1)
                                                : 0;
}

static APFloat convert(double value, const llvm::fltSemantics &semantics) {
  APFloat converted(value);
  bool inexact = false;
  converted.convert(semantics, APFloat::rmNearestTiesToEven, &inexact);
  return converted;
}

void Tensor::set(size_t index, double real, double imaginary) {
  switch (elementType) {
  case ElementType::F32:
    return write(index, static_cast<float>(real));
  case ElementType::F64:
    return write(index, real);
  case ElementType::Complex64:
    return write(index, std::array{static_cast<float>(real),
                                   static_cast<float>(imaginary)});
  case ElementType::Complex128:
    return write(index, std::array{real, imaginary});
  case ElementType::Bool:
    return setBits(index, real != 0);
  default:
    break;
  }
  if (const llvm::fltSemantics *semantics = floatSemantics(elementType))
    return setBits(index,
                   convert(real, *semantics).bitcastToAPInt().getZExtValue());
  llvm::APSInt whole(8 * elementBytes, !isSignedInteger(elementType));
  bool exact = false;
  APFloat(real).convertToInteger(whole, APFloat::rmNearestTiesToEven, &exact);
  setBits(index, whole.getZExtValue());
}

double lanewise::roundTo(ElementType type, double value) {
  Tensor scalar(type, {});
  scalar.set(0, value);
  return scalar.get(0);
}
