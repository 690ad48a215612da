// Activations, their gated forms and dropout: an optional bias, a function,
// and the epilogue.

#include "builders/library/Epilogue.h"
#include "builders/library/Inputs.h"
#include "builders/library/Kernels.h"
#include "llvm/ADT/STLFunctionalExtras.h"

using namespace lanewise;

static double readParameter(const Activation &activation, KeyReader &keys) {
  if (!activation.parameter)
    return 0;
  auto [key, defaultValue, min, max] = *activation.parameter;
  return keys.number(key, defaultValue, min, max);
}

static Result<Kernel>
buildUnary(KeyReader &keys, const CommonKeys &common, Epilogue::Dropout dropout,
           Promise promise,
           llvm::function_ref<Value(Builder &, Value)> function) {
  Epilogue epilogue(keys, common.backward, dropout);
  bool hasBias = keys.flag("bias", false);
  LW_TRY(keys.finish());

  Builder b(common.name, common.options);
  Value x = loadBiased(b, epilogue, hasBias);
  epilogue.store(b, {"y", function(b, x)});
  return withPromise(b.finish(), epilogue.weaken(promise));
}

static Result<Kernel>
buildBinary(KeyReader &keys, const CommonKeys &common,
            llvm::function_ref<Value(Builder &, Value, Value)> function) {
  Epilogue epilogue(keys, common.backward);
  bool hasBias = keys.flag("bias", false);
  Gating gating = readGating(keys);
  LW_TRY(keys.finish());

  Builder b(common.name, common.options);
  auto [gate, up] = loadGated(b, epilogue, gating, hasBias);
  epilogue.store(b, {"y", function(b, gate, up)});
  return withPromise(b.finish(), epilogue.weaken(Promise::Formula));
}

Result<Kernel> lanewise::buildActivation(const Activation &activation,
                                         KeyReader &keys,
                                         const CommonKeys &common) {
  double parameter = readParameter(activation, keys);
  return buildUnary(
      keys, common, Epilogue::Dropout::Optional, activation.promise,
      [&](Builder &b, Value x) { return activation.build(b, x, parameter); });
}

Result<Kernel> lanewise::buildDropout(KeyReader &keys,
                                      const CommonKeys &common) {
  return buildUnary(keys, common, Epilogue::Dropout::Always, Promise::Formula,
                    [](Builder &, Value x) { return x; });
}

Result<Kernel> lanewise::buildGated(const Activation &activation,
                                    KeyReader &keys, const CommonKeys &common) {
  double parameter = readParameter(activation, keys);
  return buildBinary(keys, common, [&](Builder &b, Value gate, Value up) {
    return b.mul(activation.build(b, gate, parameter), up);
  });
}

Result<Kernel> lanewise::buildClampedSwiglu(KeyReader &keys,
                                            const CommonKeys &common) {
  double alpha = keys.number("alpha", 1.702, 0.001, 1000);
  double limit = keys.number("limit", 7, 0.001, 1e30);
  return buildBinary(keys, common, [&](Builder &b, Value gate, Value up) {
    return clampedSwiglu(b, gate, up, alpha, limit);
  });
}
