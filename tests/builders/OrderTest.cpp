// A kernel's text depends on its dataflow alone.

#include "lanewise/builders/Builder.h"
#include "tests/StatusMatchers.h"

#include <functional>

using namespace lanewise;
using testing::HasSubstr;

static std::string textOf(const std::function<Value(Builder &, Value)> &body) {
  Builder b("k");
  ViewRef x = b.input("x"), y = b.output("y");
  b.store(y, body(b, b.load(x)));
  return valueOf(b.finish()).ir();
}

TEST(Order, IgnoresTheOrderOfCallsAndDeadValues) {
  std::string nested = textOf([](Builder &b, Value a) {
    return b.mul(b.sub(a, b.constant(1)), b.add(b.exp(a), b.constant(2)));
  });
  EXPECT_THAT(nested,
              HasSubstr("%cst = arith.constant 1.000000e+00 : f32\n"
                        "    %cst_0 = arith.constant 2.000000e+00 : f32\n"
                        "    %0 = lw.load \"x\" : f32\n"
                        "    %1 = arith.subf %0, %cst : f32\n"
                        "    %2 = math.exp %0 : f32\n"
                        "    %3 = arith.addf %2, %cst_0 : f32\n"
                        "    %4 = arith.mulf %1, %3 : f32\n"));
  EXPECT_EQ(nested, textOf([](Builder &b, Value a) {
              Value left = b.sub(a, 1);
              Value right = b.add(b.exp(a), 2);
              return b.mul(left, right);
            }));
  EXPECT_EQ(nested, textOf([](Builder &b, Value a) {
              Value two = b.constant(2);
              b.tanh(b.mul(a, b.scalar({"unused"})));
              b.random();
              Value right = b.add(b.exp(a), two);
              b.add(two, b.exp(a));
              return b.mul(b.sub(a, 1), right);
            }));
}

TEST(Order, IgnoresWhetherAValueIsBuiltOnceOrTwice) {
  EXPECT_EQ(
      textOf([](Builder &b, Value a) { return b.mul(b.exp(a), b.exp(a)); }),
      textOf([](Builder &b, Value a) {
        Value e = b.exp(a);
        return b.mul(e, e);
      }));
}

TEST(Order, KeepsOperandsAsWritten) {
  EXPECT_NE(textOf([](Builder &b, Value a) { return b.mul(a, 2); }),
            textOf([](Builder &b, Value a) { return b.mul(2, a); }));
}

TEST(Order, IgnoresTheOrderOfStores) {
  auto build = [](bool reversed) {
    Builder b("k");
    ViewRef x = b.input("x"), y = b.output("y"), z = b.output("z");
    for (bool first : {!reversed, reversed})
      b.store(first ? y : z, first ? b.exp(b.load(x)) : b.neg(b.load(x)));
    return valueOf(b.finish()).ir();
  };
  EXPECT_EQ(build(false), build(true));
}

/// A recursive walk would overflow the stack, and one that did not remember
/// shared values would take 2^100000 steps.
TEST(Order, TakesALongChainOfSharedValues) {
  std::string text = textOf([](Builder &b, Value a) {
    for (int step = 0; step < 100'000; ++step)
      a = b.add(a, a);
    return a;
  });
  EXPECT_THAT(text, HasSubstr("%100000 = arith.addf %99999, %99999"));
}
