// What a framework asks of a kernel's index maps, short of a launch.

#include "emit/Dispatcher.h"
#include "ir/layout/Gradient.h"
#include "python/native/Module.h"
#include "runtime/Overlap.h"
#include "runtime/Scalars.h"
#include "llvm/ADT/STLExtras.h"

#include <algorithm>

using namespace lanewise;
using namespace lanewise::python;

namespace {
/// One tensor of a launch.
struct Parameter {
  std::string name, view;
  std::string_view type, typeKey;
  bool isGiven, isRead, isWritten, isOptional, isTable, hasGaps;
  /// Whether its gradient is a sum.
  bool isBroadcast;
  bool isLookedUp;
  /// Whether it is a summed output whose shape the caller may choose.
  bool takesAnyShape;
};

/// Each tensor's type, shape, strides and address, by name.
using Described =
    std::map<std::string, std::tuple<std::string, Shape, Shape, uintptr_t>>;

/// A call's tensors, once they are known to fit the kernel.
struct Bound {
  Bound(const Dispatcher &dispatcher, const Described &tensors);

  size_t indexOf(std::string_view name) const;
  nb::object symbolOf(const Run &run, const nb::dict &shapes) const;
  nb::object symbolOf(const Formula &size, const nb::dict &shapes) const;

  const Dispatcher &dispatcher;
  const Layout &layout;
  Operands operands;
  std::vector<uint64_t> scalars;
  Binding binding;
};
} // namespace

static std::vector<Parameter> listParameters(const Dispatcher &dispatcher) {
  const Layout &layout = dispatcher.layout();
  const Signature &signature = dispatcher.signature();
  std::vector<Parameter> parameters;
  parameters.reserve(layout.tensors.size());
  for (const IndexMap &map : layout.tensors)
    parameters.push_back(
        {map.name, map.viewName, nameOf(storageType(map.type)),
         dispatcher.typeKeys()[map.view], map.isGiven(),
         map.role != Role::Output, map.isWritten(), map.group > 0,
         map.lookup && !map.isWritten(), hasGaps(map, layout),
         lw::isBroadcast(signature.views[map.view], signature),
         map.lookup.has_value(),
         map.isSummed && !map.group && map.callersShape.empty()});
  return parameters;
}

/// Whether its tensors line up from their last dimension, as arrays do.
static bool takesShards(const Dispatcher &dispatcher) {
  return std::ranges::all_of(
      dispatcher.layout().tensors, [](const IndexMap &map) {
        return map.role != Role::InPlace && !map.group && !map.lookup &&
               !map.has(Source::Batch) &&
               map.has(Source::Row) == map.followsRows() &&
               (map.has(Source::Channel) || map.has(Source::Column));
      });
}

/// A shard of the columns must be a multiple of this wide. 0 forbids shards.
static int64_t findColumnGrain(const Dispatcher &dispatcher) {
  const Signature &signature = dispatcher.signature();
  bool needsBlocks = signature.draws() || signature.options.aligned;
  for (const IndexMap &map : dispatcher.layout().tensors) {
    if (signature.reduces || map.channels.parts > 1 || map.has(Source::Column))
      return 0;
    needsBlocks |= packingOf(map.type) > 1;
  }
  return needsBlocks ? 32 : 1;
}

Bound::Bound(const Dispatcher &dispatcher, const Described &tensors)
    : dispatcher(dispatcher), layout(dispatcher.layout()) {
  TensorRefs refs;
  for (const auto &[name, described] : tensors) {
    const auto &[type, shape, strides, address] = described;
    refs[name] = {parseTensorType(name, type), shape, strides,
                  toPointer(address)};
  }
  for (const Scalar &scalar : dispatcher.signature().scalars)
    scalars.push_back(refs.contains(scalar.name)
                          ? valueOf(addressOf(scalar, refs[scalar.name]))
                          : 0);
  operands = valueOf(findOperands(layout, refs));
  binding = valueOf(dispatcher.bind(operands));
}

size_t Bound::indexOf(std::string_view name) const {
  auto found = std::ranges::find(layout.tensors, name, &IndexMap::name);
  assert(found != layout.tensors.end() && "the names come from `parameters`");
  return found - layout.tensors.begin();
}

/// Reads a size again, from shapes that may be symbolic.
nb::object Bound::symbolOf(const Run &run, const nb::dict &shapes) const {
  const Origin &origin = run.origin;
  if (origin.dimension < 0) {
    // No single dimension has this size, so the graph must fix all of them.
    if (run.size != 1)
      for (nb::handle shape : shapes.values())
        for (nb::handle size : shape)
          std::ignore = nb::int_(size);
    return nb::int_(run.size);
  }
  nb::object size =
      shapes[layout.tensors[origin.tensor].name.c_str()][origin.dimension];
  return origin.divisor == 1 ? size : size.floor_div(nb::int_(origin.divisor));
}

nb::object Bound::symbolOf(const Formula &size, const nb::dict &shapes) const {
  using enum Formula::Op;
  auto onNumber = [](uint64_t number) -> nb::object {
    return nb::int_(number);
  };
  auto onVariable = [&](size_t variable) {
    return symbolOf({static_cast<int64_t>(binding.values[variable]), 0,
                     binding.origins[variable].value_or(Origin())},
                    shapes);
  };
  auto onOp = [](Formula::Op op, std::vector<nb::object> &operands) {
    const nb::object &a = operands.front(), &b = operands.back();
    if (op == CeilDiv)
      return (a + b - nb::int_(1)).floor_div(b);
    if (op == Multiply)
      return a * b;
    assert((op == Min || op == Max) && "no shape has another operation");
    return nb::module_::import_("torch").attr(op == Min ? "sym_min"
                                                        : "sym_max")(a, b);
  };
  return size.fold<nb::object>(onNumber, onVariable, onOp);
}

