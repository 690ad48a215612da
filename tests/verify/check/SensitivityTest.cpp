// The checks can fail: each test breaks a kernel that passes, in one place.

#include "lanewise/emit/Compile.h"
#include "lanewise/support/Json.h"
#include "targets/tensix/isa/Encoding.h"
#include "targets/tensix/run/Executable.h"
#include "tests/TestKernels.h"

using namespace lanewise;
using namespace lanewise::tensix;
using testing::Contains;
using testing::Key;

namespace {
/// A unary kernel's words for Wormhole, to be tampered with and checked.
class Words {
public:
  explicit Words(const std::string &words)
      : kernel(valueOf(kernelFrom(words))) {
    Json lists =
        valueOf(parseJson(valueOf(emit(kernel, Format::Words, "wormhole"))));
    for (auto [key, sequence] :
         {std::pair("init", &program.init), std::pair("call", &program.call)})
      for (const Json &word : lists[key])
        sequence->emplace_back(Step{
            valueOf(decode(Chip::Wormhole,
                           std::stoul(word.get<std::string>(), nullptr, 16)))});
  }

  static auto find(Sequence &sequence, Opcode opcode) {
    return llvm::find_if(sequence, [&](const auto &step) {
      return std::get<Step>(step).instruction.opcode == opcode;
    });
  }

  Result<CheckReport> check() const {
    LW_ASSIGN(Runner runner, Runner::load(kernel, "wormhole"));
    runner.executable() = createTileExecutable({program}, runner.signature());
    return checkKernel(kernel, runner, {.samples = 1 << 13});
  }

  Kernel kernel;
  TileProgram program = {.layout = {.inputs = {{.view = 0}},
                                    .outputs = {{.view = 1}},
                                    .dataTiles = 1}};
};

/// After each run, writes the element that follows the last one of `y`.
class Overrun : public Executable {
public:
  explicit Overrun(std::unique_ptr<Executable> code) : code(std::move(code)) {}

  Status run(const Launch &launch, DeviceMath math) override {
    enum { DataX, StrideX, DataY, StrideY, Rows, Width };
    const std::vector<uint64_t> &arguments = launch.arguments;
    LW_TRY(code->run(launch, math));
    std::bit_cast<uint16_t *>(
        arguments[DataY])[(arguments[Rows] - 1) * arguments[StrideY] +
                          arguments[Width]] = 0;
    return {};
  }
  std::string method() const override { return code->method(); }

private:
  std::unique_ptr<Executable> code;
};
} // namespace

TEST(Sensitivity, ADroppedNopStopsTheSimulator) {
  Words words("expr body=log(x) dtype=f32");
  words.program.layout.mode = DstMode::FP32;
  ASSERT_THAT(words.check(), PassesCheck());
  Sequence &call = words.program.call;
  ASSERT_NE(Words::find(call, Opcode::SFPNOP), call.end());
  call.erase(Words::find(call, Opcode::SFPNOP));
  EXPECT_THAT(words.check(), FailsWith("needs an SFPNOP"));
}

TEST(Sensitivity, AFlippedCoefficientBitIsInaccurate) {
  Words words("sigmoid");
  ASSERT_THAT(words.check(), PassesCheck());
  // The init starts with the high half of log2(e) / -256.
  auto load = Words::find(words.program.init, Opcode::SFPLOADI);
  std::get<Step>(*load).instruction.imm ^= 1;
  EXPECT_THAT(valueOf(words.check()).faults,
              Contains(Key(CheckFault::Inaccurate)));
}

using SensitivityOf = OnEachTarget;
LW_ON_EACH_TARGET(SensitivityOf);

TEST_P(SensitivityOf, ASwappedRopeSign) {
  Kernel rope = valueOf(kernelFrom("rope head_dim=64"));
  std::string text = rope.ir();
  size_t difference = text.find("subf"), sum = text.find("addf");
  text.replace(difference, 4, "addf").replace(sum, 4, "subf");
  Runner runner = valueOf(Runner::load(valueOf(Kernel::parse(text)), target()));
  EXPECT_THAT(valueOf(checkKernel(rope, runner, {.samples = 256})).faults,
              Contains(Key(CheckFault::Inaccurate)));
}

TEST_P(SensitivityOf, AStorePastTheEnd) {
  Kernel relu = valueOf(kernelFrom("relu"));
  Runner runner = valueOf(Runner::load(relu, target()));
  runner.executable() =
      std::make_unique<Overrun>(std::move(runner.executable()));
  EXPECT_THAT(valueOf(checkKernel(relu, runner, {.samples = 256})).faults,
              testing::ElementsAre(Key(CheckFault::StrayWrite)));
}
