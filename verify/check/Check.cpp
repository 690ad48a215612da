// Chooses the reference that a kernel is measured against.

#include "lanewise/verify/check/Check.h"

#include "verify/check/Gradients.h"
#include "verify/check/LibraryReference.h"
#include "verify/check/Measure.h"
#include "llvm/ADT/STLExtras.h"

#include <cfloat>
#include <cmath>

using namespace lanewise;
using namespace lanewise::check;

/// Errors are measured from `formula`, but allowed as far as `steps` allows.
static Reference boundedBy(Reference steps, Reference formula) {
  return [steps = std::move(steps), formula = std::move(formula),
          ofSteps = std::vector<Expected>()](
             const Instance &instance, std::span<Expected> stored) mutable {
    ofSteps.resize(stored.size());
    steps(instance, ofSteps);
    formula(instance, stored);
    for (size_t slot = 0; slot < stored.size(); ++slot) {
      stored[slot].bounds = ofSteps[slot].bounds;
      stored[slot].leavesRange = ofSteps[slot].leavesRange;
      stored[slot].range = {};
      stored[slot].alternative = nullptr;
      if (stored[slot].kind == Expected::Kind::Exact)
        stored[slot].kind = Expected::Kind::Rounded;
    }
  };
}

/// The SFPU reads a subnormal as zero, so either reading's answer passes.
static Reference allowingFlush(Reference formula) {
  return [formula = std::move(formula), flushed = std::vector<double>(),
          ofFlushed = std::vector<Expected>()](
             const Instance &instance, std::span<Expected> stored) mutable {
    auto isSubnormal = [](double x) { return x != 0 && std::abs(x) < FLT_MIN; };
    formula(instance, stored);
    // A sum can be subnormal only if its terms are this small.
    if (std::ranges::none_of(instance.loaded, [](double x) {
          return x != 0 && std::abs(x) < 0x1p-100;
        }))
      return;
    flushed.assign(instance.loaded.begin(), instance.loaded.end());
    std::ranges::replace_if(flushed, isSubnormal, 0);
    ofFlushed.resize(stored.size());
    formula({instance.row, instance.column, flushed, instance.scalars,
             /*flushes=*/true},
            ofFlushed);
    for (auto [expected, other] : llvm::zip_equal(stored, ofFlushed))
      expected.alternative = std::make_shared<Expected>(other);
  };
}

Result<CheckReport> lanewise::checkKernel(const Kernel &kernel, Runner &runner,
                                          const CheckOptions &options) {
  TargetFamily family = runner.target().family;
  bool hasFormula = kernel.promise() != Promise::PerOp;
  Reference reference;
  std::string description = "the kernel's formula in double precision";
  if (hasFormula) {
    LW_ASSIGN(reference, libraryReference(*kernel.spec(), runner.signature()));
    if (family == TargetFamily::Tensix)
      reference = allowingFlush(std::move(reference));
  }
  if (!hasFormula || kernel.promise() == Promise::Steps) {
    LW_ASSIGN(PlainBody body, readPlainBody(kernel));
    Reference steps = bodyReference(std::move(body), family);
    if (hasFormula) {
      reference = boundedBy(steps, reference);
    } else if (const Kernel *forward = kernel.forward()) {
      LW_ASSIGN(PlainBody forwardBody, readPlainBody(*forward));
      reference = gradientReference(forwardBody, forward->signature(),
                                    runner.signature(), steps, family);
      description = "the forward body's gradient in double precision";
    } else {
      reference = steps;
      description = "the unlowered body in double precision";
    }
    description += ", and the error bounds of its steps";
  }
  LW_ASSIGN(CheckReport report,
            measure(reference, runner, options, NanPolicy::Report));
  report.reference = description;
  return report;
}

Result<CheckReport> lanewise::checkKernel(const Kernel &kernel,
                                          std::string_view target,
                                          const CheckOptions &options) {
  LW_ASSIGN(Runner runner, Runner::load(kernel, target));
  return checkKernel(kernel, runner, options);
}
