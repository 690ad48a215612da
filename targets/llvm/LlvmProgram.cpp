#include "targets/llvm/LlvmProgram.h"

#include "lowering/simt/ScheduleAttr.h"
#include "targets/launcher/AbiJson.h"
#include "targets/llvm/HostExecutable.h"

using namespace lanewise;

LlvmProgram::LlvmProgram(mlir::ModuleOp module, const Signature &signature,
                         const Target &target, LlvmChip chip)
    : signature(signature), target(target),
      schedule(*simt::getSchedule(&module.getBody()->front())),
      abi(simt::makeAbi(signature, schedule)), module(module),
      chip(std::move(chip)) {
  // These passes make values live longer, which a kernel cannot afford once it
  // holds a row, or its sums, in a fixed number of registers.
  if (!schedule.hasFixedBlock())
    for (const char *pass :
         {"Early Machine Loop Invariant Code Motion", "Loop Strength Reduction",
          "Machine Common Subexpression Elimination",
          "Speculatively execute instructions"})
      this->chip.skippedPasses.emplace_back(pass);
}

Result<std::string> LlvmProgram::generate(LlvmOutput output) {
  LW_ASSIGN(GeneratedCode code,
            generateCode(module, chip, output, [&](llvm::Module &translated) {
              adjust(translated);
            }));
  stackBytes = std::max(stackBytes, code.stackBytes);
  return std::move(code.bytes);
}

unsigned LlvmProgram::countElementsPerThread() const {
  auto written = llvm::find_if(signature.views, std::mem_fn(&View::isWritten));
  return written->parts() * schedule.vectorColumns * schedule.vectorsPerThread *
         schedule.headsPerThread;
}

Result<std::string> LlvmProgram::emit(Format format, const ScalarValues &) {
  return generate(format == Format::Llvm     ? LlvmOutput::Ir
                  : format == Format::Object ? LlvmOutput::Object
                                             : LlvmOutput::Assembly);
}

Result<Json> LlvmProgram::describe() { return describeAbi(abi); }

Result<std::unique_ptr<Executable>> LlvmProgram::load() {
  if (!abi.launch) {
    LW_ASSIGN(Artifact native, artifact());
    return lanewise::load(native);
  }
  LW_ASSIGN(std::string ir, generate(LlvmOutput::Ir));
  return loadModel(ir, abi, target);
}

Result<Artifact> LlvmProgram::artifact() {
  Format format = !abi.launch                             ? Format::Llvm
                  : target.family == TargetFamily::Amdgpu ? Format::Hsaco
                                                          : Format::Ptx;
  LW_ASSIGN(std::string code, emit(format, {}));
  if (!abi.launch) {
    LW_ASSIGN(HostObject object, compileForHost(code, abi));
    code = std::move(object.code);
  }
  return Artifact{signature, schedule, target.family, std::move(code),
                  abi.launch && abi.launch->mayStartEarly};
}