using Symbols = nb::typed<nb::list, nb::any>;
using Shapes = nb::typed<nb::dict, nb::str, nb::any>;

/// For each output that the caller lacks: its name, its shape in terms of
/// `shapes`, and its dimensions from the innermost in memory.
static std::vector<std::tuple<std::string, Symbols, std::vector<size_t>>>
listOutputs(const Bound &bound, const Shapes &shapes) {
  std::vector<std::tuple<std::string, Symbols, std::vector<size_t>>> outputs;
  for (size_t index = 0; index < bound.operands.size(); ++index) {
    const std::string &name = bound.layout.tensors[index].name;
    const std::optional<TensorRef> &tensor = bound.operands[index];
    if (!tensor || shapes.contains(name))
      continue;
    Symbols shape;
    std::vector<size_t> order;
    const Run *axis = bound.binding.rowAxes.begin();
    for (const OutputDimension &each : bound.binding.tensors[index].shape) {
      shape.append(each.size ? bound.symbolOf(*each.size, shapes)
                             : bound.symbolOf(*axis++, shapes));
      order.push_back(order.size());
    }
    std::ranges::sort(order, {}, [&](size_t place) {
      return std::pair(tensor->strides[place], tensor->shape[place]);
    });
    outputs.emplace_back(name, shape, order);
  }
  return outputs;
}

/// The shape that one of the repeated inputs is broadcast to.
static Symbols findFullShape(const Bound &bound, std::string_view input,
                             const Shapes &shapes) {
  Symbols shape;
  for (const Dimension &dimension :
       bound.layout.tensors[bound.indexOf(input)].dimensions)
    if (dimension.source != Source::Row)
      shape.append(bound.symbolOf(dimension.size, shapes));
    else
      for (const Run &axis : bound.binding.rowAxes)
        shape.append(bound.symbolOf(axis, shapes));
  return shape;
}

bool python::isRepeated(const IndexMap &map, const TensorRef &tensor,
                        const Binding &binding) {
  if (map.isWritten() || map.group || !map.isDense())
    return false;
  int64_t full = 1;
  for (const Dimension &dimension : map.dimensions)
    full *= static_cast<int64_t>(dimension.size.evaluate(binding.values));
  return elementCount(tensor.shape) != full;
}

static std::vector<std::string> listRepeated(const Bound &bound) {
  std::vector<std::string> names;
  for (auto [map, tensor] :
       llvm::zip_equal(bound.layout.tensors, bound.operands))
    if (tensor && isRepeated(map, *tensor, bound.binding))
      names.push_back(map.name);
  return names;
}

static std::vector<std::string> listCopies(const Bound &bound) {
  std::vector<std::string> names;
  for (size_t index : bound.dispatcher.arrange(bound.binding).needCopies)
    names.push_back(bound.layout.tensors[index].name);
  return names;
}

void python::bindLayouts(nb::module_ &module) {
  nb::class_<Parameter>(module, "Parameter")
      .def_ro("name", &Parameter::name)
      .def_ro("view", &Parameter::view)
      .def_ro("type", &Parameter::type)
      .def_ro("type_key", &Parameter::typeKey)
      .def_ro("is_given", &Parameter::isGiven)
      .def_ro("is_read", &Parameter::isRead)
      .def_ro("is_written", &Parameter::isWritten)
      .def_ro("is_optional", &Parameter::isOptional)
      .def_ro("is_table", &Parameter::isTable)
      .def_ro("has_gaps", &Parameter::hasGaps)
      .def_ro("is_broadcast", &Parameter::isBroadcast)
      .def_ro("is_looked_up", &Parameter::isLookedUp)
      .def_ro("takes_any_shape", &Parameter::takesAnyShape);
  nb::class_<Bound>(module, "Bound")
      .def(nb::init<const Dispatcher &, const Described &>(),
           nb::keep_alive<1, 2>())
      .def("outputs", listOutputs)
      .def("repeated", listRepeated)
      .def("full_shape", findFullShape)
      .def("need_copies", listCopies)
      .def("check_overlap", [](const Bound &bound) {
        raiseIfFailed(
            checkOverlap(bound.layout, bound.operands, bound.scalars));
      });
  // This dispatcher has no target, and is never asked to launch.
  nb::class_<Dispatcher>(module, "Layout")
      .def("__init__",
           [](Dispatcher *self, const Kernel &kernel) {
             new (self) Dispatcher(kernel, "", nullptr);
           })
      .def_prop_ro("parameters", listParameters)
      .def_prop_ro("takes_shards", takesShards)
      .def_prop_ro("column_grain", findColumnGrain)
      .def_prop_ro("repeats",
                   [](const Dispatcher &self) {
                     const auto &repeats = self.signature().repeatedOutputs;
                     return std::map<std::string, std::string>(repeats.begin(),
                                                               repeats.end());
                   })
      .def_prop_ro("draws", [](const Dispatcher &self) {
        return self.signature().draws();
      });
}
