#include "runtime/Binder.h"
#include "support/Text.h"

using namespace lanewise;

Status Binder::checkOperand(size_t index) const {
  const IndexMap &map = layout.tensors[index];
  const TensorRef &tensor = *operands[index];
  if (ElementType wanted = storageType(map.type); tensor.type != wanted) {
    std::string message =
        formatText("tensor '{0}' has type {1}, but the kernel takes {2}",
                   map.name, nameOf(tensor.type), nameOf(wanted));
    if (!typeKeys.empty() && !typeKeys[map.view].empty())
      message += formatText(" (the key {0} sets that)", typeKeys[map.view]);
    return {StatusCode::TypeMismatch, message};
  }
  if (!tensor.strides.empty() && tensor.strides.size() != tensor.shape.size())
    return wrongShape(index, "strides " + formatShape(tensor.strides));
  if (Result<size_t> bytes = tensorByteSize(tensor.type, tensor.shape);
      !bytes.ok())
    return bytes.status().in("tensor " + quote(map.name));
  return {};
}

/// What a message calls a dimension of any size.
static std::string nounFor(const Dimension &dimension, const IndexMap &map,
                           const Layout &layout) {
  static const std::map<std::string, std::string> nouns = {
      {"table_rows", "positions"}, {"length", "slots"}, {"width", "columns"}};
  if (dimension.source == Source::Row && dimension.size == layout.rows)
    return map.has(Source::Head) ? "tokens" : "rows";
  std::string word = layout.parameters[dimension.size.variables().front()].word;
  return nouns.contains(word) ? nouns.at(word) : word;
}

Status Binder::wrongShape(size_t index, const std::string &wanted) const {
  const std::optional<TensorRef> &tensor = operands[index];
  return invalidArgument(formatText(
      "tensor '{0}' has shape {1}, but {2}", layout.tensors[index].name,
      formatShape(tensor ? tensor->shape : Shape()), wanted));
}

/// Names the shape that the tensor should have had.
Status Binder::refuseShape(size_t index) const {
  const IndexMap &map = layout.tensors[index];
  std::vector<std::string> wanted;
  std::string other;
  for (const Dimension &dimension : map.dimensions) {
    bool isFree = false;
    for (size_t variable : dimension.size.variables()) {
      const std::optional<Origin> &origin = binding.origins[variable];
      if (!origin || origin->tensor == index)
        isFree = true;
      else if (other.empty())
        other = layout.tensors[origin->tensor].name;
    }
    // Inputs broadcast by the caller's dimensions, and not by their product.
    if (dimension.follows(Source::Row) && !isFree && mayBroadcast(map))
      for (const Run &axis : rowAxes)
        wanted.push_back(std::to_string(axis.size));
    else if (!isImplied(dimension))
      wanted.push_back(isFree ? nounFor(dimension, map, layout)
                              : std::to_string(evaluate(dimension.size)));
  }
  // Without its last dimension, such a tensor would broadcast along columns.
  if (mayBroadcast(map) && map.followsRows() && !map.has(Source::Channel) &&
      !map.has(Source::Column) && !other.empty())
    wanted.emplace_back("1");
  std::string shape = "[" + (wanted.empty() ? "1" : listChoices(wanted)) + "]";
  return wrongShape(
      index,
      other.empty()
          ? "the kernel takes " + shape
          : formatText("it must be {0} to go with '{1}'{2}", shape, other,
                       mayBroadcast(map) ? ", or broadcast to it" : ""));
}
