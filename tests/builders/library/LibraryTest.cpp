// Specs, and the text of the kernels that they give. What the kernels compute
// is tested by running them, under tests/emit.

#include "lanewise/builders/Kernel.h"
#include "tests/StatusMatchers.h"

using namespace lanewise;
using testing::ElementsAre;

static std::vector<std::string> argumentsOf(const Spec &spec) {
  Kernel kernel = valueOf(buildKernel(spec));
  std::vector<std::string> names;
  for (const View &view : kernel.signature().views)
    names.push_back(view.name);
  for (const Scalar &scalar : kernel.signature().scalars)
    names.push_back(scalar.name);
  return names;
}

TEST(Library, PrintsParsesAndPrintsTheSameBytes) {
  for (const LibraryKernel &entry : libraryKernels()) {
    for (const char *backward : {"false", "true"}) {
      Spec spec{entry.name, {{"backward", backward}}};
      if (entry.name == "expr")
        spec.keys["body"] = "a * erf(b) + 1e-40";
      std::string text = valueOf(buildKernel(spec)).ir();
      EXPECT_EQ(valueOf(Kernel::parse(text)).ir(), text) << entry.name;
    }
  }
}

TEST(Library, OrdersArguments) {
  KeyMap keys = {{"gating", "tensors"},
                 {"bias", "true"},
                 {"dropout", "true"},
                 {"mask", "true"}};
  EXPECT_THAT(argumentsOf({"silu_and_mul", keys}),
              ElementsAre("gate", "up", "bias", "y", "mask", "p", "seed",
                          "offset", "column_offset"));
  keys["backward"] = "true";
  EXPECT_THAT(argumentsOf({"silu_and_mul", keys}),
              ElementsAre("gate", "up", "bias", "dy", "dgate", "dup", "p",
                          "seed", "offset", "column_offset"));
  EXPECT_THAT(argumentsOf({"gelu", {{"out_dtype", "e5m2"}}}),
              ElementsAre("x", "y", "scale"));
  EXPECT_THAT(argumentsOf({"dropout", {{"backward", "true"}}}),
              ElementsAre("dy", "dx", "p", "seed", "offset", "column_offset"));
}

TEST(Library, RefusesKeysThatDoNotFitTogether) {
  EXPECT_THAT(buildKernel({"silu", {{"mask", "true"}}}),
              FailsWith("mask=true needs dropout=true"));
  EXPECT_THAT(
      buildKernel({"silu", {{"out_dtype", "e4m3fn"}, {"backward", "1"}}}),
      FailsWith("out_dtype=e4m3fn has no backward"));
  EXPECT_THAT(
      buildKernel({"rope", {{"rounding", "staged"}, {"backward", "1"}}}),
      FailsWith("rounding=staged has no backward"));
  EXPECT_THAT(buildKernel({"softcap", {{"cap", "0"}}}),
              FailsWith("invalid value '0' for cap"));
}

TEST(Spec, ReadsOrdinaryVariationAsOneKernel) {
  auto standard = [](std::string_view json) {
    return printSpec(*valueOf(buildKernel(valueOf(parseSpec(json)))).spec());
  };
  std::string clean = standard(
      R"({"kernel": "rope", "dtype": "bf16", "theta": 10000, "head_dim": 64})");
  EXPECT_EQ(clean,
            standard("{\"head_dim\": 64.0,\r\n\"theta\": 1e4, \"dtype\": "
                     "\"bfloat16\", \"kernel\": \"rope\"}\r\n"));
  EXPECT_EQ(clean, standard(clean));
  EXPECT_THAT(clean, testing::HasSubstr("\"version\": 1"));
}

TEST(Spec, NamesWhatIsWrong) {
  EXPECT_THAT(parseSpec("[]"), FailsWith("a spec is a JSON object"));
  EXPECT_THAT(parseSpec(R"({"kernel": 3})"), FailsWith("needs \"kernel\""));
  EXPECT_THAT(parseSpec(R"({"kernel": "silu")"), FailsWith("invalid JSON"));
  EXPECT_THAT(parseSpec(R"({"kernel": "silu", "dtype": null})"),
              FailsWith("invalid value 'null' for 'dtype'"));
  EXPECT_THAT(parseSpec(R"({"kernel": "silu", "kernel": "gelu"})"),
              FailsWith("duplicate key 'kernel'"));
  EXPECT_THAT(parseSpec(R"({"version": 2, "kernels": []})"),
              FailsWith("spec format version 2 is newer"));
  EXPECT_THAT(buildKernel(valueOf(
                  parseSpec(R"({"kernel": "rope", "head_dim": [64]})"))),
              FailsWith("invalid value '[64]' for head_dim"));
}
