#include "lanewise/builders/MlirInput.h"
#include "support/Text.h"
#include "tests/StatusMatchers.h"

using namespace lanewise;

namespace {

Result<Kernel> read(const std::string &text, const KeyMap &keys = {}) {
  return readMlirKernel(text, "f.mlir", keys);
}

std::string function(const char *name, const char *op) {
  return formatText("func.func @{0}(%x: tensor<8xf32>) -> tensor<8xf32> {{\n"
                    "  %y = {1} %x : tensor<8xf32>\n"
                    "  return %y : tensor<8xf32>\n}\n",
                    name, op);
}

/// `pattern` for each number below `count`: {0} is that, and {1} the next.
std::string repeat(const char *pattern, int count) {
  std::string text;
  for (int i = 0; i < count; ++i)
    text += llvm::formatv(/*Validate=*/false, pattern, i, i + 1).str();
  return text;
}

TEST(MlirInput, KeysSetOptionsAndChooseAFunction) {
  std::string two = function("f", "math.exp") + function("g", "math.tanh");
  Kernel kernel = valueOf(
      read(two, {{"name", "g"}, {"accuracy", "fast"}, {"backward", "true"}}));
  EXPECT_EQ(kernel.signature().name, "g_backward");
  EXPECT_EQ(kernel.signature().options.accuracy, Accuracy::Fast);
  EXPECT_THAT(kernel.ir(), testing::Not(testing::HasSubstr("math.exp ")));
  EXPECT_THAT(read(two), FailsWith("give name=; valid choices: f, g"));
  EXPECT_THAT(read(two, {{"name", "h"}}), FailsWith("unknown function 'h'"));
  EXPECT_THAT(read(two, {{"name", "f"}, {"dtype", "f16"}}),
              FailsWith("unknown key 'dtype'"));
}

TEST(MlirInput, NameReplacesOneThatCannotBeASymbol) {
  std::string text = function("\"model.forward\"", "math.exp");
  EXPECT_THAT(read(text), FailsWith("f.mlir:1:1: invalid kernel name"));
  EXPECT_THAT(read(text, {{"name", "forward"}}), IsOk());
}

TEST(MlirInput, AnImportedKernelReadsBackTheSame) {
  std::string ir = valueOf(read(function("f", "math.floor"))).ir();
  EXPECT_EQ(valueOf(read(ir)).ir(), ir);
}

TEST(MlirInput, ErrorsNameThePlace) {
  EXPECT_THAT(read(function("f", "math.tan")),
              FailsWith("f.mlir:2:8: 'math.tan' op cannot be compiled"));
  EXPECT_THAT(read(""), FailsWith("there is no kernel here"));
}

TEST(MlirInput, TextThatIsCutShortIsRefused) {
  std::string text = function("f", "math.exp");
  for (size_t size = 1; size < text.size() - 1; size += 3)
    EXPECT_THAT(read(text.substr(0, size)), FailsWith("f.mlir:")) << size;
}

TEST(MlirInput, TextThatWouldOverwhelmTheParserIsRefused) {
  const char *deep = "nest more than 100 deep", *large = "more than 64 MiB";
  const std::pair<std::string, const char *> cases[] = {
      {repeat("module {{", 20000), deep},
      {"#a = " + repeat("[", 20000), deep},
      {"#a = affine_map<(i) -> (" + repeat("- ", 20000), deep},
      {"#a = affine_map<(i)[s] -> (i" + repeat(" floordiv s", 20000), deep},
      {"#a0 = []\n" + repeat("#a{1} = [#a{0}]\n", 20000), deep},
      {"!t0 = f32\n" + repeat("!t{1} = tuple<!t{0}, !t{0}>\n", 60), large},
      {"func.func @f() -> f32 { return %0#4000000000 : f32 }", large},
      {"#a = " + repeat("9", 20000), "longer than 1000 characters"},
      {"#a = dense<[1, 2]> : tensor<2xi16777215>", "wider than 1024 bits"},
      {std::string(9 << 20, ' '), "limited to 8 MiB"}};
  for (const auto &[text, cause] : cases)
    EXPECT_THAT(read(text), FailsWith(cause)) << text.substr(0, 60);
}

TEST(MlirInput, BracketsInCommentsAndStringsDoNotCount) {
  std::string brackets = repeat("(", 500);
  EXPECT_THAT(read("// " + brackets + "\n#a = \"\\\"" + brackets + "\"\n" +
                   function("f", "math.exp")),
              IsOk());
}

TEST(MlirInput, ALongChainNeedsNoDeepStack) {
  EXPECT_THAT(read("!t = tensor<8xf32>\nfunc.func @f(%0: !t) -> !t {\n" +
                   repeat("%{1} = arith.addf %{0}, %{0} : !t\n", 20000) +
                   "return %20000 : !t }"),
              IsOk());
}

TEST(MlirInput, ExponentiallyManyIndexingsAreRefused) {
  std::string body;
  for (int i = 0; i < 400; ++i)
    body += formatText(
        "%t{0} = linalg.transpose ins(%{0} : !t) outs(%{0} : !t) permutation = "
        "[{2}]\n%{1} = arith.addf %{0}, %t{0} : !t\n",
        i, i + 1,
        i % 2 ? "1, 0, 2, 3, 4, 5, 6, 7, 8" : "1, 2, 3, 4, 5, 6, 7, 0, 8");
  EXPECT_THAT(read("!t = tensor<2x2x2x2x2x2x2x2x2xf32>\n"
                   "func.func @f(%0: !t) -> !t {\n" +
                   body + "return %400 : !t }"),
              FailsWith("more than 200000 steps"));
}

} // namespace
