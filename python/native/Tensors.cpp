// Tensors in host memory, to and from numpy.

#include "python/native/Module.h"
#include "support/Text.h"

#include <cstring>
#include <nanobind/ndarray.h>

using namespace lanewise;
using namespace lanewise::python;

using Bytes = nb::ndarray<nb::numpy, uint8_t, nb::ndim<1>>;
using GivenBytes =
    nb::ndarray<const uint8_t, nb::ndim<1>, nb::c_contig, nb::device::cpu>;

ElementType python::parseTensorType(std::string_view tensor,
                                    std::string_view type) {
  if (std::optional<ElementType> parsed = parseElementType(type))
    return *parsed;
  throw Error(formatText("tensor {0} has type {1}, which no kernel takes",
                         quote(tensor), type));
}

static Tensor copyTensor(std::string_view name, std::string_view type,
                         const Shape &shape, const GivenBytes &bytes) {
  Tensor tensor(parseTensorType(name, type), shape);
  std::copy_n(reinterpret_cast<const std::byte *>(bytes.data()),
              std::min(bytes.size(), tensor.bytes().size()),
              tensor.bytes().begin());
  return tensor;
}

/// numpy's own importer refuses bf16 and fp8. This gives their bits, with
/// DLPack's code for the type.
static std::pair<nb::ndarray<nb::numpy, nb::ro>, unsigned>
viewBits(const nb::ndarray<nb::ro, nb::device::cpu> &array) {
  std::vector<size_t> shape(array.shape_ptr(),
                            array.shape_ptr() + array.ndim());
  nb::dlpack::dtype bits = array.dtype();
  bits.code = static_cast<uint8_t>(nb::dlpack::dtype_code::UInt);
  return {{array.data(), array.ndim(), shape.data(), nb::cast(array),
           array.stride_ptr(), bits},
          array.dtype().code};
}

void python::bindTensors(nb::module_ &module) {
  nb::class_<Tensor>(module, "Tensor")
      .def_static("copy", copyTensor)
      .def_prop_ro("type",
                   [](const Tensor &tensor) { return nameOf(tensor.type()); })
      .def_prop_ro("shape", &Tensor::shape)
      .def(
          "data",
          [](Tensor &tensor) {
            return Bytes(tensor.bytes().data(), {tensor.bytes().size()});
          },
          nb::rv_policy::reference_internal);
  module.def("view_bits", viewBits,
             nb::sig("def view_bits(array: object, /) -> "
                     "tuple[numpy.typing.NDArray[typing.Any], int]"));
}
