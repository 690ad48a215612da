#include "lowering/simt/ThreadBuilder.h"

#include "lowering/simt/Dialect.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/IR/BuiltinOps.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;
using namespace lanewise;
using namespace lanewise::simt;

Type simt::withElement(Type type, Type element) {
  auto vector = dyn_cast<VectorType>(type);
  return vector ? vector.clone(element) : element;
}

static Value makeConstant(ThreadBuilder &emit, Type type, TypedAttr element) {
  if (auto vector = dyn_cast<VectorType>(type))
    element = DenseElementsAttr::get(vector, Attribute(element));
  return arith::ConstantOp::create(emit, element);
}

unsigned lanewise::simt::lengthOf(Value value) {
  auto vector = dyn_cast<VectorType>(value.getType());
  return vector ? vector.getNumElements() : 1;
}

unsigned Int::bits() const {
  return getElementTypeOrSelf(value).getIntOrFloatBitWidth();
}

Int Int::like(uint64_t number) const {
  Type element = getElementTypeOrSelf(value);
  APInt bits = APInt(64, number).zextOrTrunc(element.getIntOrFloatBitWidth());
  return {*builder, makeConstant(*builder, value.getType(),
                                 IntegerAttr::get(element, bits))};
}

Int Int::operator*(uint64_t number) const {
  return llvm::isPowerOf2_64(number) ? *this << llvm::Log2_64(number)
                                     : apply<arith::MulIOp>(number);
}

Int Int::operator/(uint64_t number) const {
  return llvm::isPowerOf2_64(number) ? *this >> llvm::Log2_64(number)
                                     : apply<arith::DivUIOp>(number);
}

Int Int::operator%(uint64_t number) const {
  return llvm::isPowerOf2_64(number) ? *this & (number - 1)
                                     : apply<arith::RemUIOp>(number);
}

Int Int::resize(unsigned bits) const {
  unsigned present = this->bits();
  Type type = withElement(value.getType(), builder->getIntegerType(bits));
  if (bits == present)
    return *this;
  return {*builder, bits < present
                        ? builder->createOrFold<arith::TruncIOp>(type, value)
                        : builder->createOrFold<arith::ExtUIOp>(type, value)};
}

Int Int::extendSigned(unsigned bits) const {
  Type type = withElement(value.getType(), builder->getIntegerType(bits));
  return bits == this->bits()
             ? *this
             : builder->wrap(
                   builder->createOrFold<arith::ExtSIOp>(type, value));
}

Int Int::shiftIn(Int source, unsigned bits) const {
  return builder->wrap(
      LLVM::FshlOp::create(*builder, value, source, like(bits)));
}

Int Int::shiftOut(Int source, Int bits) const {
  return builder->wrap(
      LLVM::FshrOp::create(*builder, Value(source), value, Value(bits)));
}

Int Int::select(Value ifTrue, Value ifFalse) const {
  return {*builder,
          builder->createOrFold<arith::SelectOp>(value, ifTrue, ifFalse)};
}

Int ThreadBuilder::constant(unsigned bits, uint64_t number) {
  return wrap(arith::ConstantIntOp::create(*this, number, bits));
}

Int ThreadBuilder::boolean(bool truth) {
  return wrap(arith::ConstantOp::create(*this, getBoolAttr(truth)));
}

Int ThreadBuilder::countUp(unsigned length) {
  return wrap(arith::ConstantOp::create(
      *this, getI32VectorAttr(llvm::to_vector(llvm::seq<int32_t>(length)))));
}

