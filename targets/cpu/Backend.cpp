// The CPU: the SIMT lowering's threads, one after another in a plain function.

#include "lowering/simt/Conversions.h"
#include "lowering/simt/DevicePass.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "targets/llvm/LlvmProgram.h"
#include "llvm/IR/Module.h"

using namespace mlir;
using namespace lanewise;

namespace {
struct LowerToCpu : PassWrapper<LowerToCpu, simt::DevicePass> {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(LowerToCpu)

  StringRef getArgument() const override { return "lw-simt-to-cpu"; }
  StringRef getDescription() const override {
    return "Replace the simt ops of a serial function with portable code";
  }

  void emitHint(Operation *op) override {
    simt::ThreadBuilder emit(op);
    if (isa<simt::PrefetchOp>(op))
      LLVM::Prefetch::create(emit, op->getOperand(0), /*rw=*/0,
                             /*hint=*/3,
                             /*cache=*/1);
  }

  /// AVX-512's own conversion to bf16 would flush subnormal numbers.
  Value lowerNarrow(simt::ThreadBuilder &emit, simt::NarrowOp op) override {
    return op.getFormat() == ElementType::BF16 && op.getCleanNan()
               ? Value(simt::narrowByAddition(emit, op.getOperand()))
               : DevicePass::lowerNarrow(emit, op);
  }
};

class CpuProgram : public LlvmProgram {
public:
  CpuProgram(ModuleOp module, const Signature &signature, const Target &target)
      : LlvmProgram(module, signature, target, describeX86(levelOf(target))) {}

  Result<Json> describe() override {
    LW_ASSIGN(Json description, LlvmProgram::describe());
    description["cpu_level"] = levelOf(target);
    return description;
  }

private:
  static std::string levelOf(const Target &target) {
    return std::string(target.name == "cpu" ? "x86-64-v3" : target.name);
  }

  /// This becomes an object's `.comment` section.
  void adjust(llvm::Module &module) const override {
    llvm::LLVMContext &context = module.getContext();
    module.getOrInsertNamedMetadata("llvm.ident")
        ->addOperand(llvm::MDNode::get(
            context,
            llvm::MDString::get(context, "Lanewise for " + levelOf(target))));
  }
};

class CpuBackend : public Backend {
public:
  std::vector<Format> formats() const override {
    return {Format::Llvm, Format::Asm, Format::Object};
  }

  void registerWith(DialectRegistry &registry) const override {
    simt::registerLowering<LowerToCpu>(registry);
  }

  void addPasses(OpPassManager &passes, const Target &) const override {
    simt::addLoweringPasses(passes, {.blockThreads = 0, .headsPerThread = 1},
                            std::make_unique<LowerToCpu>());
  }

  /// Emitted code must not depend on the machine that made it. The JIT compiles
  /// the same IR for whichever x86-64 it finds itself on.
  Result<std::unique_ptr<Program>>
  createProgram(ModuleOp module, const Signature &signature,
                const Target &target) const override {
    return std::make_unique<CpuProgram>(module, signature, target);
  }
};
} // namespace

const Backend &lanewise::cpuBackend() {
  static const CpuBackend backend;
  return backend;
}
