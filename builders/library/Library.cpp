// The list of library kernels, and the way from a spec to one of them.

#include "builders/library/DefaultGradients.h"
#include "builders/library/Kernels.h"
#include "builders/library/TypeKeys.h"
#include "support/FloatEnvironment.h"
#include "support/Text.h"

#include <functional>

using namespace lanewise;

namespace {
struct Entry : LibraryKernel {
  std::function<Result<Kernel>(KeyReader &, const CommonKeys &)> build;
  std::string_view (*typeKeyOf)(const View &,
                                const KeyMap &) = findEpilogueTypeKey;
  /// Whether its inputs by column get summed gradients by default.
  bool sumsWeights = false;
};
} // namespace

static Entry describeNorm(const char *name, const char *summary,
                          NormKind norm) {
  return {{name, summary},
          std::bind_front(buildNorm, norm),
          findNormTypeKey,
          /*sumsWeights=*/true};
}

static std::vector<Entry> createEntries() {
  std::vector<Entry> entries;
  for (const Activation &activation : allActivations())
    entries.push_back(
        {{std::string(activation.name), std::string(activation.formula)},
         std::bind_front(buildActivation, activation)});
  for (const Activation &activation : allActivations())
    if (activation.promise == Promise::Formula)
      entries.push_back({{formatText("{0}_and_mul", activation.name),
                          formatText("{0}(gate) * up", activation.name)},
                         std::bind_front(buildGated, activation)});
  llvm::append_values(
      entries,
      Entry{{"swiglu_clamped",
             "gpt-oss's clamped (up + 1) * gate * sigmoid(alpha * gate)"},
            buildClampedSwiglu},
      Entry{{"rope",
             "rotary position embedding of q and k, with norm and cache write"},
            buildRope,
            findRopeTypeKey},
      describeNorm("rms_norm", "x / sqrt(mean(x^2) + eps) * weight", {}),
      describeNorm("layer_norm",
                   "(x - mean(x)) / sqrt(var(x) + eps) * weight + bias",
                   {.isCentred = true}),
      describeNorm("add_rms_norm", "sum = x + residual, and its RMS norm",
                   {.addsResidual = true}),
      describeNorm("add_layer_norm", "sum = x + residual, and its layer norm",
                   {.isCentred = true, .addsResidual = true}),
      Entry{{"softmax", "exp(x) / sum(exp(x))"},
            std::bind_front(buildSoftmax, /*takesLogarithm=*/false)},
      Entry{{"log_softmax", "x - log(sum(exp(x)))"},
            std::bind_front(buildSoftmax, /*takesLogarithm=*/true)},
      Entry{{"cross_entropy", "each row's loss, -log_softmax(x)[label]"},
            buildCrossEntropy,
            findCrossEntropyTypeKey},
      Entry{{"dropout", "x / (1 - p) where kept, else 0"}, buildDropout},
      Entry{{"expr", "the expression given as body='...'"}, buildExpression});
  return entries;
}

static const std::vector<Entry> &allEntries() {
  static const std::vector<Entry> entries = createEntries();
  return entries;
}

static Result<const Entry *> findEntry(std::string_view name) {
  std::vector<std::string> names;
  for (const Entry &entry : allEntries()) {
    if (entry.name == name)
      return &entry;
    names.push_back(entry.name);
  }
  return unknownChoice("kernel", name, names);
}

Result<Kernel> lanewise::withPromise(Result<Kernel> kernel, Promise promise) {
  if (kernel.ok())
    kernel->promised = promise;
  return kernel;
}

GradientOptions lanewise::withDefaultGradients(std::string_view libraryKernel,
                                               const Signature &forward,
                                               GradientOptions options) {
  if (!(*findEntry(libraryKernel))->sumsWeights)
    return options;
  for (const View &view : forward.views)
    if (view.isRead() && view.indexing == Indexing::Column &&
        !llvm::is_contained(llvm::concat<const std::string>(options.unreduced,
                                                            options.summed,
                                                            options.omitted),
                            view.name))
      options.summed.push_back(view.name);
  return options;
}

static Result<Kernel> build(const Entry &entry, KeyReader &keys) {
  CommonKeys common = readCommonKeys(keys, entry.name);
  Result<Kernel> kernel = entry.build(keys, common);
  // A place in the library's own source would mean nothing to the caller.
  if (!kernel.ok())
    return Status(kernel.status().code(), kernel.status().message());
  // The formulas that `check` knows have just the usual gradients.
  bool isUsual =
      common.gradients.unreduced.empty() && common.gradients.summed.empty();
  common.gradients =
      withDefaultGradients(entry.name, kernel->signature(), common.gradients);
  return withPromise(common.derive(*kernel),
                     isUsual ? kernel->promise() : Promise::PerOp);
}

Result<Kernel> lanewise::buildKernel(const Spec &spec) {
  StandardFloats standardFloats;
  LW_ASSIGN(const Entry *entry, findEntry(spec.kernel));
  KeyReader keys(spec.keys);
  Result<Kernel> kernel = build(*entry, keys);
  LW_TRY(kernel.status().in(spec.kernel));
  kernel->origin = Spec{spec.kernel, keys.standardKeys()};
  return kernel;
}

std::vector<std::string_view>
lanewise::typeKeysOf(const std::optional<Spec> &spec,
                     const Signature &signature) {
  std::vector<std::string_view> keys(signature.views.size());
  if (!spec)
    return keys;
  Result<const Entry *> entry = findEntry(spec->kernel);
  assert(entry.ok() && "a kernel's spec is one that it was built from");
  for (auto [key, view] : llvm::zip_equal(keys, signature.views))
    key = (*entry)->typeKeyOf(view, spec->keys);
  return keys;
}

std::vector<LibraryKernel> lanewise::libraryKernels() {
  return {allEntries().begin(), allEntries().end()};
}

Result<std::vector<KeyInfo>> lanewise::keysOf(std::string_view kernel) {
  LW_ASSIGN(const Entry *entry, findEntry(kernel));
  // An error at the start makes the entry stop once it has asked for its keys.
  KeyReader keys({});
  keys.reject("only listing");
  std::ignore = build(*entry, keys);
  return keys.knownKeys();
}
