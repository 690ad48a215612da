// Each of a launch's sizes is read from the first tensor that shows it. Then
// every tensor must have the shape that those sizes give it.

#include "runtime/Binding.h"

#include "runtime/Abi.h"
#include "runtime/Axes.h"
#include "support/Text.h"

#include <algorithm>
#include <set>
#include <utility>

using namespace lanewise;
using simt::ArgumentKind;
using simt::argumentName;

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
  Binder(const Signature &signature, const TensorRefs &tensors)
      : signature(signature), tensors(tensors), layouts(layoutsOf(signature)) {}

  Result<Binding> bind();

private:
  bool isLeftOut(const TensorLayout &tensor) const;
  Status checkPresence(const TensorLayout &tensor) const;
  const Shape *knownShape(const TensorLayout &tensor) const;
  Result<SplitAxes> splitAxes(const TensorLayout &tensor,
                              const TensorRef &ref) const;
  Result<SplitAxes> splitKnownShape(const TensorLayout &tensor) const;
  Status measure();
  Status measureFrom(const TensorLayout &tensor);
  bool learn(const std::string &size, const GivenAxis &axis,
             const std::string &source = "");
  Status checkShape(const TensorLayout &tensor);
  Status checkRows(const TensorLayout &tensor, const Shape &own);
  Status refuseShape(const TensorLayout &tensor) const;
  std::vector<OutputAxis> measureOutput(const TensorLayout &tensor) const;
  Result<TensorRef> addOutput(const TensorLayout &tensor);
  Status addBuffer(const TensorLayout &tensor, const TensorRef &ref);

  const Signature &signature;
  const TensorRefs &tensors;
  Binding binding;
  std::vector<TensorLayout> layouts;
  /// By the name of their argument, with the tensor that each was read from.
  simt::NamedValues sizes;
  std::map<std::string, std::string> sources;
  std::map<std::string, simt::Formula> formulas;
  /// The dimensions that make up the rows.
  GivenAxes rowAxes;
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
  if (found->second.type != storageType(tensor.view->type))
    return wrongType(tensor, found->second.type);
  const Shape &fixed = tensor.view->shape;
  if (!fixed.empty() && found->second.shape != fixed)
    return wrongShape(tensor.name, found->second.shape,
                      "the kernel takes " + formatShape(fixed));
  return {};
}

const Shape *Binder::knownShape(const TensorLayout &tensor) const {
  if (tensor.isGiven())
    return &tensors.at(tensor.name).shape;
  return tensor.view->shape.empty() ? nullptr : &tensor.view->shape;
}

Result<SplitAxes> Binder::splitAxes(const TensorLayout &tensor,
                                    const TensorRef &ref) const {
  GivenAxes axes = axesOf(tensor.name, ref);
  // A row may span several dimensions of a fixed shape.
  if (!tensor.view->shape.empty() && sizes.contains(width) &&
      !tensor.map.has(Coordinate::Head) && !tensor.view->holdsIndices()) {
    auto run = static_cast<int64_t>(tensor.run.evaluate(sizes));
    if (run > 0 && elementCount(ref.shape) % run == 0)
      axes = {{elementCount(ref.shape) / run, run}, {run, 1}};
  }
  if (!tensor.view->shape.empty())
    for (GivenAxis &axis : axes)
      axis.formula = axis.size;
  if (std::optional<SplitAxes> pieces = split(tensor, axes))
    return *pieces;
  return refuseShape(tensor);
}

Result<SplitAxes> Binder::splitKnownShape(const TensorLayout &tensor) const {
  return splitAxes(tensor, {.shape = *knownShape(tensor)});
}

bool Binder::learn(const std::string &size, const GivenAxis &axis,
                   const std::string &source) {
  if (!sizes.emplace(size, axis.size).second)
    return false;
  sources[size] = source;
  formulas[size] = axis.formula;
  return true;
}