static Int applyFormula(ThreadBuilder &emit, Formula::Op op, Int a, Int b) {
  using enum Formula::Op;
  APInt number;
  bool isKnown = matchPattern(Value(b), m_ConstantInt(&number));
  switch (op) {
  case Add:
    return a + b;
  case Subtract:
    return a - b;
  case Multiply:
    return isKnown ? a * number.getZExtValue() : a * b;
  case ShiftLeft:
    return a << b;
  case ShiftRight:
    return a >> b;
  case BitAnd:
    return a & b;
  case Equal:
    return (a - b).isZero().resize(a.bits());
  case AtMost:
    return (b.isBelow(a) ^ 1).resize(a.bits());
  case Min:
    return a.min(b);
  case Max:
    return a.max(b);
  case CeilDiv:
    return isKnown ? a.divideUp(number.getZExtValue())
                   : (a + b - 1).apply<arith::DivUIOp>(b);
  case CeilLog2:
    return a.like(a.bits()) -
           emit.wrap(LLVM::CountLeadingZerosOp::create(
               emit, Value(a).getType(), Value(a.max(1) - 1), false));
  case Magnitude:
    break;
  }
  return a.min(a.like(0) - a);
}

Int ThreadBuilder::evaluate(const Formula &formula, ArrayRef<Value> variables,
                            unsigned bits) {
  return formula.fold<Int>(
      [&](uint64_t number) { return constant(bits, number); },
      [&](size_t index) {
        Value value = variables[index];
        return (value.getType().isInteger() ? wrap(value) : getAddress(value))
            .resize(bits);
      },
      [&](Formula::Op op, const std::vector<Int> &operands) {
        return applyFormula(*this, op, operands.front(), operands.back());
      });
}

Value ThreadBuilder::anything(Type type) {
  return LLVM::UndefOp::create(*this, type);
}

Value ThreadBuilder::floatLike(Value shape, float number) {
  return makeConstant(*this, withElement(shape.getType(), getF32Type()),
                      getF32FloatAttr(number));
}

Value ThreadBuilder::spread(Value value, unsigned length) {
  if (!isa<VectorType>(value.getType())) {
    if (TypedAttr element; matchPattern(value, m_Constant(&element)))
      return makeConstant(*this, VectorType::get(length, value.getType()),
                          element);
    value = assemble(value);
  }
  if (lengthOf(value) > 1 || length == 1)
    return value;
  return shuffle(value, value, length, [](int) { return 0; });
}

Value ThreadBuilder::shuffle(Value first, Value second, unsigned length,
                             function_ref<int(int)> index) {
  return LLVM::ShuffleVectorOp::create(
      *this, first, second, llvm::map_to_vector(llvm::seq<int>(length), index));
}

Value ThreadBuilder::interleave(Value even, Value odd) {
  int length = lengthOf(even);
  return shuffle(even, odd, 2 * length,
                 [&](int i) { return i % 2 * length + i / 2; });
}

Value ThreadBuilder::extract(Value vector, unsigned index) {
  return LLVM::ExtractElementOp::create(*this, vector,
                                        Value(constant(32, index)));
}

Value ThreadBuilder::assemble(ArrayRef<Value> elements) {
  Type type = VectorType::get(elements.size(), elements.front().getType());
  Value vector = LLVM::PoisonOp::create(*this, type);
  for (auto [index, element] : llvm::enumerate(elements))
    vector = LLVM::InsertElementOp::create(*this, vector, element,
                                           Value(constant(32, index)));
  return vector;
}

Int ThreadBuilder::reinterpret(Value vector, Type element) {
  unsigned bits =
      lengthOf(vector) * getElementTypeOrSelf(vector).getIntOrFloatBitWidth();
  auto type = VectorType::get(bits / element.getIntOrFloatBitWidth(), element);
  return wrap(createOrFold<LLVM::BitcastOp>(type, vector));
}

Value ThreadBuilder::call(StringRef name, Type result, ValueRange arguments) {
  return LLVM::CallIntrinsicOp::create(*this, result, getStringAttr(name),
                                       arguments)
      ->getResult(0);
}

void ThreadBuilder::perform(StringRef name, ValueRange arguments) {
  LLVM::CallIntrinsicOp::create(*this, getStringAttr(name), arguments);
}

