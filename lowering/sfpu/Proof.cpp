#include "lowering/sfpu/Proof.h"

#include "lowering/Interpreter.h"
#include "lowering/sfpu/Reshape.h"
#include "mlir/IR/OwningOpRef.h"

#include <bit>
#include <cmath>

using namespace mlir;
using namespace lanewise;
using namespace lanewise::recipes;

/// These keep a compile short.
static constexpr size_t maxOps = 64, maxFunctions = 6;
static constexpr int maxProofs = 2;

/// Each batch spreads over all binades, so a wrong plan soon fails.
static constexpr uint32_t batchCount = 64, batchSize = 0x10000 / batchCount;

static bool readSameCell(lw::LoadOp a, lw::LoadOp b) {
  return a.getViewName() == b.getViewName() && a.getPart() == b.getPart();
}

/// The one input that is more than a factor of the stored values, if it is
/// bf16. Any other input scales a result and its error alike.
static lw::LoadOp findSubject(lw::KernelOp kernel) {
  DenseSet<Value> factors = findStoredFactors(kernel);
  lw::LoadOp subject;
  for (Operation &op : *kernel.getBody()) {
    if (isa<lw::ReduceOp, lw::ScalarOp>(op) ||
        (isa<lw::StoreOp>(op) && !isRoundedToBf16(cast<lw::StoreOp>(op))))
      return {};
    auto load = dyn_cast<lw::LoadOp>(op);
    if (!load || factors.contains(load))
      continue;
    if (load.getView().type != ElementType::BF16 ||
        (subject && !readSameCell(load, subject)))
      return {};
    subject = load;
  }
  return subject;
}

static bool isCloseEnough(float result, float exact, bool hasFactors) {
  // The rest of the budget is for the f32 recipes' own error.
  constexpr double budget = 0x1p-9 - 0x1p-18;
  if (std::isnan(result) || std::isnan(exact))
    return std::isnan(result) == std::isnan(exact);
  // A factor can make a tiny value large, so it must then be right or be zero.
  return result == exact ||
         (std::abs(exact) < 0x1p-118 &&
          std::abs(result) < (hasFactors ? smallestNormal : 0x1p-118)) ||
         (std::isfinite(exact) &&
          std::abs(double{result} - exact) <= budget * std::abs(exact));
}

namespace {
class Prover {
public:
  Prover(lw::LoadOp subject, MachineKind machine, size_t functions,
         TrialExpansion expand)
      : subject(subject), machine(machine), expand(expand),
        reference(expanded(Tolerances(functions))) {}

  bool proves(const Tolerances &tolerances);

private:
  using Results = std::optional<std::vector<Column>>;

  OwningOpRef<lw::KernelOp> expanded(const Tolerances &tolerances) {
    OwningOpRef<lw::KernelOp> copy = subject.getParentOp().clone();
    expand(*copy, tolerances);
    return copy;
  }
  Results run(lw::KernelOp body, uint32_t batch);

  lw::LoadOp subject;
  MachineKind machine;
  TrialExpansion expand;
  OwningOpRef<lw::KernelOp> reference;
  /// The reference's results, for the batches that have been needed so far.
  std::vector<Results> exact;
  bool hasFactors = false;
};
} // namespace

Prover::Results Prover::run(lw::KernelOp body, uint32_t batch) {
  auto others = [&](Operation *op, ArrayRef<const Column *>) {
    auto load = dyn_cast<lw::LoadOp>(op);
    Column column(load ? batchSize : 0, std::bit_cast<uint32_t>(1.0F));
    if (!load || !readSameCell(load, subject)) {
      hasFactors = true;
      return column;
    }
    for (uint32_t index = 0; index < batchSize; ++index) {
      uint32_t bits = (index * batchCount + batch) << 16;
      if (!body.getAssumeFinite() || std::isfinite(std::bit_cast<float>(bits)))
        column[index] = bits;
    }
    return column;
  };
  return interpret(body, machine, batchSize, others);
}

bool Prover::proves(const Tolerances &tolerances) {
  OwningOpRef<lw::KernelOp> candidate = expanded(tolerances);
  for (uint32_t batch = 0; batch < batchCount; ++batch) {
    if (batch == exact.size())
      exact.push_back(run(*reference, batch));
    Results results = run(*candidate, batch);
    if (!results || !exact[batch])
      return false;
    for (auto [stored, wanted] : llvm::zip_equal(*results, *exact[batch]))
      if (!llvm::all_of_zip(stored, wanted, [&](uint32_t a, uint32_t b) {
            return isCloseEnough(std::bit_cast<float>(a),
                                 std::bit_cast<float>(b), hasFactors);
          }))
        return false;
  }
  return true;
}

Tolerances lanewise::raiseByProof(lw::KernelOp kernel, MachineKind machine,
                                  ArrayRef<Operation *> functions,
                                  Tolerances tolerances,
                                  TrialExpansion expand) {
  if (functions.size() > maxFunctions ||
      kernel.getBody()->getOperations().size() > maxOps)
    return tolerances;
  // For each function, the errors of its roughest and its finest 16-bit recipe.
  Tolerances roughest = tolerances, finest = tolerances;
  for (auto [function, rough, fine] :
       llvm::zip_equal(functions, roughest, finest)) {
    double least = fine;
    for (const Recipe &recipe : listRecipes(function, machine)) {
      rough = std::max(rough, recipe.error);
      fine = recipe.error > least && least == 0 ? recipe.error : fine;
    }
  }
  lw::LoadOp subject = roughest == tolerances ? nullptr : findSubject(kernel);
  if (!subject)
    return tolerances;

  Prover prover(subject, machine, functions.size(), expand);
  if (prover.proves(roughest))
    return roughest;
  if (finest != roughest && finest != tolerances && prover.proves(finest))
    return finest;
  // Some function needs f32, but another may not.
  int proofs = 0;
  for (size_t index = 0;
       index < functions.size() && functions.size() > 1 && proofs < maxProofs;
       ++index) {
    Tolerances trial = tolerances;
    trial[index] = finest[index];
    if (trial != tolerances && trial != finest && prover.proves(trial)) {
      tolerances = trial;
      ++proofs;
    }
  }
  return tolerances;
}
