// One tensor sets a launch's rows and width, and the others must agree with it.

#include "verify/run/Binding.h"

#include "support/Text.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/MathExtras.h"

using namespace lanewise;

static Shape leading(const Shape &shape, size_t dropped) {
  return {shape.begin(), shape.end() - std::min(dropped, shape.size())};
}

static int64_t lastDimension(const Shape &shape) {
  return shape.empty() ? 1 : shape.back();
}

static Status wrongShape(const std::string &name, const Shape &shape,
                         const std::string &wanted) {
  return invalidArgument(formatText("tensor '{0}' has shape {1}, but {2}", name,
                                    formatShape(shape), wanted));
}

static Status wrongType(const std::string &name, ElementType type,
                        const View &view) {
  std::string message =
      formatText("tensor '{0}' has type {1}, but the kernel takes {2}", name,
                 nameOf(type), nameOf(view.type));
  if (isFloat(type) && isFloat(view.type))
    message += view.indexing == Indexing::Table
                   ? " (a library kernel's key is table_dtype)"
                   : " (a library kernel's key is dtype)";
  return {StatusCode::TypeMismatch, message};
}

std::vector<std::string> lanewise::tensorNames(const View &view) {
  if (view.heads.empty())
    return {view.name};
  std::vector<std::string> names;
  names.reserve(view.heads.size());
  for (const HeadGroup &group : view.heads)
    names.push_back(group.name);
  return names;
}

int64_t lanewise::positionAxisCount(const Signature &signature) {
  int64_t count = 1;
  for (const View &view : signature.views)
    for (int64_t axis : view.axes)
      count = std::max(count, axis + 1);
  return count;
}

bool lanewise::hasColumns(const View &view) {
  using enum Indexing;
  return llvm::is_contained({Element, Column, Table}, view.indexing);
}

int64_t lanewise::rowsOfView(const View &view, int64_t rows) {
  if (view.indexing == Indexing::Column || view.indexing == Indexing::Single)
    return 1;
  if (view.rowMap.empty())
    return rows;
  // Where the batch size is dynamic, the first extent is only an upper bound.
  RowTerm first = view.rowMap.front();
  int64_t mapped =
      std::min(first.extent, llvm::divideCeilSigned(rows, first.divisor));
  for (RowTerm term : llvm::drop_begin(view.rowMap))
    mapped *= term.extent;
  return mapped;
}

namespace {
class Binder {
public:
  Binder(const Signature &signature, TensorMap &tensors)
      : signature(signature), tensors(tensors) {}

  Result<Launch> bind();

private:
  Status checkPresence(const View &view) const;
  const Shape *knownShape(const View &view) const;
  Status measure();
  Status measureFrom(const View &view, const Shape &shape);
  Status measureBroadcasts();
  Status addOutput(const View &view);
  Status bindHeads(const View &view);
  Status bindPlain(const View &view);
  Status checkShape(const View &view, const Shape &shape) const;
  Status checkAlignment(const std::string &name, int64_t elements) const;

  const Signature &signature;
  TensorMap &tensors;
  Launch launch;
  /// The dimensions that make up the rows, and the tensor that set them.
  Shape rowShape;
  std::string leader;
  bool leaderIsScalar = false;
};
} // namespace

Status Binder::checkPresence(const View &view) const {
  for (auto [index, name] : llvm::enumerate(tensorNames(view))) {
    auto found = tensors.find(name);
    // Only the first head group is required.
    if (found == tensors.end() && index > 0)
      continue;
    if (found == tensors.end()) {
      auto given = llvm::map_range(llvm::make_first_range(tensors), quote);
      return invalidArgument(
          formatText("tensor '{0}' is missing; the input has {1}", name,
                     tensors.empty() ? "no tensors" : llvm::join(given, ", ")));
    }
    const Tensor &tensor = found->second;
    if (tensor.type() != view.type)
      return wrongType(name, tensor.type(), view);
    if (!view.shape.empty() && tensor.shape() != view.shape)
      return wrongShape(name, tensor.shape(),
                        "the kernel takes " + formatShape(view.shape));
  }
  return {};
}

const Shape *Binder::knownShape(const View &view) const {
  if (view.isRead())
    return &tensors.at(tensorNames(view).front()).shape();
  return view.shape.empty() ? nullptr : &view.shape;
}

Status Binder::measure() {
  launch.width = signature.options.width;
  for (const View &view : signature.views)
    if (view.indexing == Indexing::Element && view.rowMap.empty())
      if (const Shape *shape = knownShape(view))
        return measureFrom(view, *shape);
  return measureBroadcasts();
}

Status Binder::measureFrom(const View &view, const Shape &shape) {
  leader = tensorNames(view).front();
  leaderIsScalar = shape.empty();
  rowShape = leading(shape, view.heads.empty() ? 1 : 2);
  if (launch.width == 0) {
    if (lastDimension(shape) % view.parts() != 0)
      return wrongShape(leader, shape,
                        "its last dimension holds pairs, and must be even");
    launch.width = lastDimension(shape) / view.parts();
  } else if (!view.shape.empty() && view.heads.empty()) {
    // A fixed width may span several dimensions of a fixed shape.
    rowShape = {elementCount(shape) / (view.parts() * launch.width)};
  }
  return {};
}

