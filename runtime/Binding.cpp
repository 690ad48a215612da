// Each of a launch's sizes is read from the first tensor that shows it. Then
// every tensor must have the shape that those sizes give it.

#include "runtime/Binding.h"

#include "runtime/Abi.h"
#include "runtime/TensorLayout.h"
#include "support/Text.h"

#include <algorithm>
#include <set>
#include <utility>

using namespace lanewise;
using simt::ArgumentKind;
using simt::argumentName;

/// A tensor's dimensions, shared out among those of its layout. Only the rows
/// may take several.
using SplitShape = std::vector<Shape>;

static bool isRows(const Extent &extent) {
  return extent.dimension.coordinate == Coordinate::Row ||
         extent.dimension.coordinate == Coordinate::Entry;
}

/// A single axis of indices, or a chunk of one channel, needs no dimension.
static bool isImplied(const Extent &extent, const TensorLayout &tensor) {
  Coordinate coordinate = extent.dimension.coordinate;
  return (coordinate == Coordinate::Axis && extent.size.evaluate({}) == 1) ||
         (coordinate == Coordinate::Channel && tensor.map.chunk == 1);
}

/// An input of one batch serves them all.
static bool mayBroadcast(const Extent &extent, const TensorLayout &tensor) {
  return extent.dimension.stride == Stride::Batch && !tensor.view->isWritten();
}

/// Puts back a dimension of 1 that may be left out: that of such a batch, or of
/// a cache's single head.
static void restoreOptional(const TensorLayout &tensor, Shape &shape) {
  std::optional<size_t> place;
  size_t rank = 0;
  for (const Extent &extent : tensor.shape) {
    if (mayBroadcast(extent, tensor) ||
        (extent.dimension.stride == Stride::Head && tensor.map.isScattered()))
      place = rank;
    rank += !isImplied(extent, tensor);
  }
  if (tensor.view->batched && isImplied(tensor.shape.front(), tensor) &&
      shape.size() > rank && shape.front() == 1)
    shape.erase(shape.begin());
  if (place && shape.size() + 1 == rank)
    shape.insert(shape.begin() + *place, 1);
}

/// Gives nothing if the rank is wrong.
static std::optional<SplitShape> split(const TensorLayout &tensor,
                                       Shape shape) {
  restoreOptional(tensor, shape);
  size_t single =
      std::ranges::count_if(tensor.shape, [&](const Extent &extent) {
        return !isRows(extent) && !isImplied(extent, tensor);
      });
  if (shape.empty() && single > 0)
    shape = {1};
  bool hasRows = std::ranges::any_of(tensor.shape, isRows);
  while (!hasRows && shape.size() > single && shape.front() == 1)
    shape.erase(shape.begin());
  // Without a dimension of rows, the heads could be mistaken for them.
  size_t least = single + (hasRows && tensor.map.has(Coordinate::Head));
  if (shape.size() < least || (!hasRows && shape.size() > single))
    return std::nullopt;
  SplitShape pieces;
  auto next = shape.begin();
  for (const Extent &extent : tensor.shape) {
    size_t count =
        isRows(extent) ? shape.size() - single : !isImplied(extent, tensor);
    pieces.emplace_back(next, next + count);
    next += count;
  }
  return pieces;
}

/// The number of rows in each prefix of `rows`. One shape merges dimensions of
/// another just if its cuts are among the other's.
static std::set<int64_t> cutsOf(const Shape &rows) {
  std::set<int64_t> cuts = {1};
  for (int64_t size : rows)
    cuts.insert(*cuts.rbegin() * size);
  return cuts;
}

static Status wrongShape(const std::string &name, const Shape &shape,
                         const std::string &wanted) {
  return invalidArgument(formatText("tensor '{0}' has shape {1}, but {2}", name,
                                    formatShape(shape), wanted));
}

