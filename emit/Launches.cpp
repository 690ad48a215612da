#include "emit/Launches.h"

#include "lowering/simt/ThreadBuilder.h"
#include "lowering/simt/ThreadFunction.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

using namespace mlir;
using namespace mlir::arith;
using namespace lanewise;
using namespace lanewise::simt;

static std::string nameOfCallee(const KernelAbi &abi) {
  return abi.launch ? abi.symbol + "_grid" : abi.symbol;
}

static auto givenArguments(const KernelAbi &abi) {
  return llvm::make_filter_range(abi.arguments, [](const Argument &argument) {
    return argument.kind != Argument::Derived;
  });
}

static Type typeOf(const Argument &argument, const KernelAbi &abi,
                   MLIRContext *context) {
  if (argument.kind != Argument::Data)
    return IntegerType::get(context, 64);
  return LLVM::LLVMPointerType::get(context,
                                    abi.launch ? globalAddressSpace : 0);
}

Operation *lanewise::createGridLaunch(Location location, const KernelAbi &abi) {
  MLIRContext *context = location.getContext();
  SmallVector<Type> types;
  for (const Argument &argument : givenArguments(abi))
    types.push_back(typeOf(argument, abi, context));
  OpBuilder outside(context);
  auto function = LLVM::LLVMFuncOp::create(
      outside, location, nameOfCallee(abi),
      LLVM::LLVMFunctionType::get(LLVM::LLVMVoidType::get(context), types),
      LLVM::Linkage::Internal);
  Block *body = function.addEntryBlock(outside);
  outside.setInsertionPointToEnd(body);
  ThreadBuilder builder(
      LLVM::ReturnOp::create(outside, location, ValueRange()));
  SmallVector<Value> values(function.getArguments());
  const LaunchRule &rule = *abi.launch;
  assert(!abi.sums && "a kernel with sums cannot be called");
  for (const Definition &definition : rule.definitions)
    values.push_back(builder.evaluate(definition.value, values));

  SmallVector<Value> arguments;
  for (const Argument &argument : abi.inCodesOrder()) {
    Value value = values[argument.variable];
    arguments.push_back(argument.kind == Argument::Derived
                            ? builder.wrap(value).resize(8 * argument.bytes)
                            : value);
  }
  auto evaluateAll = [&](const std::array<Formula, 3> &sizes) {
    return gpu::KernelDim3{builder.evaluate(sizes[0], values),
                           builder.evaluate(sizes[1], values),
                           builder.evaluate(sizes[2], values)};
  };
  gpu::KernelDim3 grid = evaluateAll(rule.stages.front().blocks);
  gpu::KernelDim3 block = evaluateAll({rule.stages.front().threads, 1, 1});
  auto name = FlatSymbolRefAttr::get(context, abi.symbol);
  gpu::LaunchFuncOp::create(builder, SymbolRefAttr::get(name.getAttr(), {name}),
                            grid, block, /*dynamicSharedMemorySize=*/Value(),
                            arguments);
  orderByDataflow(function);
  return function;
}

func::FuncOp lanewise::createLauncher(Location location, FunctionType type,
                                      size_t views, const KernelAbi &abi) {
  auto function = func::FuncOp::create(location, abi.symbol + "_launch", type);
  function.setPrivate();
  OpBuilder atEnd = OpBuilder::atBlockEnd(function.addEntryBlock());
  ThreadBuilder builder(func::ReturnOp::create(atEnd, location));
  const Layout &layout = abi.layout;
  std::vector<Formula> sizes = {
      layout.batches, layout.rows,
      layout.heads.empty() ? 1 : layout.heads.front().count, layout.width};
  llvm::append_range(sizes, layout.sizes);
  size_t nextBuffer = 0, nextStride = views + sizes.size();
  SmallVector<Value> arguments;
  for (const Argument &argument : givenArguments(abi)) {
    bool isData = argument.kind == Argument::Data;
    auto size =
        llvm::find(sizes, Formula::variable(argument.name, argument.variable));
    Value value = function.getArgument(isData ? nextBuffer++
                                       : size == sizes.end()
                                           ? nextStride++
                                           : views + (size - sizes.begin()));
    // A memref with the identity layout has no offset.
    if (isData)
      value = memref::ExtractAlignedPointerAsIndexOp::create(builder, value);
    value = IndexCastOp::create(builder, builder.getI64Type(), value);
    if (isData)
      value = LLVM::IntToPtrOp::create(
          builder, typeOf(argument, abi, builder.getContext()), value);
    arguments.push_back(value);
  }

  // A driver refuses an empty grid.
  Int hasWork = builder.constant(64, 1);
  for (const Formula &count : abi.work)
    hasWork = hasWork.min(builder.evaluate(count, arguments));
  auto branch = scf::IfOp::create(builder, hasWork.resize(1));
  builder.setInsertionPointToStart(branch.thenBlock());
  LLVM::CallOp::create(builder, TypeRange(), nameOfCallee(abi), arguments);
  return function;
}
