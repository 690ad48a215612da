// The builder's sticky errors.

#include "lanewise/builders/Builder.h"
#include "tests/StatusMatchers.h"

using namespace lanewise;
using enum ElementType;
using testing::HasSubstr;

namespace {
class Misuse : public testing::Test {
protected:
  /// After the call on `line`, makes valid calls and other mistakes.
  void expectSticks(StatusCode code, unsigned line, const std::string &text) {
    EXPECT_FALSE(b.constant(1));
    EXPECT_FALSE(b.add(value, value));
    EXPECT_FALSE(b.input("later"));
    EXPECT_FALSE(b.input("x"));
    EXPECT_FALSE(b.neg(Value()));
    EXPECT_FALSE(b.dropout(value, 0.5).value);
    b.store(y, value);
    for (int finishes = 0; finishes < 2; ++finishes) {
      Status status = b.finish().status();
      EXPECT_EQ(status.code(), code);
      EXPECT_EQ(status.line(), line);
      EXPECT_EQ(status.file(), __FILE__);
      EXPECT_THAT(status.message(), HasSubstr(text));
    }
  }

  Builder b{"k"};
  ViewRef x = b.input("x"), y = b.output("y");
  Value value = b.load(x);
};
} // namespace

#define EXPECT_STICKS(call, code, text)                                        \
  do {                                                                         \
    call;                                                                      \
    expectSticks(StatusCode::code, __LINE__, text);                            \
  } while (false)

// clang-format off: each call must stay on one line.
TEST_F(Misuse, WrongType) {
  EXPECT_STICKS(b.exp(b.integer(1)), TypeMismatch, "exp cannot take (i32)");
}
TEST_F(Misuse, MixedTypes) {
  EXPECT_STICKS(b.add(value, b.integer(1)), TypeMismatch, "(f32, i32)");
}
TEST_F(Misuse, ConditionThatIsANumber) {
  EXPECT_STICKS(b.select(value, 1, 0), TypeMismatch, "select cannot take");
}
TEST_F(Misuse, StoreOfWrongType) {
  EXPECT_STICKS(b.store(y, b.boolean(true)), TypeMismatch, "store bool in 'y'");
}
TEST_F(Misuse, InputOfWrongType) {
  EXPECT_STICKS(b.input("z", F4E2M1), TypeMismatch, "valid choices: bf16");
}
TEST_F(Misuse, NullValue) {
  EXPECT_STICKS(b.mul(value, Value()), NullValue, "operand 2 of mul");
}
TEST_F(Misuse, NullView) {
  EXPECT_STICKS(b.store(ViewRef(), value), NullValue, "the view is null");
}
TEST_F(Misuse, ForeignValue) {
  Builder other("other");
  EXPECT_STICKS(b.neg(other.constant(1)), ForeignValue, "another builder");
}
TEST_F(Misuse, ValueOfADestroyedBuilder) {
  Value stale = Builder("gone").constant(1);
  EXPECT_STICKS(b.store(y, stale), ForeignValue, "another builder");
}
TEST_F(Misuse, ForeignView) {
  ViewRef foreign = Builder("other").input("x");
  EXPECT_STICKS(b.load(foreign), ForeignValue, "another builder");
}
TEST_F(Misuse, DuplicateView) {
  EXPECT_STICKS(b.output("x"), DuplicateName, "'x' is used twice");
}
TEST_F(Misuse, ScalarNamedAsAView) {
  EXPECT_STICKS(b.scalar({"y"}), DuplicateName, "'y' is used twice");
}
TEST_F(Misuse, ScalarNamedAsTheSeed) {
  b.scalar({"seed"});
  EXPECT_STICKS(b.random(), DuplicateName, "'seed' is used twice");
}
TEST_F(Misuse, UseAfterFinish) {
  b.store(y, value);
  EXPECT_THAT(b.finish(), IsOk());
  EXPECT_STICKS(b.neg(value), UseAfterFinish, "already finished");
}
TEST_F(Misuse, NameThatIsNotInert) {
  EXPECT_STICKS(b.input("a*/b"), InvalidArgument, "invalid view name");
}
TEST_F(Misuse, LoadOfAnOutput) {
  EXPECT_STICKS(b.load(y), InvalidArgument, "cannot read an output");
}
TEST_F(Misuse, PartThatDoesNotExist) {
  EXPECT_STICKS(b.load(x, 1), InvalidArgument, "part 1");
}
TEST_F(Misuse, SecondStore) {
  b.store(y, value);
  EXPECT_STICKS(b.store(y, 1), InvalidArgument, "stored twice");
}
TEST_F(Misuse, ShiftByAVariable) {
  Value bits = b.bitcast(value);
  EXPECT_STICKS(b.shiftLeft(bits, bits), InvalidArgument, "by a constant");
}
TEST_F(Misuse, OutputNeverStored) {
  EXPECT_STICKS(std::ignore = b.finish(), InvalidArgument, "never stores");
}
TEST_F(Misuse, InsideAComposite) {
  EXPECT_STICKS(b.tanhViaExp2(Value()), NullValue, "the value is null");
}
// clang-format on

TEST(Builder, RefusesABadNameOrOptionAtConstruction) {
  EXPECT_THAT(Builder("two words").finish(), FailsWith("invalid kernel name"));
  EXPECT_THAT(Builder("k", {.replaySlots = 8}).finish(),
              FailsWith("valid choices: 16, 32"));
}

TEST(Builder, BuildsTheManualsExample) {
  Builder b("scaled_silu");
  ViewRef x = b.input("x"), y = b.output("y");
  Value gain = b.scalar({.name = "gain", .defaultValue = 1});
  b.store(y, b.mul(b.silu(b.load(x)), gain));
  Result<Kernel> kernel = b.finish();
  EXPECT_THAT(valueOf(kernel).ir(), HasSubstr("%1 = lw.silu %0"));
}
