// Chooses the reference that a kernel is measured against.

#include "lanewise/verify/check/Check.h"

#include "support/FloatEnvironment.h"
#include "verify/check/Gradients.h"
#include "verify/check/LibraryReference.h"
#include "verify/check/Measure.h"
#include "verify/check/ScaleReference.h"
#include "llvm/ADT/STLExtras.h"

#include <cfloat>
#include <cmath>

using namespace lanewise;
using namespace lanewise::check;

/// Errors are measured from `definition`, but allowed as far as `steps` allows.
static Reference boundedBy(Reference steps, Reference definition) {
  return [steps = std::move(steps), definition = std::move(definition),
          ofSteps = Grid<Expected>()](const Row &row,
                                      Grid<Expected> &stored) mutable {
    ofSteps.reset(row.columns(), stored.cellsPerColumn());
    steps(row, ofSteps);
    definition(row, stored);
    for (auto [expected, step] : llvm::zip_equal(stored.cells, ofSteps.cells)) {
      expected.bounds = step.bounds;
      expected.leavesRange = step.leavesRange;
      expected.range = {};
      expected.alternative = nullptr;
      if (expected.kind == Expected::Kind::Exact)
        expected.kind = Expected::Kind::Rounded;
    }
  };
}

/// The SFPU reads a subnormal as zero, so either reading's answer passes.
static Reference allowingFlush(Reference definition) {
  return [definition = std::move(definition), ofFlushed = Grid<Expected>()](
             const Row &row, Grid<Expected> &stored) mutable {
    auto isSubnormal = [](double x) { return x != 0 && std::abs(x) < FLT_MIN; };
    definition(row, stored);
    // A sum can be subnormal only if its terms are this small.
    if (std::ranges::none_of(row.loaded.cells, [](double x) {
          return x != 0 && std::abs(x) < 0x1p-100;
        }))
      return;
    Row flushed = row;
    flushed.flushes = true;
    std::ranges::replace_if(flushed.loaded.cells, isSubnormal, 0);
    ofFlushed.reset(row.columns(), stored.cellsPerColumn());
    definition(flushed, ofFlushed);
    for (auto [expected, other] :
         llvm::zip_equal(stored.cells, ofFlushed.cells))
      expected.alternative = std::make_shared<Expected>(other);
  };
}

/// A saved reduction is one of the kernel's steps, and has no other definition.
static Reference withSavedReductions(Reference definition,
                                     const Reference &steps,
                                     const Signature &signature) {
  std::vector<size_t> cells;
  for (auto [index, view] : llvm::enumerate(signature.views))
    if (view.saved && view.indexing == Indexing::Row)
      cells.push_back(cellOf(index, 0));
  if (cells.empty())
    return definition;
  return [=, ofSteps = Grid<Expected>()](const Row &row,
                                         Grid<Expected> &stored) mutable {
    definition(row, stored);
    ofSteps.reset(row.columns(), stored.cellsPerColumn());
    steps(row, ofSteps);
    for (size_t cell : cells)
      stored[0][cell] = ofSteps[0][cell];
  };
}

Result<CheckReport> lanewise::checkKernel(const Kernel &kernel, Runner &runner,
                                          const CheckOptions &options) {
  StandardFloats standardFloats;
  TargetFamily family = runner.target().family;
  bool hasDefinition = kernel.promise() != Promise::PerOp;
  const Signature &signature = runner.signature();
  LW_ASSIGN(PlainBody body, readPlainBody(kernel));
  Grouping grouping = findGrouping(body, signature, family);
  bool findsScale = kernel.spec() && hasDynamicScale(*kernel.spec());
  if (findsScale)
    bypassScale(body, signature);
  Reference reference;
  Saved saved;
  std::string description = "the kernel's definition in double precision";
  if (hasDefinition) {
    LW_ASSIGN(reference, libraryReference(*kernel.spec(), signature));
    if (family == TargetFamily::Tensix)
      reference = allowingFlush(std::move(reference));
    reference = withSavedReductions(std::move(reference),
                                    bodyReference(body, family), signature);
  }
  if (!hasDefinition || kernel.promise() == Promise::Steps) {
    if (hasDefinition) {
      reference = boundedBy(bodyReference(body, family), reference);
    } else if (const Kernel *forward = kernel.forward()) {
      LW_ASSIGN(PlainBody forwardBody, readPlainBody(*forward));
      grouping.sharesColumns |=
          findGrouping(forwardBody, forward->signature(), family).sharesColumns;
      saved = findSaved(forwardBody, forward->signature(), signature, family);
      allowForSaving(body, signature, saved);
      reference = gradientReference(forwardBody, forward->signature(),
                                    saved.extend(signature),
                                    bodyReference(body, family), family);
      description = "the forward body's gradient in double precision";
    } else {
      reference = bodyReference(body, family);
      description = "the unlowered body in double precision";
    }
    description += ", and the error bounds of its steps";
  }
  if (findsScale)
    reference = withDynamicScale(reference, *kernel.spec(), signature);
  LW_ASSIGN(CheckReport report, measure(reference, runner, options,
                                        NanPolicy::Report, grouping, saved));
  report.reference = description;
  return report;
}

Result<CheckReport> lanewise::checkKernel(const Kernel &kernel,
                                          std::string_view target,
                                          const CheckOptions &options) {
  LW_ASSIGN(Runner runner, Runner::load(kernel, target));
  return checkKernel(kernel, runner, options);
}