void ThreadBuilder::betweenFences(Body barrier) {
  LLVM::FenceOp::create(*this, LLVM::AtomicOrdering::release, "workgroup");
  barrier();
  LLVM::FenceOp::create(*this, LLVM::AtomicOrdering::acquire, "workgroup");
}

Value ThreadBuilder::allocateShared(unsigned words) {
  // AMDGPU and NVPTX agree on it.
  constexpr unsigned sharedAddressSpace = 3;
  auto function = cast<LLVM::LLVMFuncOp>(getBlock()->getParentOp());
  auto module = function->getParentOfType<ModuleOp>();
  // No kernel's name has two underscores in a row.
  std::string name =
      function.getName().str() + "__shared" +
      std::to_string(llvm::range_size(module.getOps<LLVM::GlobalOp>()));
  OpBuilder atEnd = OpBuilder::atBlockEnd(module.getBody());
  auto global = LLVM::GlobalOp::create(
      atEnd, getLoc(), LLVM::LLVMArrayType::get(getI32Type(), words),
      /*isConstant=*/false, LLVM::Linkage::Internal, name, Attribute(),
      /*alignment=*/4, sharedAddressSpace);
  return LLVM::AddressOfOp::create(*this, global);
}

Type ThreadBuilder::getPointerType(unsigned addressSpace) {
  return LLVM::LLVMPointerType::get(getContext(), addressSpace);
}

Value ThreadBuilder::allocateOnStack(unsigned words) {
  InsertionGuard guard(*this);
  setInsertionPointToStart(&getBlock()->getParent()->front());
  return LLVM::AllocaOp::create(*this, getPointerType(0), getI32Type(),
                                constant(32, words), cpuLineBytes);
}

Value ThreadBuilder::advance(Value pointer, Int bytes) {
  Value offset = bytes.resize(64);
  if (matchPattern(offset, m_Zero()))
    return pointer;
  return LLVM::GEPOp::create(*this, pointer.getType(), getI8Type(), pointer,
                             ValueRange(offset));
}

Value ThreadBuilder::repeatOffsets(Value pointer) {
  auto step = pointer.getDefiningOp<LLVM::GEPOp>();
  if (!step)
    return pointer;
  APInt number;
  Value offset = step.getDynamicIndices().front();
  if (matchPattern(offset, m_ConstantInt(&number)))
    return advance(repeatOffsets(step.getBase()), wrap(offset));
  auto narrow = offset.getDefiningOp<arith::ExtUIOp>();
  return narrow ? advance(step.getBase(), wrap(narrow.getIn())) : pointer;
}

Int ThreadBuilder::getAddress(Value pointer) {
  return wrap(LLVM::PtrToIntOp::create(*this, getI64Type(), pointer));
}

Value ThreadBuilder::load(Type type, Value pointer, unsigned alignment,
                          bool isNontemporal) {
  return LLVM::LoadOp::create(*this, type, pointer, alignment,
                              /*isVolatile=*/false, isNontemporal);
}

void ThreadBuilder::store(Value value, Value pointer, unsigned alignment,
                          bool isNontemporal) {
  LLVM::StoreOp::create(*this, value, pointer, alignment, /*isVolatile=*/false,
                        isNontemporal);
}

Operation *ThreadBuilder::function(StringRef name, ArrayRef<Type> types,
                                   function_ref<void(ValueRange)> body) {
  Type none = LLVM::LLVMVoidType::get(getContext());
  auto function = LLVM::LLVMFuncOp::create(
      *this, name, LLVM::LLVMFunctionType::get(none, types));
  function.setNoUnwind(true);
  InsertionGuard guard(*this);
  setInsertionPointToEnd(function.addEntryBlock(*this));
  body(function.getArguments());
  LLVM::ReturnOp::create(*this, ValueRange());
  return function;
}

Block *ThreadBuilder::splitBlock() {
  Block *block = getBlock(), *rest = block->splitBlock(getInsertionPoint());
  setInsertionPointToEnd(block);
  return rest;
}

