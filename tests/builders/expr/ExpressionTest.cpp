// The expression language, against the same kernels from the builder.

#include "builders/expr/Functions.h"
#include "lanewise/builders/Builder.h"
#include "tests/StatusMatchers.h"

using namespace lanewise;

static Result<Kernel> build(const std::string &body, KeyMap keys = {}) {
  keys["body"] = body;
  return buildKernel({"expr", keys});
}

static std::string irOf(const std::string &body, KeyMap keys = {}) {
  return valueOf(build(body, std::move(keys))).ir();
}

TEST(Expression, GivesWhatTheBuilderGives) {
  Builder b("expr");
  ViewRef gates = b.input("g"), ups = b.input("u"), y = b.output("y");
  Value g = b.load(gates), u = b.load(ups);
  Value alpha = b.scalar({"alpha", ElementType::F32, 2});
  b.store(y, b.select(b.bitAnd(b.greater(g, 0), b.notEqual(u, -1)),
                      b.sub(b.sub(g, b.mul(alpha, u)), 3), b.min(g, u)));
  EXPECT_EQ(irOf("g > 0 && u != -1 ? g - alpha * u - 3 : min(g, u)",
                 {{"scalars", "alpha=2"}}),
            valueOf(b.finish()).ir());
}

TEST(Expression, HasTheUsualPrecedence) {
  for (auto [text, explicitly] : {
           std::pair("a + b * c", "a + (b * c)"),
           {"a / b / c", "(a / b) / c"},
           {"-a^2", "-(a * a)"},
           {"a ** 5", "s = a * a; (s * s) * a"},
           {"a < 1 || a > 2 && b > 3", "(a < 1) || ((a > 2) && (b > 3))"},
           {"a > 0 ? 1 : b > 0 ? 2 : 3",
            "select(a > 0, 1, select(b > 0, 2, 3))"},
           {"a * (a > 0)", "a * select(a > 0, 1, 0)"},
           {"clamp(a, -1, 1)", "min(max(-1, a), 1)"},
           {"a\r\n\t* 1.5f;", "a * .15E+1"},
       })
    EXPECT_EQ(irOf(text), irOf(explicitly)) << text;
}

TEST(Expression, CallsTheLibrarysActivations) {
  EXPECT_EQ(irOf("softcap(x, 30)", {{"name", "softcap"}}),
            valueOf(buildKernel({"softcap", {{"cap", "30"}}})).ir());
}

TEST(Expression, NamesItsTensors) {
  Kernel kernel = valueOf(build("x * y", {{"inputs", "y, x"}}));
  std::vector<std::string> names;
  for (const View &view : kernel.signature().views)
    names.push_back(view.name);
  EXPECT_THAT(names, testing::ElementsAre("y", "x", "out"));
}

TEST(Expression, PutsACaretUnderAMistake) {
  for (auto [text, message] : {
           std::pair("x + * 2", "but found '*'\n  x + * 2\n      ^"),
           {"tanh(x", "but found the end\n  tanh(x\n        ^"},
           {"x *\n 2x", "body:2:2: invalid number '2x'\n   2x\n   ^~"},
           {"x $ 1", "unexpected character '$'\n  x $ 1\n    ^"},
           {"1 + min(x)", "takes 2 arguments, not 1\n  1 + min(x)\n      ^~~"},
           {"x ? 1 : 0",
            "expected a condition, such as x > 0\n  x ? 1 : 0\n  ^"},
           {"0 < x < 1",
            "do not chain; join them with &&\n  0 < x < 1\n        ^"},
           {"2 * int", "keyword of C or C++\n  2 * int\n      ^~~"},
           {"sigmod(x)", "unknown function 'sigmod'; valid choices: abs,"},
           {"x ^ 0.5", "expected a whole power"},
           {"x * 1e39", "too large for f32"},
           {"softcap(x, c)", "cap must be a number"},
           {"t = x", "expected ';'"},
           {"", "found the end"},
       })
    EXPECT_THAT(build(text), FailsWith(message)) << text;
  EXPECT_THAT(build("x * z", {{"inputs", "x"}}),
              FailsWith("unknown name 'z'; valid choices: x"));
}

TEST(Expression, TakesANameForAFunctionOnlyBeforeABracket) {
  std::vector<std::string> names = {"select", "dropout"};
  for (const auto &named : expr::allFunctions())
    names.push_back(named.first);
  for (const std::string &name : names) {
    Kernel kernel = valueOf(build("max(tanh(" + name + "), " + name + ")"));
    EXPECT_EQ(kernel.signature().views.front().name, name);
  }
}

TEST(Expression, HasLimits) {
  for (char opener : {'(', '-', '!'})
    EXPECT_THAT(build(std::string(5000, opener) + "x"),
                FailsWith("nesting is deeper than the limit of 200"));
  EXPECT_THAT(build(std::string(150, '(') + "x" + std::string(150, ')')),
              IsOk());
  EXPECT_THAT(build(std::string(100'001, ' ')), FailsWith("longer than"));
}
