// The verifier must refuse each way in which a solution can be wrong.

#include "targets/tensix/codegen/Schedule.h"

#include "targets/tensix/codegen/Allocate.h"
#include "tests/StatusMatchers.h"

using namespace lanewise;
using namespace lanewise::tensix;

/// Loads x, squares it `squarings` times, and stores the result.
static LoopProblem chainOfSquares(int squarings, RegisterSet registers) {
  LoopProblem problem = {Chip::Wormhole, registers};
  auto add = [&](Instruction instruction,
                 llvm::SmallVector<Task::Access, 4> accesses) {
    problem.tasks.push_back({{{instruction}}, std::move(accesses)});
  };
  add({.opcode = Opcode::SFPLOAD, .vd = kRegisterCount}, {{0, true}});
  for (int web = 0; web < squarings; ++web) {
    int x = kRegisterCount + web;
    add({.opcode = Opcode::SFPMAD,
         .vd = x + 1,
         .va = x,
         .vb = x,
         .vc = lreg::kZero},
        {{web, false}, {web + 1, true}});
  }
  add({.opcode = Opcode::SFPSTORE, .vd = kRegisterCount + squarings},
      {{squarings, false}});
  problem.webs.resize(squarings + 1);
  problem.analyse();
  return problem;
}

TEST(LoopProblem, RefusesAWrongSolution) {
  LoopProblem problem = chainOfSquares(2, 0b11);
  EXPECT_TRUE(verify(problem, {{0, 1, 2, 3}, {0, 0, 0}}).ok());
  auto faultOf = [&](const LoopSolution &solution) {
    return verify(problem, solution).message();
  };
  using testing::HasSubstr;
  EXPECT_THAT(faultOf({{0, 1, 2, 6}, {0, 0, 0}}), HasSubstr("one place"));
  EXPECT_THAT(faultOf({{0, 2, 1, 3}, {0, 1, 0}}), HasSubstr("dependence"));
  // The next vector's load would overwrite x before this one is squared.
  EXPECT_THAT(faultOf({{0, 5, 6, 7}, {0, 1, 1}}), HasSubstr("dependence"));
  // The next vector's x meets this one's result.
  EXPECT_TRUE(verify(problem, {{0, 2, 3, 5}, {0, 0, 1}}).ok());
  EXPECT_THAT(faultOf({{0, 2, 3, 5}, {0, 0, 0}}),
              HasSubstr("one SFPU register"));
  EXPECT_THAT(faultOf({{0, 1, 2, 3}, {2, 0, 0}}),
              HasSubstr("one SFPU register"));
}

TEST(LoopProblem, FillsItsWaitsIfASecondVectorHasARegister) {
  auto cyclesWith = [](RegisterSet registers) {
    LoopProblem problem = chainOfSquares(6, registers);
    LoopSolution solution =
        schedule(problem, /*pipelines=*/true, 100).value_or(LoopSolution());
    EXPECT_TRUE(verify(problem, solution).ok());
    return buildTrip(problem, solution, kVectorAddresses).stream.cycles();
  };
  EXPECT_EQ(cyclesWith(0b1), 8 + 6);
  EXPECT_EQ(cyclesWith(0b11), 8);
}
