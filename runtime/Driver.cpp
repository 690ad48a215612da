// The declarations here repeat parts of hip_runtime_api.h and cuda.h. The tests
// call them on stand-ins that are compiled with those headers.

#include "runtime/Driver.h"

#include <dlfcn.h>

using namespace lanewise;

namespace {
/// Both drivers' handles are pointers, and their results are 0 for success.
using Handle = void *;

class Library {
public:
  explicit Library(const std::string &path)
      : handle(::dlopen(path.c_str(), RTLD_NOW)) {
    noteFailure(handle);
  }

  /// One of its functions, declared as `Function<int *> get{library, "get"};`.
  template <typename... Parameters>
  struct Function {
    Function(Library &library, const char *name)
        : name(name), call(library.find<int(Parameters...)>(name)) {
      library.noteFailure(reinterpret_cast<void *>(call));
    }

    const char *name;
    int (*call)(Parameters...);
  };

  /// Null if the library lacks it, which is no failure.
  template <typename Type>
  Type *find(const char *name) const {
    return handle ? reinterpret_cast<Type *>(::dlsym(handle, name)) : nullptr;
  }

  /// Fails if the library, or any function declared so far, was not found.
  const Status &status() const { return error; }

private:
  void noteFailure(void *found) {
    if (!found && error.ok())
      error = {StatusCode::IoError,
               std::string("cannot use the GPU's driver: ") + ::dlerror()};
  }

  void *handle;
  Status error;
};

template <typename... Parameters>
using Function = Library::Function<Parameters...>;

class VendorFunction : public DeviceFunction {
protected:
  explicit VendorFunction(DeviceCode code)
      : code(std::move(code)), library(this->code.library) {}

  template <typename... Parameters>
  Status call(const Function<Parameters...> &callee,
              std::type_identity_t<Parameters>... arguments) const {
    int result = callee.call(arguments...);
    if (result == 0)
      return {};
    std::string message = std::string(callee.name) +
                          " failed with the driver's error " +
                          std::to_string(result);
    if (const char *name = nameOfError(result))
      message += std::string(", ") + name;
    return {StatusCode::IoError, message};
  }

  /// Null if the driver has no name for it.
  virtual const char *nameOfError(int error) const = 0;

  /// A driver that loads lazily reads it later.
  DeviceCode code;
  Library library;
  Handle function = nullptr;
};

/// The `extra` of a launch. The vendors differ only in the word that ends it.
class PackedArguments {
public:
  PackedArguments(std::span<std::byte> bytes, uintptr_t end)
      : size(bytes.size()), words{1, reinterpret_cast<uintptr_t>(bytes.data()),
                                  2, reinterpret_cast<uintptr_t>(&size), end} {}
  PackedArguments(const PackedArguments &) = delete;

  void *get() { return words; }

private:
  size_t size;
  uintptr_t words[5];
};

class HipFunction : public VendorFunction {
public:
  explicit HipFunction(DeviceCode code) : VendorFunction(std::move(code)) {}

  Status load() {
    LW_TRY(library.status());
    Handle module = nullptr;
    LW_TRY(call(loadData, &module, code.code.data()));
    return call(getFunction, &function, module, code.symbol.c_str());
  }

  Status launch(const DeviceLaunch &launch) const override {
    PackedArguments extra(launch.arguments, 3);
    return call(launchKernel, function, launch.grid[0], launch.grid[1],
                launch.grid[2], launch.blockThreads, 1, 1, 0, launch.stream,
                nullptr, extra.get());
  }

private:
  const char *nameOfError(int error) const override {
    auto *getName = library.find<const char *(int)>("hipGetErrorName");
    return getName ? getName(error) : nullptr;
  }

  Function<Handle *, const void *> loadData{library, "hipModuleLoadData"};
  Function<Handle *, Handle, const char *> getFunction{library,
                                                       "hipModuleGetFunction"};
  Function<Handle, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned,
           unsigned, Handle, void *, void *>
      launchKernel{library, "hipModuleLaunchKernel"};
};

class CudaFunction : public VendorFunction {
public:
  explicit CudaFunction(DeviceCode code) : VendorFunction(std::move(code)) {}

  Status load() {
    LW_TRY(library.status());
    int device = 0;
    LW_TRY(call(getDevice, &device, code.device));
    LW_TRY(call(retainContext, &context, device));
    LW_TRY(ensureContext());
    Handle module = nullptr;
    LW_TRY(call(loadData, &module, code.code.c_str(), nullptr, nullptr, 0,
                nullptr, nullptr, 0));
    return call(getKernel, &function, module, code.symbol.c_str());
  }

  Status launch(const DeviceLaunch &launch) const override {
    LW_TRY(ensureContext());
    Attribute early;
    Config config = {.grid = launch.grid,
                     .block = {launch.blockThreads, 1, 1},
                     .stream = launch.stream,
                     .attributes = &early,
                     .attributeCount = launch.mayStartEarly};
    PackedArguments extra(launch.arguments, 0);
    return call(launchKernel, &config, function, nullptr, extra.get());
  }

private:
  /// CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION, allowed.
  struct Attribute {
    int id = 6;
    alignas(8) int value[16] = {1};
  };
  struct Config {
    std::array<unsigned, 3> grid, block;
    unsigned sharedBytes = 0;
    Handle stream;
    Attribute *attributes;
    unsigned attributeCount;
  };

  const char *nameOfError(int error) const override {
    auto *getName = library.find<int(int, const char **)>("cuGetErrorName");
    const char *name = nullptr;
    return getName && getName(error, &name) == 0 ? name : nullptr;
  }

  /// A new thread has none until it has called CUDA's runtime.
  Status ensureContext() const {
    Handle current = nullptr;
    LW_TRY(call(getContext, &current));
    return current ? Status() : call(setContext, context);
  }

  Function<int *, int> getDevice{library, "cuDeviceGet"};
  Function<Handle *, int> retainContext{library, "cuDevicePrimaryCtxRetain"};
  Function<Handle *> getContext{library, "cuCtxGetCurrent"};
  Function<Handle> setContext{library, "cuCtxSetCurrent"};
  Function<Handle *, const void *, void *, void *, unsigned, void *, void *,
           unsigned>
      loadData{library, "cuLibraryLoadData"};
  Function<Handle *, Handle, const char *> getKernel{library,
                                                     "cuLibraryGetKernel"};
  Function<const Config *, Handle, void *, void *> launchKernel{
      library, "cuLaunchKernelEx"};
  Handle context = nullptr;
};
} // namespace

template <typename Vendor>
static Result<std::unique_ptr<DeviceFunction>> load(const DeviceCode &code) {
  auto function = std::make_unique<Vendor>(code);
  LW_TRY(function->load());
  return function;
}

Result<std::unique_ptr<DeviceFunction>>
lanewise::loadWithHip(const DeviceCode &code) {
  return load<HipFunction>(code);
}

Result<std::unique_ptr<DeviceFunction>>
lanewise::loadWithCuda(const DeviceCode &code) {
  return load<CudaFunction>(code);
}
