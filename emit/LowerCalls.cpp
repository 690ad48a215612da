// A kernel becomes a gpu.binary, or for the CPU an llvm.func. Each call of it
// goes through a function on memrefs, so that the host's passes see which
// buffers are in use:
//
//   %y = lw.call @k(%x, %empty) ...
//
//   %in = bufferization.to_buffer %x read_only
//   %out = memref.alloc()
//   func.call @lanewise_k_launch(%in, %out, %rows, ...)    (Launches.cpp)
//   %y = bufferization.to_tensor %out restrict writable

#include "emit/LowerCalls.h"

#include "builders/KernelModule.h"
#include "emit/Launches.h"
#include "ir/Diagnostics.h"
#include "lanewise/emit/Compile.h"
#include "lanewise/emit/Pipeline.h"
#include "lowering/simt/ScheduleAttr.h"
#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/LLVMIR/NVVMDialect.h"
#include "mlir/Dialect/LLVMIR/ROCDLDialect.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Pass/PassManager.h"

using namespace mlir;
using namespace lanewise;

/// What upstream's bufferization gives its own buffers.
static constexpr int64_t bufferAlignment = 64;

static Value bufferFor(ImplicitLocOpBuilder &builder, Value value,
                       const View &view) {
  auto tensor = dyn_cast<RankedTensorType>(value.getType());
  if (!tensor)
    return value;
  auto type = MemRefType::get(tensor.getShape(), tensor.getElementType());
  if (!view.isWritten())
    return bufferization::ToBufferOp::create(builder, type, value,
                                             /*read_only=*/true);
  SmallVector<Value> sizes;
  for (int64_t dim : llvm::seq(type.getRank()))
    if (type.isDynamicDim(dim))
      sizes.push_back(builder.createOrFold<tensor::DimOp>(value, dim));
  return memref::AllocOp::create(builder, type, sizes,
                                 builder.getI64IntegerAttr(bufferAlignment));
}

namespace {
class LowerCalls : public PassWrapper<LowerCalls, OperationPass<ModuleOp>> {
public:
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(LowerCalls)

  explicit LowerCalls(const Target &target) : target(target) {}

  StringRef getArgument() const override { return "lw-lower-calls"; }
  void getDependentDialects(DialectRegistry &registry) const override;
  void runOnOperation() override;

private:
  void addKernelPasses(OpPassManager &passes) const {
    addLoweringPasses(passes, target);
    backendOf(target).addPasses(passes, target);
  }
  FailureOr<Operation *> createFunction(lw::KernelOp kernel,
                                        simt::Schedule &schedule);
  Operation *createBinary(lw::KernelOp kernel, StringRef symbol,
                          StringRef code);
  LogicalResult lower(lw::KernelOp kernel, ArrayRef<lw::CallOp> calls,
                      SymbolTable &symbols);

  Target target;
};
} // namespace

void LowerCalls::getDependentDialects(DialectRegistry &registry) const {
  registry
      .insert<bufferization::BufferizationDialect, func::FuncDialect,
              memref::MemRefDialect, scf::SCFDialect, tensor::TensorDialect>();
  if (target.family != TargetFamily::Cpu)
    registry.insert<gpu::GPUDialect, NVVM::NVVMDialect, ROCDL::ROCDLDialect>();
  OpPassManager passes;
  addKernelPasses(passes);
  passes.getDependentDialects(registry);
}

FailureOr<Operation *> LowerCalls::createFunction(lw::KernelOp kernel,
                                                  simt::Schedule &schedule) {
  OpBuilder builder(kernel);
  OwningOpRef<ModuleOp> alone = ModuleOp::create(builder, kernel.getLoc());
  alone->push_back(kernel->clone());
  OpPassManager passes(ModuleOp::getOperationName());
  addKernelPasses(passes);
  if (failed(runPipeline(passes, *alone)))
    return failure();
  Operation *function = &alone->getBody()->front();
  function->remove();
  schedule = *simt::getSchedule(function);
  function->setDiscardableAttrs(builder.getDictionaryAttr({}));
  return function;
}

