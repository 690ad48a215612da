#include "lanewise/support/Json.h"

#include "tests/StatusMatchers.h"

using namespace lanewise;

TEST(Json, RefusesDuplicateKeysOnlyWithinOneObject) {
  EXPECT_THAT(parseJson(R"({"a": {"b": 1, "b": 2}})"),
              FailsWith("duplicate key 'b'"));
  EXPECT_THAT(parseJson(R"({"a": {"b": 1}, "b": [{"a": 1}, {"a": 2}]})"),
              IsOk());
}

TEST(Json, RefusesDeepNesting) {
  auto nested = [](size_t depth) {
    return std::string(depth, '[') + std::string(depth, ']');
  };
  EXPECT_THAT(parseJson(nested(maxJsonDepth)), IsOk());
  EXPECT_THAT(parseJson(nested(1'000'000)), FailsWith("nesting"));
}

TEST(Json, RefusesTooManyValues) {
  std::string list = "[0";
  for (size_t i = 1; i < maxJsonValues; ++i)
    list += ",0";
  EXPECT_THAT(parseJson(list + "]"), FailsWith("more values than the limit"));
}

TEST(Json, DoesNotEndAtAZeroByte) {
  EXPECT_THAT(parseJson(llvm::StringRef("{}\0x", 4)), FailsWith("byte 3"));
}

TEST(Json, KeepsEveryKindOfValueInOrder) {
  const char *text = R"({"z":[null,true,-1,0.5,"s",[],{}],"a":{"y":1,"b":2}})";
  EXPECT_EQ(valueOf(parseJson(text)).dump(), text);
}

TEST(Json, NamesThePlaceOfASyntaxError) {
  EXPECT_THAT(parseJson("{\r\n\"a\": "), FailsWith("line 2"));
}

TEST(Json, ReadsWholeNumbersHoweverWritten) {
  for (const char *text : {"10000", "1e4", "10000.0"})
    EXPECT_EQ(asInteger(valueOf(parseJson(text))), 10000) << text;
  for (const char *text : {"0.5", "\"1\"", "1e30", "9223372036854775808"})
    EXPECT_EQ(asInteger(valueOf(parseJson(text))), std::nullopt) << text;
}
