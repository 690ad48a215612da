// The RMS norm and the layer norm, alone or after the sum with a residual.

#include "builders/library/Epilogue.h"
#include "builders/library/Kernels.h"

using namespace lanewise;

namespace {
enum class Weight { Plain, PlusOne, None };
} // namespace

Result<Kernel> lanewise::buildNorm(NormKind norm, KeyReader &keys,
                                   const CommonKeys &common) {
  using enum ElementType;
  Epilogue epilogue(keys, common.backward);
  double eps = keys.number("eps", norm.isCentred ? 1e-5 : 1e-6, 0, 1);
  Weight weight =
      keys.choice("weight", Weight::Plain, {"plain", "plus_one", "none"});
  bool hasBias = keys.flag("bias", norm.isCentred && weight != Weight::None);
  std::optional<ElementType> weightType =
      keys.optionalType("weight_dtype", {BF16, F16, F32});
  if (weightType && weight == Weight::None && !hasBias)
    keys.reject("weight_dtype needs a weight or a bias");
  if (norm.addsResidual && epilogue.hasResidual())
    keys.reject("this kernel adds its residual before the norm, so it cannot "
                "take residual=true");
  LW_TRY(keys.finish());

  Builder b(common.name, common.options);
  auto loadRows = [&](const char *name) {
    ViewRef view = epilogue.declareInput(b, name);
    return b.load(view);
  };
  auto loadColumns = [&](const char *name) {
    View view = epilogue.inputView(name, Access::Plain, Indexing::Column);
    view.type = weightType.value_or(view.type);
    ViewRef declared = b.declare(view);
    return b.load(declared);
  };
  Value x = loadRows("x");
  if (norm.addsResidual)
    x = b.add(x, loadRows("residual"));

  Value y = norm.isCentred ? b.sub(x, b.mean(x)) : x;
  y = b.mul(y, b.rsqrt(b.add(b.mean(b.mul(y, y)), eps)));
  if (weight != Weight::None) {
    Value gain = loadColumns("weight");
    y = b.mul(y, weight == Weight::PlusOne ? b.add(gain, 1) : gain);
  }
  if (hasBias)
    y = b.add(y, loadColumns("bias"));
  epilogue.store(b, {"y", y});

  if (norm.addsResidual) {
    View sum = epilogue.inputView("sum");
    sum.role = Role::Output;
    b.store(b.declare(sum), x);
  }
  return withPromise(b.finish(), epilogue.promiseOfRows(common.backward));
}

std::string_view lanewise::findNormTypeKey(const View &view,
                                           const KeyMap &keys) {
  return view.isRead() && view.indexing == Indexing::Column
             ? "weight_dtype"
             : findEpilogueTypeKey(view, keys);
}
