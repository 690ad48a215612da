// The tensors of a launch, with their shapes as formulas over its arguments.

#ifndef LANEWISE_RUNTIME_TENSORLAYOUT_H
#define LANEWISE_RUNTIME_TENSORLAYOUT_H

#include "ir/AddressMap.h"
#include "lanewise/runtime/Launch.h"
#include "runtime/Formula.h"

namespace lanewise {

struct Extent {
  Dimension dimension;
  simt::Formula size;
};

struct TensorLayout {
  std::string name;
  const View *view = nullptr;
  AddressMap map;
  /// Which of the view's tensors it is.
  size_t headGroup = 0;
  /// The tensor that its group's number of heads is named after, if it has one.
  std::string leader;
  /// Outermost first.
  std::vector<Extent> shape;
  /// How many neighbouring elements the kernel touches in a row or a head.
  simt::Formula run = 1;

  /// Whether the caller gives its contents, as for an input or a cache.
  bool isGiven() const { return view->isRead() || map.isScattered(); }
};

/// The member of `buffer` that holds a stride other than Stride::One.
int64_t &strideIn(Buffer &buffer, Stride stride);

/// In the order of the arguments. They point into `signature`.
std::vector<TensorLayout> layoutsOf(const Signature &signature);

} // namespace lanewise

#endif // LANEWISE_RUNTIME_TENSORLAYOUT_H