Operation *LowerCalls::createBinary(lw::KernelOp kernel, StringRef symbol,
                                    StringRef code) {
  bool isAmd = target.family == TargetFamily::Amdgpu;
  MLIRContext *context = &getContext();
  OpBuilder builder(context);
  Attribute chip =
      isAmd ? Attribute(ROCDL::ROCDLTargetAttr::get(
                  context, 3, "amdgcn-amd-amdhsa", target.name, "", "500"))
            : NVVM::NVVMTargetAttr::get(context, 3, "nvptx64-nvidia-cuda",
                                        target.name);
  // Without this, upstream has the driver assemble PTX with no optimisation.
  DictionaryAttr level = builder.getDictionaryAttr(
      builder.getNamedAttr("O", builder.getI32IntegerAttr(4)));
  auto object = gpu::ObjectAttr::get(
      chip,
      isAmd ? gpu::CompilationTarget::Binary : gpu::CompilationTarget::Assembly,
      builder.getStringAttr(code), isAmd ? nullptr : level, nullptr);
  getOperation()->setAttr(gpu::GPUDialect::getContainerModuleAttrName(),
                          builder.getUnitAttr());
  return gpu::BinaryOp::create(builder, kernel.getLoc(), symbol, nullptr,
                               builder.getArrayAttr({object}));
}

static Result<Artifact> compileCopy(lw::KernelOp op, const Target &target) {
  OwningOpRef<ModuleOp> alone = lw::createModule(*op.getContext());
  alone->push_back(op->clone());
  LW_ASSIGN(Kernel kernel, KernelModule::capture(*alone));
  LW_ASSIGN(CompiledKernel compiled, compile(kernel, target.name));
  return compiled.artifact();
}

LogicalResult LowerCalls::lower(lw::KernelOp kernel, ArrayRef<lw::CallOp> calls,
                                SymbolTable &symbols) {
  Signature signature = kernel.getSignature();
  simt::Schedule schedule;
  FailureOr<Operation *> code = failure();
  if (target.family == TargetFamily::Cpu) {
    code = createFunction(kernel, schedule);
  } else if (Result<Artifact> compiled = compileCopy(kernel, target);
             succeeded(report(kernel.getLoc(), compiled.status()))) {
    schedule = compiled->schedule;
    code = createBinary(kernel, simt::makeAbi(signature, schedule).symbol,
                        compiled->code);
  }
  if (failed(code))
    return failure();
  simt::KernelAbi abi = simt::makeAbi(signature, schedule);
  // These two are called by name, so neither may be renamed.
  auto add = [&](Operation *op) {
    StringAttr name = SymbolTable::getSymbolName(op);
    return symbols.insert(op, kernel->getIterator()) == name;
  };
  if (!add(*code) ||
      (abi.launch && !add(createGridLaunch(kernel.getLoc(), abi))))
    return kernel.emitOpError("needs names that start with '")
           << abi.symbol << "', and the module already has one of them";

  const std::vector<View> &views = signature.views;
  DenseMap<Type, func::FuncOp> launchers;
  for (lw::CallOp call : calls) {
    ImplicitLocOpBuilder builder(call.getLoc(), call);
    SmallVector<Value> operands, results;
    for (auto [view, tensor] : llvm::zip_equal(views, call.getTensors()))
      operands.push_back(bufferFor(builder, tensor, view));
    for (const auto &numbers : {call.getMixedSizes(), call.getMixedStrides()})
      llvm::append_range(operands, getValueOrCreateConstantIndexOp(
                                       builder, call.getLoc(), numbers));
    FunctionType type = builder.getFunctionType(ValueRange(operands), {});
    func::FuncOp &launcher = launchers[type];
    if (!launcher) {
      launcher = createLauncher(kernel.getLoc(), type, views.size(), abi);
      symbols.insert(launcher, kernel->getIterator());
    }
    func::CallOp::create(builder, launcher, operands);
    for (auto [view, tensor, buffer] :
         llvm::zip(views, call.getTensors(), operands))
      if (view.isWritten() && tensor != buffer)
        results.push_back(bufferization::ToTensorOp::create(
            builder, tensor.getType(), buffer, /*restrict=*/true,
            /*writable=*/true));
    call.replaceAllUsesWith(results);
    call.erase();
  }
  symbols.erase(kernel);
  return success();
}

void LowerCalls::runOnOperation() {
  ModuleOp module = getOperation();
  llvm::MapVector<StringAttr, SmallVector<lw::CallOp>> callsByKernel;
  module.walk([&](lw::CallOp call) {
    if (SymbolTable::getNearestSymbolTable(call) == module)
      callsByKernel[call.getCalleeAttr().getAttr()].push_back(call);
  });
  SymbolTable symbols(module);
  for (const auto &[name, calls] : callsByKernel)
    if (failed(lower(symbols.lookup<lw::KernelOp>(name), calls, symbols)))
      return signalPassFailure();
}

std::unique_ptr<Pass> lanewise::createLowerCallsPass(const Target &target) {
  return std::make_unique<LowerCalls>(target);
}