static Status wrongType(const TensorLayout &tensor, ElementType type) {
  ElementType wanted = storageType(tensor.view->type);
  std::string message =
      formatText("tensor '{0}' has type {1}, but the kernel takes {2}",
                 tensor.name, nameOf(type), nameOf(wanted));
  if (isFloat(type) && isFloat(wanted))
    message += formatText(" (a library kernel's key is {0}dtype)",
                          tensor.map.lookup          ? "table_"
                          : tensor.map.isScattered() ? "cache_"
                                                     : "");
  return {StatusCode::TypeMismatch, message};
}

/// What a message calls a dimension of any size.
static const char *wordFor(const Extent &extent, const TensorLayout &tensor) {
  switch (extent.dimension.coordinate) {
  case Coordinate::Row:
    return tensor.map.has(Coordinate::Head) ? "tokens" : "rows";
  case Coordinate::Head:
    return "heads";
  case Coordinate::Lookup:
    return "positions";
  case Coordinate::Batch:
    return "batches";
  case Coordinate::Page:
    return "pages";
  case Coordinate::Place:
    return "page_size";
  case Coordinate::Entry:
    return "slots";
  default:
    return "columns";
  }
}

namespace {
class Binder {
public:
  Binder(const Signature &signature, TensorMap &tensors)
      : signature(signature), tensors(tensors), layouts(layoutsOf(signature)) {}

  Result<Launch> bind();

private:
  bool isLeftOut(const TensorLayout &tensor) const;
  Status checkPresence(const TensorLayout &tensor) const;
  const Shape *knownShape(const TensorLayout &tensor) const;
  Result<SplitShape> splitKnownShape(const TensorLayout &tensor) const;
  Status measure();
  Status measureFrom(const TensorLayout &tensor);
  bool learn(const std::string &size, int64_t value, const std::string &source);
  Status checkShape(const TensorLayout &tensor);
  Status checkRows(const TensorLayout &tensor, const Shape &own);
  Status refuseShape(const TensorLayout &tensor) const;
  Status addOutput(const TensorLayout &tensor);
  Buffer describe(const TensorLayout &tensor) const;

  const Signature &signature;
  TensorMap &tensors;
  std::vector<TensorLayout> layouts;
  /// By the name of their argument, with the tensor that each was read from.
  simt::NamedValues sizes;
  std::map<std::string, std::string> sources;
  /// The dimensions that make up the rows.
  Shape rowShape;
  /// Of the tensors checked so far, the one that divides the rows most finely.
  std::pair<std::string, Shape> finestRows;

  const std::string rows = argumentName(ArgumentKind::Rows);
  const std::string width = argumentName(ArgumentKind::Width);
  const std::string batches = argumentName(ArgumentKind::Batches);
};
} // namespace

/// The second group of heads may be left out, with all of its tensors.
bool Binder::isLeftOut(const TensorLayout &tensor) const {
  return tensor.headGroup > 0 &&
         std::ranges::none_of(layouts, [&](const TensorLayout &other) {
           return other.headGroup > 0 && other.isGiven() &&
                  other.map.has(Coordinate::Head) &&
                  tensors.contains(other.name);
         });
}

Status Binder::checkPresence(const TensorLayout &tensor) const {
  auto found = tensors.find(tensor.name);
  if (found == tensors.end()) {
    std::vector<std::string> given;
    for (const auto &named : tensors)
      given.push_back(quote(named.first));
    return invalidArgument(
        formatText("tensor '{0}' is missing; the input has {1}", tensor.name,
                   given.empty() ? "no tensors" : listChoices(given)));
  }
  if (found->second.type() != storageType(tensor.view->type))
    return wrongType(tensor, found->second.type());
  const Shape &fixed = tensor.view->shape;
  if (!fixed.empty() && found->second.shape() != fixed)
    return wrongShape(tensor.name, found->second.shape(),
                      "the kernel takes " + formatShape(fixed));
  return {};
}

const Shape *Binder::knownShape(const TensorLayout &tensor) const {
  if (tensor.isGiven())
    return &tensors.at(tensor.name).shape();
  return tensor.view->shape.empty() ? nullptr : &tensor.view->shape;
}

