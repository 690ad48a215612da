// The C API for launches on a host's own memory.

#include "emit/capi/Handles.h"
#include "lanewise/emit/LoadedKernel.h"
#include "support/Text.h"
#include "llvm/ADT/STLFunctionalExtras.h"

using namespace lanewise;
using namespace lanewise::capi;

struct LwLoaded {
  LoadedKernel value;
};

struct LwOutputs {
  // A type's name is a whole string literal, so it ends in a null character.
  explicit LwOutputs(std::map<std::string, OutputRef> outputs)
      : value(std::move(outputs)) {
    for (const auto &[name, tensor] : value)
      // NOLINTNEXTLINE(bugprone-suspicious-stringview-data-usage)
      list.push_back({name.c_str(), nameOf(tensor.type).data(),
                      tensor.shape.size(), tensor.shape.data(),
                      tensor.strides.data()});
    list.emplace_back();
  }

  std::map<std::string, OutputRef> value;
  /// Points into `value`, and ends in an entry without a name.
  std::vector<LwTensorRef> list;
};

static Result<TensorRef> readRef(const LwTensorRef &given) {
  LW_ASSIGN(ElementType type, readType(given.type));
  if (given.rank > 0)
    LW_TRY(require(given.shape, "shape"));
  return TensorRef{
      type, Shape(given.shape, given.shape + given.rank),
      Shape(given.strides, given.strides + (given.strides ? given.rank : 0)),
      given.data};
}

static Result<TensorRefs> readRefs(const LwTensorRef *tensors) {
  TensorRefs refs;
  for (; tensors && tensors->name; ++tensors) {
    Result<TensorRef> ref = readRef(*tensors);
    if (!ref.ok())
      return ref.status().in("tensor " + quote(tensors->name));
    if (!refs.emplace(tensors->name, *std::move(ref)).second)
      return invalidArgument(quote(tensors->name) + " is given twice");
  }
  return refs;
}

static Result<Numbers> readNumbers(const LwNumber *given) {
  Numbers numbers;
  for (; given && given->name; ++given) {
    if (given->whole != 0 && given->value != 0)
      return invalidArgument(quote(given->name) + " has two values");
    Number number = given->whole ? Number(given->whole) : Number(given->value);
    if (!numbers.emplace(given->name, number).second)
      return invalidArgument(quote(given->name) + " is given twice");
  }
  return numbers;
}

/// Does nothing if `status` holds an error already.
static LwCode attempt(LwStatus *status, llvm::function_ref<Status()> work) {
  LwStatus unseen;
  Status &outcome = (status ? status : &unseen)->value;
  if (outcome.ok())
    outcome = withoutExceptions(work);
  return static_cast<LwCode>(outcome.code());
}

LwLoaded *lwLoadedCreate(const LwKernel *kernel, const char *target, int device,
                         const char *driver, LwStatus *status) {
  return create<LwLoaded>(status, [&]() -> Result<LoadedKernel> {
    LW_TRY(require(kernel, "kernel"));
    LW_TRY(require(target, "target"));
    return LoadedKernel::load(kernel->value, target,
                              {device, driver ? driver : ""});
  });
}

void lwLoadedDestroy(LwLoaded *loaded) { delete loaded; }

LwOutputs *lwOutputsFor(const LwLoaded *loaded, const LwTensorRef *inputs,
                        LwStatus *status) {
  return create<LwOutputs>(status, [&]() -> Result<LwOutputs> {
    LW_TRY(require(loaded, "loaded kernel"));
    LW_ASSIGN(TensorRefs refs, readRefs(inputs));
    LW_ASSIGN(auto outputs, loaded->value.outputsFor(refs));
    return LwOutputs(std::move(outputs));
  });
}

const LwTensorRef *lwOutputsList(const LwOutputs *outputs) {
  return outputs ? outputs->list.data() : nullptr;
}

int lwOutputHasGaps(const LwOutputs *outputs, const char *name) {
  return outputs && name &&
         std::ranges::any_of(outputs->value, [&](const auto &named) {
           return named.first == name && named.second.hasGaps;
         });
}

void lwOutputsDestroy(LwOutputs *outputs) { delete outputs; }

uint64_t lwWorkspaceFor(const LwLoaded *loaded, const LwTensorRef *tensors,
                        LwStatus *status) {
  uint64_t bytes = 0;
  attempt(status, [&]() -> Status {
    LW_TRY(require(loaded, "loaded kernel"));
    LW_ASSIGN(TensorRefs refs, readRefs(tensors));
    LW_ASSIGN(bytes, loaded->value.workspaceFor(refs));
    return {};
  });
  return bytes;
}

LwCode lwLaunch(const LwLoaded *loaded, const LwTensorRef *tensors,
                const LwNumber *scalars, void *stream, unsigned threads,
                void *workspace, uint64_t workspaceBytes, LwStatus *status) {
  return attempt(status, [&]() -> Status {
    LW_TRY(require(loaded, "loaded kernel"));
    LW_ASSIGN(TensorRefs refs, readRefs(tensors));
    LW_ASSIGN(Numbers numbers, readNumbers(scalars));
    return loaded->value.launch(refs, numbers,
                                {stream, threads, workspace, workspaceBytes});
  });
}