Status Binder::measureFrom(const TensorLayout &tensor) {
  LW_ASSIGN(SplitAxes pieces, splitKnownShape(tensor));
  for (size_t index = 0; index < pieces.size(); ++index) {
    const Extent &extent = tensor.shape[index];
    GivenAxis axis = flatten(pieces[index]);
    if (extent.dimension.coordinate == Coordinate::Channel) {
      unsigned parts = tensor.map.channels.parts;
      GivenAxis columns = {
          .size = axis.size / parts,
          .formula = {simt::Formula::Op::CeilDiv, {axis.formula, parts}}};
      if (learn(width, parts > 1 ? columns : axis, tensor.name) &&
          axis.size % parts != 0)
        return wrongShape(tensor.name, *knownShape(tensor),
                          "its last dimension holds pairs, and must be even");
    } else if (extent.size.isName() &&
               learn(extent.size.print(), axis, tensor.name) &&
               extent.dimension.coordinate == Coordinate::Row) {
      rowAxes = tensor.view->holdsIndices() ? GivenAxes{axis} : pieces[index];
      if (!tensor.map.isDense() && rowAxes.size() > 1 &&
          rowAxes.back().size == 1)
        rowAxes.pop_back();
    }
  }
  return {};
}

Status Binder::measure() {
  if (int64_t fixed = signature.options.width)
    learn(width, {.size = fixed, .formula = fixed});
  // A tensor that is broadcast sets a size only if no other does.
  for (bool isDense : {true, false})
    for (const TensorLayout &tensor : layouts)
      if (tensor.map.isDense() == isDense && knownShape(tensor))
        LW_TRY(measureFrom(tensor));
  learn(rows, {});
  learn(batches, {});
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
  LW_ASSIGN(SplitAxes pieces, splitKnownShape(tensor));
  for (size_t index = 0; index < pieces.size(); ++index) {
    const Extent &extent = tensor.shape[index];
    Shape piece = shapeOf(pieces[index]);
    if (!extent.dimension.digits.empty() && sizes.at(rows) == 0)
      continue;
    if (mayBroadcast(extent, tensor) && elementCount(piece) == 1)
      continue;
    if (std::cmp_not_equal(elementCount(piece), extent.size.evaluate(sizes)))
      return refuseShape(tensor);
    if (isRows(extent) && extent.dimension.digits.empty() &&
        sizes.at(rows) > 0 &&
        std::cmp_equal(elementCount(piece), sizes.at(rows)))
      LW_TRY(checkRows(tensor, piece));
  }
  return {};
}

std::vector<OutputAxis>
Binder::measureOutput(const TensorLayout &tensor) const {
  std::vector<OutputAxis> axes;
  axes.reserve(tensor.view->shape.size());
  for (int64_t size : tensor.view->shape)
    axes.push_back({size, size});
  if (!axes.empty())
    return axes;
  for (const Extent &extent : tensor.shape) {
    if (!isRows(extent))
      axes.push_back({static_cast<int64_t>(extent.size.evaluate(sizes)),
                      extent.size.substitute(formulas),
                      extent.dimension.coordinate});
    else
      for (const GivenAxis &axis : rowAxes)
        axes.push_back({axis.size, axis.formula});
  }
  // A tensor of no dimensions gives another.
  auto leader = tensors.find(sources.at(rows));
  if (axes.size() == 1 && axes.front().size == 1 && leader != tensors.end() &&
      leader->second.shape.empty())
    axes.clear();
  return axes;
}

Result<TensorRef> Binder::addOutput(const TensorLayout &tensor) {
  TensorRef dense = {storageType(tensor.view->type)};
  for (const OutputAxis &axis :
       binding.outputs[tensor.name] = measureOutput(tensor))
    dense.shape.push_back(axis.size);
  LW_TRY(tensorByteSize(dense.type, dense.shape).status());
  auto given = tensors.find(tensor.name);
  if (given == tensors.end())
    return dense;
  LW_TRY(checkPresence(tensor));
  if (given->second.shape != dense.shape)
    return wrongShape(tensor.name, given->second.shape,
                      "the kernel gives " + formatShape(dense.shape));
  return given->second;
}