Block *ThreadBuilder::addBlockBefore(Block *next) {
  InsertionGuard guard(*this);
  return createBlock(next);
}

void ThreadBuilder::fill(Block *block, Arm body, Block *next) {
  setInsertionPointToStart(block);
  Values results = body();
  if (next->args_empty())
    for (Value result : results)
      next->addArgument(result.getType(), getLoc());
  LLVM::BrOp::create(*this, results, next);
}

static auto withoutValues(ThreadBuilder::Body body) {
  return [body] {
    body();
    return ThreadBuilder::Values();
  };
}

void ThreadBuilder::when(Int condition, Body body) {
  if (matchPattern(Value(condition), m_One()))
    return body();
  if (matchPattern(Value(condition), m_Zero()))
    return;
  Block *next = splitBlock(), *taken = addBlockBefore(next);
  LLVM::CondBrOp::create(*this, Value(condition), taken, next);
  fill(taken, withoutValues(body), next);
  setInsertionPointToStart(next);
}

void ThreadBuilder::usually(Int condition, Body body, Body rarely) {
  choose(condition, withoutValues(body), withoutValues(rarely),
         /*isUsuallyTrue=*/true);
}

ThreadBuilder::Values ThreadBuilder::choose(Int condition, Arm ifTrue,
                                            Arm ifFalse, bool isUsuallyTrue) {
  if (matchPattern(Value(condition), m_Constant()))
    return matchPattern(Value(condition), m_One()) ? ifTrue() : ifFalse();
  Block *next = splitBlock();
  Block *taken = addBlockBefore(next), *other = addBlockBefore(next);
  LLVM::CondBrOp::create(
      *this, Value(condition), taken, ValueRange(), other, ValueRange(),
      isUsuallyTrue ? std::optional(std::pair(2000u, 1u)) : std::nullopt);
  fill(taken, ifTrue, next);
  fill(other, ifFalse, next);
  setInsertionPointToStart(next);
  return Values(next->getArguments());
}

void ThreadBuilder::loop(Int count, function_ref<void(Int)> body) {
  loop(count, {}, [&](Int index, ValueRange) {
    body(index);
    return Values();
  });
}

ThreadBuilder::Values
ThreadBuilder::loop(Int count, ValueRange start,
                    function_ref<Values(Int, ValueRange)> body) {
  if (matchPattern(Value(count), m_One()))
    return body(count.like(0), start);
  Block *next = splitBlock();
  Block *header = addBlockBefore(next), *trip = addBlockBefore(next);
  Values values = {count.like(0)};
  llvm::append_range(values, start);
  for (Value value : values)
    header->addArgument(value.getType(), getLoc());
  Int index = wrap(header->getArgument(0));
  Values carried(header->getArguments().drop_front());
  LLVM::BrOp::create(*this, values, header);
  setInsertionPointToStart(header);
  LLVM::CondBrOp::create(*this, Value(index.isBelow(count)), trip, next);
  setInsertionPointToStart(trip);
  values = body(index, carried);
  values.insert(values.begin(), index + 1);
  // A GPU's loops are off the main path, whose registers unrolling would take.
  auto rolled = LLVM::LoopUnrollAttr::get(
      getContext(), /*disable=*/getBoolAttr(true), {}, {}, {}, {}, {}, {});
  LLVM::BrOp::create(*this, values, header)
      .setLoopAnnotationAttr(LLVM::LoopAnnotationAttr::get(
          getContext(), {}, {}, {}, rolled, {}, {}, {}, {}, {}, {}, {}, {}, {},
          {}, {}));
  setInsertionPointToStart(next);
  return carried;
}

void lanewise::simt::registerEmittedDialects(DialectRegistry &registry) {
  registry.insert<arith::ArithDialect, LLVM::LLVMDialect, math::MathDialect,
                  SimtDialect>();
}
