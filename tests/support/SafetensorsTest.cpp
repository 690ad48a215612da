#include "lanewise/support/Safetensors.h"

#include "tests/StatusMatchers.h"

using namespace lanewise;
using enum ElementType;

/// Parses a file of `header` and `dataBytes` zeros.
static Result<TensorMap> parse(const std::string &header, size_t dataBytes) {
  std::string length;
  for (int byte = 0; byte < 8; ++byte)
    length += static_cast<char>(header.size() >> (8 * byte));
  return parseSafetensors(length + header + std::string(dataBytes, '\0'));
}

static std::string entry(const std::string &name, const std::string &dtype,
                         const std::string &shape, const std::string &offsets) {
  return '"' + name + R"(":{"dtype":)" + dtype + R"(,"shape":)" + shape +
         R"(,"data_offsets":)" + offsets + "}";
}

static Result<TensorMap> parseOne(const std::string &dtype,
                                  const std::string &shape,
                                  const std::string &offsets, size_t bytes) {
  return parse("{" + entry("x", dtype, shape, offsets) + "}", bytes);
}

TEST(Safetensors, WritesTheDocumentedLayout) {
  using namespace std::string_literals;
  EXPECT_EQ(valueOf(printSafetensors({{"x", Tensor(BF16, {1}, {1.5})}})),
            "\x38\0\0\0\0\0\0\0"s +
                R"({"x":{"dtype":"BF16","shape":[1],"data_offsets":[0,2]}} )" +
                "\xc0\x3f");
}

TEST(Safetensors, ReadsBackEveryType) {
  TensorMap tensors = {{"empty", Tensor(F32, {4, 0})},
                       {"scalar", Tensor(F64, {}, {0.1})}};
  for (ElementType type :
       {Bool, U8, I8, U16, I16, U32, I32, U64, I64, F8E4M3FN, F8E4M3FNUZ,
        F8E5M2, F8E5M2FNUZ, F16, BF16, F32, F64, Complex64})
    tensors.emplace(nameOf(type), Tensor(type, {1, 3}, {0, 1, 3}));
  std::string file = valueOf(printSafetensors(tensors, {{"note", "text"}}));
  EXPECT_TRUE(valueOf(parseSafetensors(file)) == tensors);
  EXPECT_THAT(printSafetensors({{"z", Tensor(Complex128)}}), FailsWith("c128"));
}

TEST(Safetensors, TakesOtherSpellings) {
  EXPECT_TRUE(
      valueOf(parseOne("\"bfloat16\"", "[1e1,\r\n2.0]", "[0.0,4e1]", 40)) ==
      valueOf(parseOne("\"BF16\"", "[10,2]", "[0,40]", 40)));
}

TEST(Safetensors, RefusesAFileCutAnywhere) {
  std::string file = valueOf(printSafetensors({{"x", Tensor(F32, {3})}}));
  for (size_t size = 0; size < file.size(); ++size)
    EXPECT_THAT(parseSafetensors(file.substr(0, size)), FailsWith("cut short"));
}

TEST(Safetensors, RefusesABadEntry) {
  const std::string f32 = "\"F32\"";
  EXPECT_THAT(parseOne("\"F4\"", "[1]", "[0,4]", 4),
              FailsWith("tensor 'x': unknown dtype 'F4'; valid choices: BOOL"));
  EXPECT_THAT(parseOne("4", "[1]", "[0,4]", 4), FailsWith("must be a string"));
  EXPECT_THAT(parseOne(f32, "1", "[0,4]", 4), FailsWith("must be a list"));
  EXPECT_THAT(parseOne(f32, "[-1]", "[0,4]", 4), FailsWith("not '-1'"));
  EXPECT_THAT(parseOne(f32, "[0.5]", "[0,4]", 4), FailsWith("not '0.5'"));
  EXPECT_THAT(parseOne(f32, "[1]", "[4,0]", 4), FailsWith("[begin, end]"));
  EXPECT_THAT(parseOne(f32, "[2]", "[0,4]", 4), FailsWith("takes 8 bytes"));
  EXPECT_THAT(parseOne(f32, "[4294967296,4294967296]", "[0,0]", 0),
              FailsWith("overflows"));
  EXPECT_THAT(parseOne(f32, "[1e15]", "[0,4e15]", 4), FailsWith("cut short"));
}

TEST(Safetensors, RefusesABadHeader) {
  std::string a = entry("a", "\"U8\"", "[2]", "[0,2]");
  auto withB = [&](const std::string &offsets) {
    return "{" + a + "," + entry("b", "\"U8\"", "[2]", offsets) + "}";
  };
  EXPECT_THAT(parse(withB("[1,3]"), 3), FailsWith("overlap"));
  EXPECT_THAT(parse(withB("[3,5]"), 5), FailsWith("gap"));
  EXPECT_THAT(parse(withB("[2,4]"), 5), FailsWith("follow the last tensor"));
  EXPECT_THAT(parse("{" + a + "," + a + "}", 2), FailsWith("duplicate key"));
  EXPECT_THAT(parse("[]", 0), FailsWith("JSON object"));
  EXPECT_THAT(parse(R"({"x":1})", 0), FailsWith("must be an object"));
  EXPECT_THAT(parse(R"({"__metadata__":{"a":1}})", 0), FailsWith("strings"));
  EXPECT_THAT(parse(std::string(5000, '['), 0), FailsWith("nesting"));
  EXPECT_THAT(parseSafetensors("plain text, by mistake"), FailsWith("limit"));
}
