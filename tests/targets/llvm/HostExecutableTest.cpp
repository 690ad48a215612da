#include "targets/llvm/HostExecutable.h"

#include "lanewise/emit/Compile.h"
#include "lanewise/support/Tensor.h"
#include "tests/NamedLaunch.h"
#include "tests/StatusMatchers.h"

#include <cmath>

using namespace lanewise;

namespace {

CompiledKernel compiled(const Spec &spec, const char *target) {
  return valueOf(compile(valueOf(buildKernel(spec)), target));
}

const Signature unary = {
    .name = "k", .views = {{.name = "x"}, {.name = "y", .role = Role::Output}}};

NamedLaunch namedLaunchOf(Tensor &x, Tensor &y) {
  return {.rows = 1,
          .width = static_cast<int64_t>(x.size()),
          .buffers = {{"x", {x.bytes().data()}}, {"y", {y.bytes().data()}}}};
}

Launch launchOf(Tensor &x, Tensor &y) { return namedLaunchOf(x, y).of(unary); }

/// A kernel that gives each thread one element and `statements` from %x to %y.
std::unique_ptr<Executable> modelOf(const std::string &statements,
                                    const char *target, int alignment = 4) {
  return valueOf(loadModel(
      R"(define void @lanewise_k(ptr addrspace(1) %xs, i64, ptr addrspace(1) %ys) {
           %id = call i32 @llvm.amdgcn.workitem.id.x()
           %from = getelementptr float, ptr addrspace(1) %xs, i32 %id
           %to = getelementptr float, ptr addrspace(1) %ys, i32 %id
           %x = load float, ptr addrspace(1) %from, align )" +
          std::to_string(alignment) + "\n" + statements + R"(
           store float %y, ptr addrspace(1) %to
           ret void
         })",
      simt::makeAbi(unary, {.blockThreads = 32}), valueOf(findTarget(target))));
}

std::vector<float> modelled(Executable &model, std::vector<double> inputs,
                            DeviceMath math) {
  size_t count = inputs.size();
  inputs.resize(32);
  Tensor x(ElementType::F32, {32}, inputs), y = x;
  EXPECT_THAT(model.run(launchOf(x, y), math), IsOk());
  std::vector<float> results(count);
  for (size_t index = 0; index < count; ++index)
    results[index] = y.get(index);
  return results;
}

using enum DeviceMath;
using testing::ElementsAre;

TEST(HostModel, Exp2ErrsOnEitherSideButNotWhereItIsExact) {
  auto model =
      modelOf("%y = call float @llvm.amdgcn.exp2.f32(float %x)", "gfx942");
  // sqrt(2) is 0x1.6a09e667f3bcdp0.
  for (DeviceMath math : {Nominal, WorstLow, WorstExpLow})
    EXPECT_THAT(modelled(*model, {0.5, 3}, math),
                ElementsAre(0x1.6a09e6p0f, 8));
  for (DeviceMath math : {WorstHigh, WorstExpHigh})
    EXPECT_THAT(modelled(*model, {0.5, 3}, math),
                ElementsAre(0x1.6a09e8p0f, 8));
  for (DeviceMath math : {Nominal, WorstLow, WorstHigh})
    EXPECT_THAT(
        modelled(*model, {-126, -126.5, 128, -INFINITY, 1e-40, NAN}, math),
        ElementsAre(0x1p-126f, 0, INFINITY, 0, 1, testing::IsNan()));
}

/// `call` gives %other from %bits, and runs only where `condition` holds.
std::string meetingWhere(const std::string &condition,
                         const std::string &call) {
  return R"(%bits = bitcast float %x to i32
            %meets = icmp )" +
         condition + R"(
            br i1 %meets, label %meet, label %leave
          leave:
            ret void
          meet:
            )" +
         call + "\n%y = bitcast i32 %other to float";
}

TEST(HostModel, RunsThreadsInStep) {
  std::string swap = "%other = call i32 @llvm.nvvm.shfl.sync.bfly.i32(i32 -1, "
                     "i32 %bits, i32 2, i32 31)";
  EXPECT_THAT(modelled(*modelOf(meetingWhere("ult i32 %id, 4", swap), "sm_90"),
                       {1, 2, 3, 4, 5}, Nominal),
              ElementsAre(3, 4, 1, 2, 5));

  Tensor x(ElementType::F32, {32}), y = x;
  EXPECT_THAT(modelOf(meetingWhere("ult i32 %id, 3", swap), "sm_90")
                  ->run(launchOf(x, y)),
              FailsWith("reach a shuffle"));
  std::string wait =
      "call void @llvm.amdgcn.s.barrier()\n%other = add i32 %bits, 0";
  EXPECT_THAT(modelOf(meetingWhere("ult i32 %id, 32", wait), "gfx942")
                  ->run(launchOf(x, y)),
              IsOk());
  EXPECT_THAT(modelOf(meetingWhere("ult i32 %id, 31", wait), "gfx942")
                  ->run(launchOf(x, y)),
              FailsWith("reach a barrier"));
}