Result<SplitShape> Binder::splitKnownShape(const TensorLayout &tensor) const {
  Shape shape = *knownShape(tensor);
  // A row may span several dimensions of a fixed shape.
  if (!tensor.view->shape.empty() && sizes.contains(width) &&
      !tensor.map.has(Coordinate::Head) && !tensor.view->holdsIndices()) {
    auto run = static_cast<int64_t>(tensor.run.evaluate(sizes));
    if (run > 0 && elementCount(shape) % run == 0)
      shape = {elementCount(shape) / run, run};
  }
  if (std::optional<SplitShape> pieces = split(tensor, shape))
    return *pieces;
  return refuseShape(tensor);
}

bool Binder::learn(const std::string &size, int64_t value,
                   const std::string &source) {
  if (!sizes.emplace(size, value).second)
    return false;
  sources[size] = source;
  return true;
}

Status Binder::measureFrom(const TensorLayout &tensor) {
  LW_ASSIGN(SplitShape pieces, splitKnownShape(tensor));
  for (size_t index = 0; index < pieces.size(); ++index) {
    const Extent &extent = tensor.shape[index];
    const Shape &piece = pieces[index];
    int64_t size = elementCount(piece);
    if (extent.dimension.coordinate == Coordinate::Channel) {
      int64_t parts = tensor.map.channels.parts;
      if (learn(width, size / parts, tensor.name) && size % parts != 0)
        return wrongShape(tensor.name, *knownShape(tensor),
                          "its last dimension holds pairs, and must be even");
    } else if (extent.size.isName() &&
               learn(extent.size.print(), size, tensor.name) &&
               extent.dimension.coordinate == Coordinate::Row) {
      rowShape = tensor.view->holdsIndices() ? Shape{size} : piece;
      if (!tensor.map.isDense() && rowShape.size() > 1 && rowShape.back() == 1)
        rowShape.pop_back();
    }
  }
  return {};
}

Status Binder::measure() {
  if (signature.options.width > 0)
    learn(width, signature.options.width, "");
  // A tensor that is broadcast sets a size only if no other does.
  for (bool isDense : {true, false})
    for (const TensorLayout &tensor : layouts)
      if (tensor.map.isDense() == isDense && knownShape(tensor))
        LW_TRY(measureFrom(tensor));
  learn(rows, 1, "");
  learn(batches, 1, "");
  if (!sizes.contains(width))
    return invalidArgument(
        "no input of this kernel has columns, so its width is unknown");
  return {};
}

/// Names the shape that the tensor should have had.
Status Binder::refuseShape(const TensorLayout &tensor) const {
  std::vector<std::string> wanted;
  std::string other;
  for (const Extent &extent : tensor.shape) {
    bool isFree = false;
    for (const std::string &size : extent.size.names()) {
      auto source = sources.find(size);
      if (source == sources.end() || source->second == tensor.name)
        isFree = true;
      else if (other.empty())
        other = source->second;
    }
    if (!isImplied(extent, tensor))
      wanted.push_back(isFree ? wordFor(extent, tensor)
                              : std::to_string(extent.size.evaluate(sizes)));
  }
  std::string shape = "[" + (wanted.empty() ? "1" : listChoices(wanted)) + "]";
  return wrongShape(
      tensor.name, *knownShape(tensor),
      other.empty()
          ? "the kernel takes " + shape
          : formatText("it must be {0} to go with '{1}'", shape, other));
}

/// Equal counts are not enough: [5, 2] and [2, 5] order their rows differently.
Status Binder::checkRows(const TensorLayout &tensor, const Shape &own) {
  std::set<int64_t> cuts = cutsOf(own), finest = cutsOf(finestRows.second);
  if (std::ranges::includes(cuts, finest))
    finestRows = {tensor.name, own};
  else if (!std::ranges::includes(finest, cuts))
    return wrongShape(
        tensor.name, *knownShape(tensor),
        formatText("the {0} of '{1}' have shape {2}",
                   signature.findView(Indexing::Table) ? "tokens" : "rows",
                   finestRows.first, formatShape(finestRows.second)));
  return {};
}

