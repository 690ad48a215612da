#include "emit/Manifest.h"

#include "builders/SpecJson.h"
#include "lanewise/support/Version.h"
#include "llvm/ADT/StringExtras.h"

#include <cmath>

using namespace lanewise;

static Json describe(const Extent &extent) {
  return extent.names.empty() ? Json(extent.factor) : Json(extent.print());
}

static Json describe(const View &view) {
  Json entry = {{"name", view.name},
                {"type", nameOf(view.type)},
                {"role", nameOf(view.role)},
                {"access", nameOf(view.access)},
                {"indexing", nameOf(view.indexing)}};
  for (const HeadGroup &group : view.heads) {
    Json &slice = entry["heads"].emplace_back();
    if (!group.name.empty())
      slice = {{"name", group.name},
               {"head_dim", group.headDim},
               {"offset", group.offset}};
    if (group.whole)
      slice["whole"] = true;
  }
  for (const RowTerm &term : view.rowMap)
    entry["row_map"].push_back({{"divisor", describe(term.divisor)},
                                {"extent", describe(term.extent)}});
  if (!view.axes.empty())
    entry["axes"] = view.axes;
  if (!view.shape.empty())
    entry["shape"] = view.shape;
  for (const Extent &extent : view.dynamicShape)
    entry["shape"].push_back(describe(extent));
  if (view.perHead)
    entry["per_head"] = true;
  if (view.stridedRows)
    entry["strided_rows"] = true;
  if (view.strided)
    entry["strided"] = true;
  if (view.indexing == Indexing::Group)
    entry["group_size"] = view.groupSize;
  if (view.batched)
    entry["batched"] = true;
  if (!view.scatter.empty())
    entry["scatter"] = view.scatter;
  if (view.chunk > 0)
    entry[view.chunksSlots ? "slot_chunk" : "chunk"] = view.chunk;
  if (!view.fallback.empty())
    entry["fallback"] = view.fallback;
  if (!view.contents.empty())
    entry["contents"] = llvm::toHex(view.contents);
  return entry;
}

static Json describe(const Scalar &scalar) {
  Json entry = {{"name", scalar.name}, {"type", nameOf(scalar.type)}};
  for (auto [key, value] :
       {std::pair("default", scalar.defaultValue.value_or(NAN)),
        std::pair("min", scalar.min), std::pair("max", scalar.max)})
    if (std::isfinite(value))
      entry[key] = value;
  if (scalar.isOnDevice)
    entry["on_device"] = true;
  return entry;
}

template <typename T>
static Json describeEach(const std::vector<T> &items) {
  Json entries = Json::array();
  for (const T &item : items)
    entries.push_back(describe(item));
  return entries;
}

/// Which clause of the numerical contract holds for the kernel.
static Json describeBound(const CompiledKernel &compiled) {
  Promise promise = compiled.kernel().promise();
  const Signature &signature = compiled.signature();
  if (signature.options.accuracy == Accuracy::Fast)
    return {{"promise", "none"}};
  if (promise == Promise::PerOp)
    return {{"promise", "per_op"}};
  if (promise != Promise::Formula)
    return {{"promise", "steps"}};
  const View &result = *std::ranges::find_if(signature.views, &View::isWritten);
  return {{"promise", "contract"},
          {"max_ulp", result.type == ElementType::F32 ? 8 : 1}};
}

Json lanewise::buildManifest(const CompiledKernel &compiled,
                             const Json &targetEntries) {
  const Signature &signature = compiled.signature();
  const KernelOptions &options = signature.options;
  Json manifest = {{"version", formatVersion},
                   {"lanewise", lanewiseVersion()},
                   {"name", signature.name},
                   {"target", compiled.target().name}};
  // SFPU code is Lanewise's own, and is the same with any LLVM.
  if (compiled.target().family != TargetFamily::Tensix)
    manifest["llvm"] = llvmBuild();
  // Either of these is enough to compile the kernel again.
  if (const std::optional<Spec> &spec = compiled.kernel().spec())
    manifest["spec"] = toJson(*spec);
  else
    manifest["ir"] = compiled.kernel().ir();
  manifest["tensors"] = describeEach(signature.views);
  manifest["scalars"] = describeEach(signature.scalars);
  manifest["width"] = options.width > 0 ? Json(options.width) : Json();
  manifest["aligned"] = options.aligned;
  manifest["accuracy"] = {{"mode", nameOf(options.accuracy)},
                          {"assume_finite", options.assumeFinite}};
  manifest["accuracy"].update(describeBound(compiled));
  manifest.update(targetEntries);
  if (!compiled.warnings().empty())
    manifest["warnings"] = compiled.warnings();
  return manifest;
}
