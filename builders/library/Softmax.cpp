// Softmax, its logarithm, and the cross-entropy loss that is made of that.

#include "builders/library/Epilogue.h"
#include "builders/library/Inputs.h"
#include "builders/library/Kernels.h"

#include <algorithm>
#include <cmath>

using namespace lanewise;

namespace {
/// The key softcap, which turns a logit x into cap * tanh(x / cap).
class SoftCap {
public:
  explicit SoftCap(KeyReader &keys)
      : activation(*std::ranges::find(
            allActivations(), std::string_view("softcap"), &Activation::name)),
        cap(keys.number("softcap", 0, 0, activation.parameter->max)) {
    if (cap != 0 && cap < activation.parameter->min)
      keys.reject("softcap is 0, for none, or at least 0.001");
  }

  bool isOn() const { return cap != 0; }
  Value apply(Builder &b, Value x) const {
    return isOn() ? activation.build(b, x, cap) : x;
  }

private:
  const Activation &activation;
  double cap;
};
} // namespace

/// Rounding x - max(x) costs a small result up to 64 ULP of f32. Knuth's exact
/// sum finds what was lost, and e to that power is 1 plus it.
static Value restoreShiftError(Builder &b, Value x, Value share) {
  Value top = b.detach(b.reduce(Combiner::Max, x, Scope::row()));
  Value shifted = b.sub(x, top), kept = b.add(shifted, top);
  Value lost = b.add(b.sub(x, kept), b.sub(b.sub(kept, shifted), top));
  // Further down the share is 0, and the steps above may overflow.
  return b.fma(share, b.detach(b.select(b.greater(shifted, -128), lost, 0)),
               share);
}

Result<Kernel> lanewise::buildSoftmax(bool takesLogarithm, KeyReader &keys,
                                      const CommonKeys &common) {
  Epilogue epilogue(keys, common.backward);
  bool hasBias = keys.flag("bias", false);
  SoftCap cap(keys);
  LW_TRY(keys.finish());

  Builder b(common.name, common.options);
  Value x = cap.apply(b, loadBiased(b, epilogue, hasBias));
  Value y = takesLogarithm ? b.logSoftmax(x) : b.softmax(x);
  if (!takesLogarithm && !cap.isOn() && !common.backward &&
      common.options.accuracy == Accuracy::Accurate &&
      epilogue.outputType() == ElementType::F32)
    y = restoreShiftError(b, x, y);
  epilogue.store(b, {"y", y});
  return withPromise(b.finish(), epilogue.promiseOfRows(common.backward));
}

Result<Kernel> lanewise::buildCrossEntropy(KeyReader &keys,
                                           const CommonKeys &common) {
  using enum ElementType;
  ElementType type = readDataType(keys);
  ElementType labelType = keys.type("label_dtype", I64, {I32, I64});
  // A label too large for an i32 loads as the last one, and is not ignored.
  int64_t ignored =
      keys.integer("ignore_index", -100, INT32_MIN + 1, INT32_MAX - 1);
  double smoothing = keys.number("label_smoothing", 0, 0, 1);
  SoftCap cap(keys);
  LW_TRY(keys.finish());

  Builder b(common.name, common.options);
  ViewRef logits = b.input("x", type);
  ViewRef labels = b.declare(
      {.name = "labels", .type = labelType, .indexing = Indexing::Row});
  Value x = cap.apply(b, b.load(logits)), label = b.load(labels);

  // Differences from the maximum come first, so that large logits cost the
  // loss no accuracy.
  Value top = b.detach(b.reduce(Combiner::Max, x, Scope::row()));
  Value target = b.sum(b.select(b.equal(b.column(), label), x, 0));
  Value gap = b.sub(top, target);
  if (smoothing > 0) {
    // The terms are made small, so only a loss that is too large overflows.
    constexpr double small = 0x1p-32;
    auto gapTo = [&](Value logit) { return b.sub(b.mul(top, small), logit); };
    gap = b.add(b.mul(gapTo(b.mul(target, small)), (1 - smoothing) / small),
                b.mul(gapTo(b.mean(b.mul(x, small))), smoothing / small));
  }
  Value loss = b.add(gap, b.log(b.sum(b.exp(b.sub(x, top)))));

  // As a factor, the NaN reaches the row's gradient too.
  Value isInRange = b.bitAnd(b.greaterEqual(label, b.integer(0)),
                             b.less(b.toFloat(label), b.sum(1)));
  loss = b.mul(loss, b.select(isInRange, 1, NAN));
  b.store(b.declare({.name = "loss",
                     .type = F32,
                     .role = Role::Output,
                     .indexing = Indexing::Row}),
          b.select(b.notEqual(label, b.integer(ignored)), loss, 0));
  return withPromise(b.finish(),
                     common.backward ? Promise::PerOp : Promise::Formula);
}

std::string_view lanewise::findCrossEntropyTypeKey(const View &view,
                                                   const KeyMap &) {
  return view.name == "x"        ? "dtype"
         : view.name == "labels" ? "label_dtype"
                                 : "";
}