Status Binder::checkShape(const TensorLayout &tensor) {
  LW_ASSIGN(SplitShape pieces, splitKnownShape(tensor));
  for (size_t index = 0; index < pieces.size(); ++index) {
    const Extent &extent = tensor.shape[index];
    if (!extent.dimension.digits.empty() && sizes.at(rows) == 0)
      continue;
    if (mayBroadcast(extent, tensor) && elementCount(pieces[index]) == 1)
      continue;
    if (std::cmp_not_equal(elementCount(pieces[index]),
                           extent.size.evaluate(sizes)))
      return refuseShape(tensor);
    if (isRows(extent) && extent.dimension.digits.empty() &&
        sizes.at(rows) > 0 &&
        std::cmp_equal(elementCount(pieces[index]), sizes.at(rows)))
      LW_TRY(checkRows(tensor, pieces[index]));
  }
  return {};
}

Status Binder::addOutput(const TensorLayout &tensor) {
  Shape shape;
  for (const Extent &extent : tensor.shape) {
    if (isRows(extent))
      shape.insert(shape.end(), rowShape.begin(), rowShape.end());
    else
      shape.push_back(static_cast<int64_t>(extent.size.evaluate(sizes)));
  }
  // A tensor of no dimensions gives another.
  auto leader = tensors.find(sources.at(rows));
  if (shape == Shape{1} && leader != tensors.end() &&
      leader->second.shape().empty())
    shape.clear();
  if (!tensor.view->shape.empty())
    shape = tensor.view->shape;
  LW_TRY(tensorByteSize(tensor.view->type, shape).status());
  tensors.insert_or_assign(tensor.name,
                           Tensor(tensor.view->type, std::move(shape)));
  return {};
}

Buffer Binder::describe(const TensorLayout &tensor) const {
  Buffer buffer = {.data = tensors.at(tensor.name).bytes().data()};
  std::optional<SplitShape> given;
  if (tensor.view->batched && tensor.isGiven())
    given = split(tensor, *knownShape(tensor));
  int64_t stride = 1;
  for (size_t index = tensor.shape.size(); index-- > 0;) {
    const auto &[dimension, formula] = tensor.shape[index];
    auto size = given ? elementCount((*given)[index])
                      : static_cast<int64_t>(formula.evaluate(sizes));
    if (dimension.stride != Stride::One)
      strideIn(buffer, dimension.stride) =
          mayBroadcast(tensor.shape[index], tensor) && size == 1 ? 0 : stride;
    if (dimension.coordinate == Coordinate::Lookup ||
        dimension.coordinate == Coordinate::Entry)
      buffer.tableRows = size;
    if (dimension.coordinate == Coordinate::Head)
      buffer.heads = size;
    stride *= size;
  }
  return buffer;
}

Result<Launch> Binder::bind() {
  Launch launch;
  std::vector<TensorLayout> present;
  for (const TensorLayout &tensor : layouts) {
    launch.buffers[tensor.name] = {};
    if (!isLeftOut(tensor))
      present.push_back(tensor);
  }
  layouts = std::move(present);
  // Tables come last: one may be missing only because its positions are.
  for (bool isTable : {false, true})
    for (const TensorLayout &tensor : layouts)
      if (tensor.isGiven() && tensor.map.lookup.has_value() == isTable)
        LW_TRY(checkPresence(tensor));
  LW_TRY(measure());
  for (const TensorLayout &tensor : layouts)
    if (knownShape(tensor))
      LW_TRY(checkShape(tensor));
  for (const TensorLayout &tensor : layouts) {
    if (!tensor.isGiven())
      LW_TRY(addOutput(tensor));
    launch.buffers[tensor.name] = describe(tensor);
  }
  launch.rows = static_cast<int64_t>(sizes.at(rows));
  launch.width = static_cast<int64_t>(sizes.at(width));
  launch.batches = static_cast<int64_t>(sizes.at(batches));
  launch.pages = static_cast<int64_t>(sizes[argumentName(ArgumentKind::Pages)]);
  launch.pageSize =
      static_cast<int64_t>(sizes[argumentName(ArgumentKind::PageSize)]);
  return launch;
}

Result<Launch> lanewise::bindTensors(const Signature &signature,
                                     TensorMap &tensors) {
  return Binder(signature, tensors).bind();
}
