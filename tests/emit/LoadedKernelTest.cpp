#include "lanewise/emit/LoadedKernel.h"

#include "lanewise/emit/Compile.h"
#include "tests/StatusMatchers.h"

#include <numeric>

using namespace lanewise;
using testing::ElementsAre;

namespace {

using Floats = std::vector<float>;

TensorRef refer(Floats &values, Shape shape, Shape strides = {}) {
  return {ElementType::F32, std::move(shape), std::move(strides),
          values.data()};
}

Kernel scaledProduct(KeyMap keys = {}) {
  keys.insert({{"body", "a * b * s"}, {"scalars", "s"}, {"dtype", "f32"}});
  return valueOf(buildKernel({"expr", keys}));
}

TEST(LoadedKernel, TakesAnyLayoutAndKeepsTheOrderOfDimensions) {
  LoadedKernel loaded = valueOf(LoadedKernel::load(scaledProduct(), "cpu"));
  Floats a = {1, 2, 3, 4, 5, 6}, b = {10, 0, 100}, y(6);
  TensorRefs tensors = {{"a", refer(a, {2, 3}, {1, 2})},
                        {"b", refer(b, {2, 1}, {2, 1})}};
  OutputRef made = valueOf(loaded.outputsFor(tensors)).at("y");
  EXPECT_THAT(made.shape, ElementsAre(2, 3));
  EXPECT_THAT(made.strides, ElementsAre(1, 2));
  EXPECT_FALSE(made.hasGaps);
  made.data = y.data();
  tensors["y"] = made;
  ASSERT_THAT(loaded.launch(tensors, {{"s", 2}}), IsOk());
  EXPECT_THAT(y, ElementsAre(20, 400, 60, 800, 100, 1200));

  // The host may choose other strides, negative ones too.
  tensors["y"] = {ElementType::F32, {2, 3}, {3, -1}, &y[2]};
  ASSERT_THAT(loaded.launch(tensors, {{"s", 0.5}}), IsOk());
  EXPECT_THAT(y, ElementsAre(25, 15, 5, 300, 200, 100));
}

TEST(LoadedKernel, ReadsAScalarFromMemory) {
  LoadedKernel loaded = valueOf(
      LoadedKernel::load(scaledProduct({{"device_scalars", "s"}}), "cpu"));
  Floats a = {3}, s = {5}, y = {0};
  TensorRefs tensors = {
      {"a", refer(a, {1})}, {"b", refer(a, {1})}, {"y", refer(y, {1})}};
  EXPECT_THAT(loaded.launch(tensors, {{"s", 5}}), FailsWith("as a tensor"));
  tensors["s"] = refer(y, {});
  EXPECT_THAT(loaded.launch(tensors), FailsWith("overlaps 's'"));
  tensors["s"] = refer(s, {});
  ASSERT_THAT(loaded.launch(tensors), IsOk());
  EXPECT_THAT(y, ElementsAre(45));
}

TEST(LoadedKernel, SaysWhichOutputsHaveGaps) {
  LoadedKernel loaded =
      valueOf(LoadedKernel::load(scaledProduct({{"experts", "true"}}), "cpu"));
  TensorRef rows = {ElementType::F32, {2, 3, 4}};
  EXPECT_TRUE(valueOf(loaded.outputsFor({{"a", rows},
                                         {"b", rows},
                                         {"counts", {ElementType::I32, {2}}}}))
                  .at("y")
                  .hasGaps);
}

TEST(LoadedKernel, NamesWhatIsWrong) {
  EXPECT_THAT(LoadedKernel::load(scaledProduct(), "gfx1"), FailsWith("gfx1"));
  EXPECT_FALSE(LoadedKernel::load(scaledProduct(), "wormhole").ok());
  EXPECT_THAT(LoadedKernel::load(scaledProduct(), "sm_90", {0, "absent.so"}),
              FailsWith("absent.so"));
  LoadedKernel loaded = valueOf(LoadedKernel::load(scaledProduct(), "cpu"));
  Floats a(4), y(4);
  const TensorRefs good = {
      {"a", refer(a, {4})}, {"b", refer(a, {4})}, {"y", refer(y, {4})}};
  auto with = [&](const char *name, const std::optional<TensorRef> &tensor) {
    TensorRefs tensors = good;
    tensors.erase(name);
    if (tensor)
      tensors[name] = *tensor;
    return loaded.launch(tensors, {{"s", 1}});
  };
  EXPECT_THAT(with("y", {}), FailsWith("'y' is missing"));
  EXPECT_THAT(with("c", refer(a, {4})), FailsWith("not take tensor 'c'"));
  EXPECT_THAT(with("y", refer(a, {4})), FailsWith("overlaps 'a'"));
  EXPECT_THAT(with("y", refer(y, {2})), FailsWith("the kernel gives [4]"));
  EXPECT_THAT(with("b", refer(a, {4}, {1, 1})), FailsWith("strides [1, 1]"));
  EXPECT_THAT(with("b", refer(a, {-4})), FailsWith("tensor 'b'"));
  EXPECT_THAT(with("b", TensorRef{ElementType::F32, {4}}), FailsWith("null"));
  EXPECT_THAT(with("b", TensorRef{ElementType::F16, {4}}),
              FailsWith("the key dtype"));
  EXPECT_THAT(loaded.launch(good), FailsWith("'s' has no default"));
  EXPECT_THAT(loaded.launch(good, {{"s", 1e39}}), FailsWith("a finite f32"));
  EXPECT_THAT(loaded.launch(good, {{"t", 1}}), FailsWith("'t'"));
}

TEST(Artifact, LoadsAndLaunchesAfterTheCompilerIsGone) {
  Artifact artifact =
      valueOf(valueOf(compile(scaledProduct(), "cpu")).artifact());
  std::unique_ptr<Executable> code = valueOf(load(artifact));
  ScalarValues scalars = valueOf(bindScalars(artifact.signature, {{"s", "2"}}));
  Floats a(8), y(4);
  std::iota(a.begin(), a.end(), 1);
  TensorRefs tensors = {{"a", refer(a, {2, 2}, {4, 1})},
                        {"b", refer(a, {2, 2})},
                        {"y", refer(y, {2, 2})}};
  ASSERT_THAT(
      code->run(valueOf(bindLaunch(artifact.signature, tensors, scalars))),
      IsOk());
  EXPECT_THAT(y, ElementsAre(2, 8, 30, 48));

  // One artifact has one kind of strides, and does not broadcast.
  tensors["a"].strides = {1, 2};
  EXPECT_THAT(bindLaunch(artifact.signature, tensors, scalars),
              FailsWith("cannot follow the strides of 'a'"));
  tensors["a"] = refer(a, {2, 1});
  EXPECT_THAT(bindLaunch(artifact.signature, tensors, scalars),
              FailsWith("has shape"));
}

TEST(Artifact, HoldsAGpusCode) {
  CompiledKernel compiled = valueOf(compile(scaledProduct(), "sm_90"));
  EXPECT_EQ(valueOf(compiled.artifact()).code,
            valueOf(compiled.emit(Format::Ptx)));
}

} // namespace