Status Binder::addBuffer(const TensorLayout &tensor, const TensorRef &ref) {
  LW_ASSIGN(SplitAxes pieces, splitAxes(tensor, ref));
  Buffer &buffer = binding.launch.buffers[tensor.name] = {.data = ref.data};
  GivenAxes all = axesOf(tensor.name, ref);
  bool isReached =
      tensor.view->shape.empty() || (isFlat(all) && flatten(all).stride == 1);
  // Any stride will do for an axis of one element, and this one is aligned.
  int64_t dense = 1;
  for (size_t index = pieces.size(); index-- > 0;) {
    const Dimension &dimension = tensor.shape[index].dimension;
    GivenAxis axis = flatten(pieces[index]);
    int64_t stride = axis.size > 1 ? axis.stride : dense;
    isReached &= isFlat(pieces[index]) &&
                 (dimension.stride != Stride::One || stride == 1);
    if (dimension.stride != Stride::One)
      strideIn(buffer, dimension.stride) =
          mayBroadcast(tensor.shape[index], tensor) && axis.size == 1 ? 0
                                                                      : stride;
    if (dimension.coordinate == Coordinate::Lookup ||
        dimension.coordinate == Coordinate::Entry)
      buffer.tableRows = axis.size;
    if (dimension.coordinate == Coordinate::Head)
      buffer.heads = axis.size;
    dense *= axis.size;
  }
  if (!isReached && elementCount(ref.shape) > 1)
    binding.needCopies.push_back(tensor.name);
  return {};
}

Result<Binding> Binder::bind() {
  Launch &launch = binding.launch;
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
  std::vector<void *> addresses;
  for (const TensorLayout &tensor : layouts) {
    LW_ASSIGN(TensorRef ref, tensor.isGiven()
                                 ? Result<TensorRef>(tensors.at(tensor.name))
                                 : addOutput(tensor));
    LW_TRY(addBuffer(tensor, ref));
    binding.footprints.push_back(
        {tensor.name, static_cast<int64_t>(byteSize(ref.type)), ref.shape,
         ref.strides, tensor.view->isWritten()});
    addresses.push_back(ref.data);
  }
  LW_TRY(OverlapCheck(binding.footprints).run(addresses));
  launch.rows = static_cast<int64_t>(sizes.at(rows));
  launch.width = static_cast<int64_t>(sizes.at(width));
  launch.batches = static_cast<int64_t>(sizes.at(batches));
  launch.pages = static_cast<int64_t>(sizes[argumentName(ArgumentKind::Pages)]);
  launch.pageSize =
      static_cast<int64_t>(sizes[argumentName(ArgumentKind::PageSize)]);
  return std::move(binding);
}

Result<Binding> lanewise::bindRefs(const Signature &signature,
                                   const TensorRefs &tensors) {
  return Binder(signature, tensors).bind();
}

Result<Launch> lanewise::bindTensors(const Signature &signature,
                                     TensorMap &tensors) {
  TensorRefs refs;
  for (auto &[name, tensor] : tensors)
    refs[name] = {tensor.type(), tensor.shape(), {}, tensor.bytes().data()};
  std::vector<TensorLayout> layouts = layoutsOf(signature);
  for (const TensorLayout &tensor : layouts)
    if (!tensor.isGiven())
      refs.erase(tensor.name);
  LW_ASSIGN(Binding binding, bindRefs(signature, refs));
  for (const TensorLayout &tensor : layouts) {
    auto output = binding.outputs.find(tensor.name);
    if (output == binding.outputs.end())
      continue;
    Shape shape;
    for (const OutputAxis &axis : output->second)
      shape.push_back(axis.size);
    Tensor &added = tensors[tensor.name] = Tensor(tensor.view->type, shape);
    binding.launch.buffers[tensor.name].data = added.bytes().data();
  }
  return std::move(binding.launch);
}