/// For a kernel whose inputs are all broadcast, such as an outer product.
Status Binder::measureBroadcasts() {
  std::optional<int64_t> width;
  for (const View &view : signature.views) {
    if (!view.isRead())
      continue;
    const Shape &shape = *knownShape(view);
    if (view.indexing == Indexing::Row && view.rowMap.empty())
      rowShape = leading(shape, shape.size() > 1 && shape.back() == 1);
    else if (view.indexing == Indexing::Position)
      rowShape = {elementCount(shape) / positionAxisCount(signature)};
    else if (view.indexing != Indexing::Single &&
             view.indexing != Indexing::Row)
      width = lastDimension(shape) / view.parts();
  }
  if (launch.width == 0 && !width)
    return invalidArgument(
        "no input of this kernel has columns, so its width is unknown");
  if (launch.width == 0)
    launch.width = *width;
  return {};
}

Status Binder::addOutput(const View &view) {
  Shape shape = view.shape;
  if (shape.empty() && (!leaderIsScalar || view.parts() > 1)) {
    shape = rowShape;
    shape.push_back(view.parts() * launch.width);
  }
  LW_TRY(tensorByteSize(view.type, shape).status());
  tensors.insert_or_assign(view.name, Tensor(view.type, std::move(shape)));
  return {};
}

Status Binder::checkAlignment(const std::string &name, int64_t elements) const {
  int64_t bytes = elements * byteSize(tensors.at(name).type());
  if (!signature.options.aligned || bytes % 16 == 0)
    return {};
  return invalidArgument(
      formatText("aligned=true promises whole vectors of 16 bytes, but tensor "
                 "'{0}' is read or written in runs of {1} bytes",
                 name, bytes));
}

Status Binder::bindHeads(const View &view) {
  for (const HeadGroup &group : view.heads) {
    Buffer &buffer = launch.buffers[group.name];
    auto found = tensors.find(group.name);
    if (found == tensors.end())
      continue;
    const Shape &shape = found->second.shape();
    if (shape.size() < 3 || shape.back() != group.headDim)
      return wrongShape(
          group.name, shape,
          formatText("the kernel takes [tokens, heads, {0}]", group.headDim));
    if (leading(shape, 2) != rowShape)
      return wrongShape(group.name, shape,
                        formatText("the tokens of '{0}' have shape {1}", leader,
                                   formatShape(rowShape)));
    LW_TRY(checkAlignment(group.name, group.headDim));
    buffer.data = found->second.bytes().data();
    buffer.heads = shape[shape.size() - 2];
    buffer.headStride = group.headDim;
    buffer.rowStride = buffer.heads * group.headDim;
  }
  return {};
}

Status Binder::checkShape(const View &view, const Shape &shape) const {
  int64_t columns = hasColumns(view) ? view.parts() * launch.width : 1;
  int64_t rows = rowsOfView(view, launch.rows);
  int64_t size = elementCount(shape);
  if (view.indexing == Indexing::Table) {
    if (shape.size() == 2 && shape[1] == columns)
      return {};
    return wrongShape(view.name, shape,
                      formatText("the kernel takes [positions, {0}]", columns));
  }

  Shape wanted = {rows, columns};
  bool fits = llvm::SaturatingMultiply<uint64_t>(rows, columns) ==
                  static_cast<uint64_t>(size) ||
              (launch.rows == 0 && !view.rowMap.empty());
  if (view.indexing == Indexing::Position) {
    int64_t axes = positionAxisCount(signature);
    wanted = axes == 1 ? Shape{rows} : Shape{axes, rows};
    fits = axes == 1
               ? fits
               : shape.size() > 1 && shape[0] == axes && size / axes == rows;
  } else if (view.indexing != Indexing::Element) {
    wanted = {view.indexing == Indexing::Row ? rows : columns};
  }
  if (hasColumns(view) && view.shape.empty())
    fits &= lastDimension(shape) == columns;
  if (fits)
    return {};
  return wrongShape(view.name, shape,
                    view.name == leader || leader.empty()
                        ? "the kernel takes " + formatShape(wanted)
                        : formatText("it must be {0} to go with '{1}'",
                                     formatShape(wanted), leader));
}

Status Binder::bindPlain(const View &view) {
  if (view.role == Role::Output)
    LW_TRY(addOutput(view));
  Tensor &tensor = tensors.at(view.name);
  LW_TRY(checkShape(view, tensor.shape()));
  Buffer &buffer = launch.buffers[view.name];
  buffer.data = tensor.bytes().data();
  buffer.rowStride = view.indexing == Indexing::Position ? launch.rows : 1;
  if (view.indexing == Indexing::Table)
    buffer.tableRows = tensor.shape()[0];
  if (!hasColumns(view))
    return {};
  buffer.rowStride = view.parts() * launch.width;
  return checkAlignment(view.name, view.access == Access::Halves
                                       ? launch.width
                                       : buffer.rowStride);
}

Result<Launch> Binder::bind() {
  // Tables come last: one may be missing only because its positions are.
  for (bool isTable : {false, true})
    for (const View &view : signature.views)
      if (view.isRead() && (view.indexing == Indexing::Table) == isTable)
        LW_TRY(checkPresence(view));
  LW_TRY(measure());
  launch.rows = elementCount(rowShape);
  // Inputs go first, so that no output is allocated for a launch that is wrong.
  for (bool isRead : {true, false})
    for (const View &view : signature.views)
      if (view.isRead() == isRead)
        LW_TRY(view.heads.empty() ? bindPlain(view) : bindHeads(view));
  return std::move(launch);
}

Result<Launch> lanewise::bindTensors(const Signature &signature,
                                     TensorMap &tensors) {
  return Binder(signature, tensors).bind();
}
