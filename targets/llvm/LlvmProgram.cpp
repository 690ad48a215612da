#include "targets/llvm/LlvmProgram.h"

#include "lowering/simt/ScheduleAttr.h"
#include "targets/llvm/HostExecutable.h"

using namespace lanewise;

LlvmProgram::LlvmProgram(mlir::ModuleOp module, const Signature &signature,
                         const Target &target, LlvmChip chip)
    : signature(signature), target(target),
      schedule(*simt::getSchedule(&module.getBody()->front())),
      abi(simt::makeAbi(signature, schedule)), module(module),
      chip(std::move(chip)) {}

Result<std::string> LlvmProgram::generate(LlvmOutput output) const {
  return generateCode(module, chip, output,
                      [&](llvm::Module &translated) { adjust(translated); });
}

Result<std::string> LlvmProgram::generateMainPath() const {
  return generateCode(module, chip, LlvmOutput::Assembly,
                      [&](llvm::Module &translated) {
                        adjust(translated);
                        keepMainPath(translated);
                      });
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

static Json describeArgument(const simt::Argument &argument) {
  Json entry = {{"name", argument.name}, {"kind", nameOf(argument.kind)}};
  if (!argument.owner.empty())
    entry["owner"] = argument.owner;
  entry["type"] = nameOf(argument.type);
  entry["offset"] = argument.offset;
  entry["bytes"] = argument.bytes;
  entry["multiple_of"] = argument.multipleOf;
  return entry;
}

static Json describeLaunch(const simt::LaunchRule &rule) {
  Json launch = {{"block", {rule.blockThreads, 1, 1}}};
  for (const simt::Definition &definition : rule.definitions)
    launch["definitions"][definition.name] = definition.value.print();
  for (const simt::Formula &blocks : rule.grid)
    launch["grid"].push_back(blocks.print());
  launch["may_start_early"] = rule.mayStartEarly;
  return launch;
}

Result<Json> LlvmProgram::describe() {
  Json entries = {{"symbol", abi.symbol}};
  for (const simt::Argument &argument : abi.arguments)
    entries["arguments"].push_back(describeArgument(argument));
  if (abi.launch) {
    entries["argument_bytes"] = abi.argumentBytes;
    entries["launch"] = describeLaunch(*abi.launch);
  }
  return entries;
}

Result<std::unique_ptr<Executable>> LlvmProgram::load() {
  LW_ASSIGN(std::string ir, generate(LlvmOutput::Ir));
  return loadOnHost(ir, abi, target);
}
