#include "emit/Launches.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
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
    return argument.kind != ArgumentKind::Derived;
  });
}

static Type typeOf(const Argument &argument, const KernelAbi &abi,
                   MLIRContext *context) {
  if (argument.kind != ArgumentKind::Data)
    return IntegerType::get(context, 64);
  return LLVM::LLVMPointerType::get(context,
                                    abi.launch ? globalAddressSpace : 0);
}

namespace {
/// Spells the launch rule's formulas in arith, on i64.
struct FormulaBuilder : ImplicitLocOpBuilder {
  FormulaBuilder(Location location, Block *block)
      : ImplicitLocOpBuilder(atBlockEnd(location, block)) {}

  Value constant(uint64_t number) {
    return ConstantIntOp::create(*this, static_cast<int64_t>(number), 64);
  }
  Value apply(Formula::Op op, ArrayRef<Value> x);
  Value evaluate(const Formula &formula);

  llvm::StringMap<Value> values;
};
} // namespace

Value FormulaBuilder::apply(Formula::Op op, ArrayRef<Value> x) {
  ImplicitLocOpBuilder &builder = *this;
  auto make = [&]<typename Op>(Op) -> Value {
    return Op::create(builder, x[0], x[1]);
  };
  auto compare = [&](CmpIPredicate predicate) -> Value {
    return ExtUIOp::create(builder, builder.getI64Type(),
                           CmpIOp::create(builder, predicate, x[0], x[1]));
  };
  using enum Formula::Op;
  switch (op) {
  case Add:
    return make(AddIOp());
  case Subtract:
    return make(SubIOp());
  case Multiply:
    return make(MulIOp());
  case ShiftLeft:
    return make(ShLIOp());
  case ShiftRight:
    return make(ShRUIOp());
  case BitAnd:
    return make(AndIOp());
  case Equal:
    return compare(CmpIPredicate::eq);
  case AtMost:
    return compare(CmpIPredicate::ule);
  case Min:
    return make(MinUIOp());
  case Max:
    return make(MaxUIOp());
  case CeilDiv:
    return apply(Add,
                 {make(DivUIOp()), apply(Min, {make(RemUIOp()), constant(1)})});
  case CeilLog2: {
    Value below =
        apply(Subtract, {apply(Max, {x[0], constant(1)}), constant(1)});
    Value zeros = LLVM::CountLeadingZerosOp::create(builder, below.getType(),
                                                    below, false);
    return apply(Subtract, {constant(64), zeros});
  }
  case Magnitude:
    break;
  }
  return LLVM::AbsOp::create(builder, x[0].getType(), x[0], false);
}

Value FormulaBuilder::evaluate(const Formula &formula) {
  return formula.fold<Value>(
      [&](uint64_t number) { return constant(number); },
      [&](const std::string &name) { return values.at(name); },
      [&](Formula::Op op, const std::vector<Value> &x) {
        return apply(op, x);
      });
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
  FormulaBuilder builder(location, function.addEntryBlock(outside));
  for (auto [argument, value] :
       llvm::zip_equal(givenArguments(abi), function.getArguments()))
    builder.values[argument.name] = value;
  const LaunchRule &rule = *abi.launch;
  for (const Definition &definition : rule.definitions)
    builder.values[definition.name] = builder.evaluate(definition.value);

  SmallVector<Value> arguments;
  for (const Argument &argument : abi.arguments) {
    Value &value = arguments.emplace_back(builder.values.at(argument.name));
    if (argument.kind == ArgumentKind::Derived)
      value = TruncIOp::create(builder, builder.getI32Type(), value);
  }
  auto evaluateAll = [&](const std::array<Formula, 3> &sizes) {
    return gpu::KernelDim3{builder.evaluate(sizes[0]),
                           builder.evaluate(sizes[1]),
                           builder.evaluate(sizes[2])};
  };
  gpu::KernelDim3 grid = evaluateAll(rule.grid);
  gpu::KernelDim3 block = evaluateAll({rule.blockThreads, 1, 1});
  auto name = FlatSymbolRefAttr::get(context, abi.symbol);
  gpu::LaunchFuncOp::create(builder, SymbolRefAttr::get(name.getAttr(), {name}),
                            grid, block, /*dynamicSharedMemorySize=*/Value(),
                            arguments);
  LLVM::ReturnOp::create(builder, ValueRange());
  return function;
}

func::FuncOp lanewise::createLauncher(Location location, FunctionType type,
                                      size_t views, const KernelAbi &abi) {
  auto function = func::FuncOp::create(location, abi.symbol + "_launch", type);
  function.setPrivate();
  FormulaBuilder builder(location, function.addEntryBlock());
  using enum ArgumentKind;
  const ArgumentKind sizes[] = {Batches, Rows, Heads, Width};
  size_t nextBuffer = 0, nextStride = views + std::size(sizes);
  SmallVector<Value> arguments;
  for (const Argument &argument : givenArguments(abi)) {
    const auto *size = llvm::find(sizes, argument.kind);
    Value value = function.getArgument(argument.kind == Data ? nextBuffer++
                                       : size == std::end(sizes)
                                           ? nextStride++
                                           : views + (size - sizes));
    // A memref with the identity layout has no offset.
    if (argument.kind == Data)
      value = memref::ExtractAlignedPointerAsIndexOp::create(builder, value);
    value = IndexCastOp::create(builder, builder.getI64Type(), value);
    if (argument.kind == Data)
      value = LLVM::IntToPtrOp::create(
          builder, typeOf(argument, abi, builder.getContext()), value);
    arguments.push_back(builder.values[argument.name] = value);
  }

  // A driver refuses an empty grid.
  Value hasWork = builder.constant(1);
  for (const Formula &count : abi.work)
    hasWork =
        builder.apply(Formula::Op::Min, {hasWork, builder.evaluate(count)});
  auto branch = scf::IfOp::create(
      builder, TruncIOp::create(builder, builder.getI1Type(), hasWork));
  func::ReturnOp::create(builder);
  builder.setInsertionPointToStart(branch.thenBlock());
  LLVM::CallOp::create(builder, TypeRange(), nameOfCallee(abi), arguments);
  return function;
}
