// Reading and comparing simulator cases.

#include "targets/tensix/sim/Cases.h"

#include "tests/StatusMatchers.h"

namespace lanewise::tensix {
namespace {

using testing::HasSubstr;

/// A case that copies LReg15 to LReg0, with further members.
Result<CaseReport> runCopy(const std::string &members) {
  return runCases(R"({"name": "c", "dst_mode": "bf16", "words": "7c000f00", )" +
                      members + "}",
                  Chip::Blackhole);
}

TEST(TensixCases, ComparesEveryPartOfTheState) {
  std::pair<const char *, const char *> differences[] = {
      {"", "lreg 0: expected 00000000, got 00000002 at position 1"},
      {R"("dst": {"1023": "1"})", "dst 1023: expected 0001, got 0000"},
      {R"("flags": "1")", "flags: expected 00000001, got ffffffff"},
      {R"("flags_enabled": false)", "flags_enabled: expected false, got true"},
      {R"("flag_stack": [[true, "1"]])",
       R"(expected [[true,"00000001"]], got [])"},
      {R"("prng": "5")", "prng: expected 00000005"},
      {R"("rwc_dst": 2)", "rwc_dst: expected 2, got 0"},
      {R"("rwc_dst_cr": 2)", "rwc_dst_cr: expected 2, got 0"},
  };
  for (auto [member, message] : differences) {
    CaseReport report =
        valueOf(runCopy(R"("final": {)" + std::string(member) + "}"));
    EXPECT_EQ(report.matched, 0);
    EXPECT_THAT(report.differences, HasSubstr(message));
  }
}

TEST(TensixCases, TakesOrdinaryVariation) {
  CaseReport report = valueOf(runCases(
      R"({"name": "c", "dst_mode": "BFloat16", "words": " 0x72A00000  38008000 ",)"
      R"( "init": {"dst_offset": 6.4e1, "flags": "1",)"
      R"( "addr_mod": {"0": {"incr": 4.0, "cr": true}}},)"
      R"( "final": {"rwc_dst": 6, "rwc_dst_cr": 4,)"
      R"( "dst": {"64": "3F80 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0"}}})",
      Chip::Wormhole));
  EXPECT_EQ(report.matched, 1) << report.differences;
}

TEST(TensixCases, AGivenGeneratorStateWinsOverTheSeed) {
  auto draw = [](const std::string &init) {
    return valueOf(runCases(R"({"name": "", "dst_mode": "fp32", "words": )"
                            R"("7c000908", "init": )" +
                                init + "}",
                            Chip::Wormhole))
        .completedCases;
  };
  EXPECT_THAT(draw(R"({"prng": "7", "prng_seed": "ffffffff"})"),
              HasSubstr(R"("0":"00000007")"));
  EXPECT_THAT(draw(R"({"prng_seed": "ffffffff"})"),
              HasSubstr(R"("0":"ffffffff")"));
}

TEST(TensixCases, NamesTheCauseAndPlaceOfABadMember) {
  std::pair<const char *, const char *> refused[] = {
      {R"("finale": {})", "unknown key 'finale'; valid choices: name"},
      {R"("words": "")", "duplicate key 'words'"},
      {R"("init": [])", "case 'c': init: expected an object, found an array"},
      {R"("init": {"lreg": {"16": "0"}})",
       "key '16' is not a number from 0 to 15"},
      {R"("init": {"lreg": {"01": "0"}})", "key '01'"},
      {R"("init": {"lreg": {"1": 5}})", "lreg: 1: expected a string"},
      {R"("init": {"lreg": {"1": "1 2"}})",
       "expected 1 or 32 hex numbers, found 2"},
      {R"("init": {"lreg": {"9": "1"}})", "9 is read-only"},
      {R"("init": {"dst": {"1024": "0"}})", "from 0 to 1023"},
      {R"("init": {"dst": {"0": "10000"}})", "at most 16 bits"},
      {R"("init": {"flags": "-1"})", "flags: '-1' is not a hex number"},
      {R"("init": {"dst_offset": 1e30})",
       "dst_offset: expected a whole number"},
      {R"("init": {"addr_mod": {"0": {"step": 1}}})", "unknown key 'step'"},
      {R"("init": {"addr_mod_base": 1})", "only wormhole"},
      {R"("final": {"dst_offset": 0})", "final: unknown key"},
      {R"("final": {"flag_stack": [[true]]})",
       "expected [flags_enabled, flags]"},
      {R"("final": {"flags_enabled": "no"})", "expected true or false"},
  };
  for (auto [member, message] : refused)
    EXPECT_THAT(runCopy(member), FailsWith(message));
}

TEST(TensixCases, NamesTheLineOfABadCase) {
  std::pair<std::string, const char *> refused[] = {
      {"\n \n", "there are no cases"},
      {"\n{\"name\": \"c\", \"dst_", "line 2: invalid JSON"},
      {std::string(100000, '['), "nesting"},
      {"7", "line 1: expected an object"},
      {R"({"name": "c", "dst_mode": "bf16"})", "needs a string 'words'"},
      {R"({"name": "c", "dst_mode": "fp16", "words": ""})",
       "valid choices: bf16, fp32"},
      {R"({"name": "c", "dst_mode": "bf16", "words": "18f000000"})",
       "words: '18f000000' is not"},
  };
  for (const auto &[text, message] : refused)
    EXPECT_THAT(runCases(text, Chip::Wormhole), FailsWith(message));
}

TEST(TensixCases, LimitsTheWorkOfAFile) {
  auto repeat = [](const std::string &text, int count) {
    std::string result;
    while (count-- > 0)
      result += text;
    return result;
  };
  auto caseOf = [](const std::string &words, const std::string &name = "c") {
    return R"({"dst_mode": "bf16", "name": ")" + name + R"(", "words": ")" +
           words + "\"}\n";
  };
  // Records 32 SFPNOPs, and plays them for each further word.
  std::string replays =
      "04000201 " + repeat("8f000000 ", 32) + repeat("04000200 ", 160'000);
  std::pair<std::string, const char *> refused[] = {
      {repeat(caseOf(""), kMaxCases + 1), "at most 20000 cases"},
      {caseOf(repeat("0 ", 200'001)), "at most 200000 numbers"},
      {caseOf(replays), "at most 5000000 cycles"},
      {caseOf("", std::string(kMaxReportBytes, 'n')), "at most 32 MiB"},
  };
  for (const auto &[text, message] : refused)
    EXPECT_THAT(runCases(text, Chip::Wormhole), FailsWith(message));
}

} // namespace
} // namespace lanewise::tensix
