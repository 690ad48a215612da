// The C API's tensors.

#include "emit/capi/Handles.h"
#include "support/Text.h"

using namespace lanewise;
using namespace lanewise::capi;

Result<ElementType> capi::readType(const char *name) {
  LW_TRY(require(name, "type"));
  if (std::optional<ElementType> type = parseElementType(name))
    return *type;
  return invalidArgument("unknown element type " + quote(name));
}

static Result<Tensor> readTensor(const LwTensor &given) {
  LW_ASSIGN(ElementType type, readType(given.type));
  if (given.rank > 0)
    LW_TRY(require(given.shape, "shape"));
  Shape shape(given.shape, given.shape + given.rank);
  LW_ASSIGN(size_t bytes, tensorByteSize(type, shape));
  if (bytes != given.bytes)
    return invalidArgument(
        formatText("it has {0} bytes, but {1} of {2} takes {3}", given.bytes,
                   formatShape(shape), nameOf(type), bytes));
  if (bytes > 0)
    LW_TRY(require(given.data, "data"));
  Tensor tensor(type, shape);
  std::copy_n(static_cast<const std::byte *>(given.data), bytes,
              tensor.bytes().begin());
  return tensor;
}

Result<TensorMap> capi::readTensors(const LwTensor *tensors) {
  TensorMap map;
  for (; tensors && tensors->name; ++tensors) {
    Result<Tensor> tensor = readTensor(*tensors);
    LW_TRY(tensor.status().in("tensor " + quote(tensors->name)));
    if (!map.emplace(tensors->name, *std::move(tensor)).second)
      return invalidArgument(quote(tensors->name) + " is given twice");
  }
  return map;
}

// A type's name is a whole string literal, so it ends in a null character.
LwTensors::LwTensors(TensorMap tensors) : value(std::move(tensors)) {
  for (const auto &[name, tensor] : value)
    // NOLINTNEXTLINE(bugprone-suspicious-stringview-data-usage)
    list.push_back({name.c_str(), nameOf(tensor.type()).data(),
                    tensor.shape().size(), tensor.shape().data(),
                    tensor.bytes().data(), tensor.bytes().size()});
  list.emplace_back();
}

const LwTensor *lwTensorsList(const LwTensors *tensors) {
  return tensors ? tensors->list.data() : nullptr;
}

const LwTensor *lwTensorsFind(const LwTensors *tensors, const char *name) {
  for (const LwTensor *each = lwTensorsList(tensors);
       name && each && each->name; ++each)
    if (std::string_view(name) == each->name)
      return each;
  return nullptr;
}

void lwTensorsDestroy(LwTensors *tensors) { delete tensors; }