TEST(HostModel, NvidiasExp2ErrsByTwoPlaces) {
  auto model = modelOf(
      "%y = call float @llvm.nvvm.ex2.approx.ftz.f32(float %x)", "sm_90");
  EXPECT_THAT(modelled(*model, {0.5}, WorstLow), ElementsAre(0x1.6a09e4p0f));
  EXPECT_THAT(modelled(*model, {0.5}, WorstHigh), ElementsAre(0x1.6a09eap0f));
}

TEST(HostModel, ReciprocalErrsAndFlushesSubnormals) {
  auto model =
      modelOf("%y = call float @llvm.amdgcn.rcp.f32(float %x)", "gfx942");
  std::vector<double> inputs = {-3, 0x1p127, -0x1p-127};
  for (DeviceMath math : {WorstLow, WorstExpHigh})
    EXPECT_THAT(modelled(*model, inputs, math),
                ElementsAre(-0x1.555554p-2f, 0, -INFINITY));
  for (DeviceMath math : {Nominal, WorstHigh, WorstExpLow})
    EXPECT_THAT(modelled(*model, inputs, math),
                ElementsAre(-0x1.555556p-2f, 0, -INFINITY));
}

TEST(HostModel, ReportsAMisalignedAccess) {
  Tensor x(ElementType::F32, {32}), y = x;
  EXPECT_THAT(modelOf("%y = fneg float %x", "sm_90", 8)->run(launchOf(x, y)),
              FailsWith("misaligned"));
}

TEST(HostExecutable, RefusesALaunchThatBreaksAPromise) {
  auto relu = valueOf(compiled({"relu", {{"aligned", "true"}}}, "cpu").load());
  Tensor x(ElementType::BF16, {16}), y = x;
  NamedLaunch good = namedLaunchOf(x, y), odd = good, shifted = good,
              negative = good;
  odd.width = 9;
  shifted.buffers["y"].data = y.bytes().data() + 2;
  negative.rows = -1;
  EXPECT_THAT(relu->run(good.of(unary)), IsOk());
  EXPECT_THAT(relu->run(odd.of(unary)),
              FailsWith("width must be a multiple of 8"));
  EXPECT_THAT(relu->run(shifted.of(unary)),
              FailsWith("data_y must be a multiple of 16"));
  EXPECT_THAT(relu->run(negative.of(unary)), FailsWith("rows is -1"));
  EXPECT_THAT(relu->run({}), FailsWith("has 0 arguments"));
}

/// The fold is forced, since a row that needs it takes 64 GB.
TEST(HostExecutable, AFoldedRowReachesEveryElement) {
  CompiledKernel kernel = compiled({"relu"}, "gfx942");
  simt::KernelAbi abi =
      simt::makeAbi(kernel.signature(), valueOf(kernel.artifact()).schedule);
  for (simt::Definition &definition : abi.launch->definitions)
    if (definition.name == "folds_x")
      definition.value = 3;
  auto relu = valueOf(
      loadModel(valueOf(kernel.emit(Format::Llvm)), abi, kernel.target()));
  Tensor x(ElementType::BF16, {7 * 2048 + 5}), y = x;
  for (size_t index = 0; index < x.size(); ++index)
    x.setBits(index, 0x100 + index);
  ASSERT_THAT(relu->run(launchOf(x, y)), IsOk());
  EXPECT_EQ(y, x);
}

TEST(HostExecutable, GivesTheSameBitsOnTheOldestX86) {
  for (auto [target, type] : {std::pair("cpu", ElementType::BF16),
                              {"cpu", ElementType::F16},
                              {"gfx950", ElementType::BF16}}) {
    CompiledKernel kernel =
        compiled({"gelu", {{"dtype", std::string(nameOf(type))}}}, target);
    Artifact artifact = valueOf(kernel.artifact());
    simt::KernelAbi abi = simt::makeAbi(artifact.signature, artifact.schedule);
    std::string ir = valueOf(kernel.emit(Format::Llvm));
    if (!abi.launch)
      artifact.code = valueOf(compileForHost(ir, abi, "x86-64")).code;
    auto oldest =
        valueOf(abi.launch ? loadModel(ir, abi, kernel.target(), "x86-64")
                           : load(artifact));
    Tensor x(type, {0x7c00}), y = x, expected = x;
    for (size_t index = 0; index < x.size(); ++index)
      x.setBits(index, index | index << 15);
    ASSERT_THAT(oldest->run(launchOf(x, y)), IsOk());
    ASSERT_THAT(valueOf(kernel.load())->run(launchOf(x, expected)), IsOk());
    EXPECT_EQ(y, expected) << target << " " << nameOf(type);
  }
}

} // namespace
