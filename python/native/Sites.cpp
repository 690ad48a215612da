// A *site* is a place in a graph where some launches make new tensors. It
// records them for each shape of its inputs. A later call then needs no views
// and no binding, only the tensors' addresses.

#include "python/native/TorchKernel.h"
#include "runtime/Scalars.h"

using namespace lanewise;
using namespace lanewise::python;

namespace {
/// Where a kernel's tensor or scalar comes from: its place among the site's
/// arguments and then its results, and for a view its offset in bytes.
using Source = std::pair<size_t, int64_t>;
/// A kernel, the arguments that it was launched on, and their sources.
using Call = std::tuple<nb::object, nb::dict, std::map<std::string, Source>>;

struct Recording {
  struct Result {
    nb::object shape, strides, dtype;
  };
  struct Step {
    /// It owns the code.
    nb::object kernel;
    Dispatcher::Prepared prepared;
    /// For each parameter that changes from call to call, its index.
    std::vector<std::pair<size_t, Source>> parameters;
  };

  std::vector<Result> results;
  std::vector<Step> steps;
};

/// Its arguments are tensors, one for each dtype, and then numbers. Ints are
/// sizes, and floats are scalars of the kernels.
class Site {
public:
  Site(nb::handle device, std::vector<nb::object> dtypes)
      : device(device), dtypes(std::move(dtypes)) {}

  /// The results, or None if it has no recording for such arguments.
  nb::object replay(const nb::tuple &given) const;
  void record(const nb::tuple &given, const std::vector<nb::object> &made,
              const std::vector<Call> &calls);

private:
  /// All sizes and strides.
  using Key = llvm::SmallVector<int64_t, 32>;
  /// The address of each tensor, or the bits of each scalar.
  using Words = llvm::SmallVector<uint64_t, 16>;

  bool read(const nb::tuple &given, Key &key, Words &words) const;

  TorchDevice device;
  std::vector<nb::object> dtypes;
  /// Another thread may clear this while one of them is being replayed.
  std::map<Key, std::shared_ptr<const Recording>> recordings;
};
} // namespace

bool Site::read(const nb::tuple &given, Key &key, Words &words) const {
  for (nb::handle value : given) {
    uint64_t &word = words.emplace_back();
    if (words.size() <= dtypes.size()) {
      std::optional<TensorRef> tensor =
          device.read(value, dtypes[words.size() - 1]);
      if (!tensor)
        return false;
      key.push_back(std::ssize(tensor->shape));
      llvm::append_range(key, tensor->shape);
      llvm::append_range(key, tensor->strides);
      word = reinterpret_cast<uintptr_t>(tensor->data);
    } else if (PyLong_CheckExact(value.ptr())) {
      key.push_back(nb::cast<int64_t>(value));
    } else if (PyFloat_CheckExact(value.ptr())) {
      Result<uint64_t> bits =
          bitsOf({.type = ElementType::F32}, nb::cast<double>(value));
      if (!bits.ok())
        return false;
      word = *bits;
    } else {
      return false;
    }
  }
  return true;
}

nb::object Site::replay(const nb::tuple &given) const {
  Key key;
  Words words;
  auto found =
      read(given, key, words) ? recordings.find(key) : recordings.end();
  if (found == recordings.end())
    return nb::none();
  std::shared_ptr<const Recording> recording = found->second;
  nb::list made;
  device.whileCurrent([&] {
    for (const auto &[shape, strides, dtype] : recording->results) {
      nb::object tensor = device.allocate(shape, strides, dtype);
      words.push_back(
          reinterpret_cast<uintptr_t>(device.torch.getAddress(tensor)));
      made.append(tensor);
    }
    for (const Recording::Step &step : recording->steps) {
      Dispatcher::Prepared prepared = step.prepared;
      for (const auto &[index, source] : step.parameters)
        prepared.launch.arguments[index] = words[source.first] + source.second;
      device.launch(std::move(prepared));
    }
  });
  return made;
}

void Site::record(const nb::tuple &given, const std::vector<nb::object> &made,
                  const std::vector<Call> &calls) {
  constexpr size_t mostRecordings = 256;
  Key key;
  if (Words words; !read(given, key, words))
    return;
  const Torch &torch = device.torch;
  Recording recording;
  for (const nb::object &tensor : made)
    recording.results.push_back(
        {toTuple(toShape(nb::getattr(tensor, torch.shape))),
         tensor.attr(torch.stride)(), tensor.attr(torch.dtype)});
  for (const auto &[kernel, arguments, sources] : calls) {
    std::optional<Dispatcher::Prepared> prepared =
        nb::cast<TorchKernel &>(kernel).prepare(arguments);
    if (!prepared)
      return;
    Recording::Step step = {kernel, *std::move(prepared)};
    for (auto [index, parameter] :
         llvm::enumerate(step.prepared.layout().parameters))
      if (parameter.kind == LaunchParameter::Data ||
          parameter.kind == LaunchParameter::Scalar)
        step.parameters.emplace_back(index, sources.at(parameter.owner));
    recording.steps.push_back(std::move(step));
  }
  if (recordings.size() >= mostRecordings)
    recordings.clear();
  recordings[key] = std::make_shared<Recording>(std::move(recording));
}

void python::bindSites(nb::module_ &module) {
  nb::class_<Site>(module, "Site")
      .def(nb::init<nb::handle, std::vector<nb::object>>())
      .def("replay", &Site::replay,
           nb::sig("def replay(self, given: tuple[typing.Any, ...], /) "
                   "-> list[typing.Any] | None"))
      .def("record", &Site::record,
           nb::sig(
               "def record(self, given: tuple[typing.Any, ...], "
               "made: list[typing.Any], calls: list[typing.Any], /) -> None"));
}
