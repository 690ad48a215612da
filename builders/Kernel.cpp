#include "builders/KernelModule.h"
#include "builders/library/DefaultGradients.h"
#include "ir/Diagnostics.h"
#include "ir/Idioms.h"
#include "ir/ModuleText.h"
#include "ir/layout/Gradient.h"
#include "lanewise/ir/Passes.h"
#include "lanewise/support/Version.h"
#include "mlir/IR/Verifier.h"
#include "support/FloatEnvironment.h"

using namespace mlir;
using namespace lanewise;

static LogicalResult verifyLoneKernel(ModuleOp module) {
  if (std::optional<Target> target = lw::getTarget(module))
    return module.emitError("this IR is already lowered for ")
           << target->name << "; give the kernel as `--emit ir` prints it";
  Block &body = *module.getBody();
  if (body.empty())
    return module.emitError("there is no kernel here");
  for (Operation &op : body)
    if (!isa<lw::KernelOp>(op) || &op != &body.front())
      return op.emitOpError("is out of place: a module holds one lw.kernel");
  if (lw::getTarget(&body.front()))
    return body.front().emitOpError("cannot have a target of its own");
  return verify(module);
}

Result<Kernel> KernelModule::capture(ModuleOp module) {
  LW_TRY(captureErrors(module.getContext(), StatusCode::InvalidArgument,
                       [&] { return verifyLoneKernel(module); }));
  mlir::Builder builder(module.getContext());
  module->setAttr(lw::versionAttrName,
                  builder.getI32IntegerAttr(formatVersion));
  auto kernel = cast<lw::KernelOp>(module.getBody()->front());
  lw::canonicalizeOrder(kernel);
  return Kernel(printModule(module), kernel.getSignature());
}

Result<KernelModule> KernelModule::open(const Kernel &kernel) {
  KernelModule opened{lw::createContext()};
  LW_ASSIGN(opened.module, parsePrintedModule(kernel.ir(), *opened.context));
  return opened;
}

Result<Kernel> Kernel::parse(std::string_view text, std::string_view fileName) {
  StandardFloats standardFloats;
  std::unique_ptr<MLIRContext> context = lw::createContext();
  LW_ASSIGN(auto module, parseModule(text, fileName, *context));
  return KernelModule::capture(*module);
}

Result<Kernel> Kernel::backward() const { return backward({}); }

Result<Kernel> Kernel::savingReductions() const {
  // A library kernel may save more, and its spec must say what it is.
  if (origin) {
    Spec saving = *origin;
    saving.keys["save_reductions"] = "true";
    return buildKernel(saving);
  }
  StandardFloats standardFloats;
  LW_ASSIGN(KernelModule opened, KernelModule::open(*this));
  LW_TRY(captureErrors(opened.context.get(), StatusCode::InvalidArgument,
                       [&] { return lw::saveReductions(opened.kernel()); }));
  return KernelModule::capture(*opened.module);
}

Result<Kernel> Kernel::backward(const GradientOptions &options) const {
  StandardFloats standardFloats;
  GradientOptions wanted =
      origin ? withDefaultGradients(origin->kernel, interface, options)
             : options;
  LW_ASSIGN(KernelModule opened, KernelModule::open(*this));
  lw::recogniseFunctions(opened.kernel());
  LW_ASSIGN(Kernel recognised, KernelModule::capture(*opened.module));
  LW_TRY(captureErrors(opened.context.get(), StatusCode::InvalidArgument, [&] {
    return lw::differentiate(opened.kernel(), wanted);
  }));
  LW_ASSIGN(Kernel result, KernelModule::capture(*opened.module));
  result.cautions = lw::findLostGradients(interface, wanted);
  result.primal = std::make_shared<Kernel>(std::move(recognised));
  for (const Scalar &scalar : interface.scalars)
    if (!result.interface.findScalar(scalar.name))
      result.interface.ignoredScalars.push_back(scalar.name);
  return result;
}
