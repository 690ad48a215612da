// A dense, row-major tensor in host memory.

#ifndef LANEWISE_SUPPORT_TENSOR_H
#define LANEWISE_SUPPORT_TENSOR_H

#include "lanewise/support/ElementType.h"

#include <cstddef>
#include <map>
#include <span>
#include <vector>

namespace lanewise {

using Shape = std::vector<int64_t>;

/// "[2, 3]".
std::string formatShape(const Shape &shape);

/// The product of the dimensions, which must not overflow.
int64_t elementCount(const Shape &shape);

/// The bytes that a tensor takes. Refuses a negative dimension, and dimensions
/// whose product overflows even if another one is zero.
Result<size_t> tensorByteSize(ElementType type, const Shape &shape);

/// Elements are addressed by their row-major index, which must be in range.
class Tensor {
public:
  /// Zeros. `shape` must be one that `tensorByteSize` accepts.
  explicit Tensor(ElementType type = ElementType::F32, Shape shape = {0});
  /// Starts with `values`, each converted as by `set`.
  Tensor(ElementType type, Shape shape, const std::vector<double> &values);

  ElementType type() const { return elementType; }
  const Shape &shape() const { return dimensions; }
  /// The number of elements.
  size_t size() const { return storage.size() / elementBytes; }

  /// Little-endian, and aligned to 16 bytes.
  std::span<std::byte> bytes() { return storage; }
  std::span<const std::byte> bytes() const { return storage; }

  /// Exact, but for integers past 2^53. The real part of a complex element.
  double get(size_t index) const;
  /// Zero unless the type is complex.
  double getImaginary(size_t index) const;
  /// Rounds to nearest even. Too large a value becomes infinity, or NaN in a
  /// float type that has none, or the nearest integer of the type.
  void set(size_t index, double real, double imaginary = 0);

  /// The stored bits of an element of at most 8 bytes, extended with zeros.
  uint64_t getBits(size_t index) const;
  void setBits(size_t index, uint64_t bits);
  /// An integer element, exactly. A u64 past 2^63 wraps.
  int64_t getInteger(size_t index) const;

  /// The same type, shape and bytes.
  bool operator==(const Tensor &) const = default;

private:
  template <typename T>
  T read(size_t index) const;
  template <typename T>
  void write(size_t index, T value);

  ElementType elementType;
  size_t elementBytes;
  Shape dimensions;
  std::vector<std::byte> storage;
};

using TensorMap = std::map<std::string, Tensor, std::less<>>;

/// `value` as a tensor of `type` would hold it.
double roundTo(ElementType type, double value);

} // namespace lanewise

#endif // LANEWISE_SUPPORT_TENSOR_H
