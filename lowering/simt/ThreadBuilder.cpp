#include "lowering/simt/ThreadBuilder.h"

#include "lowering/simt/Dialect.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;
using namespace lanewise::simt;

static Type withElement(Type type, Type element) {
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

Int Int::like(uint64_t number) const {
  Type element = getElementTypeOrSelf(value);
  APInt bits = APInt(64, number).trunc(element.getIntOrFloatBitWidth());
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
  unsigned present = getElementTypeOrSelf(value).getIntOrFloatBitWidth();
  Type type = withElement(value.getType(), builder->getIntegerType(bits));
  if (bits == present)
    return *this;
  return {*builder, bits < present
                        ? builder->createOrFold<arith::TruncIOp>(type, value)
                        : builder->createOrFold<arith::ExtUIOp>(type, value)};
}

Int Int::rotateLeft(unsigned bits) const {
  return builder->wrap(
      LLVM::FshlOp::create(*builder, value, value, like(bits)));
}

Int Int::select(Value ifTrue, Value ifFalse) const {
  return {*builder,
          builder->createOrFold<arith::SelectOp>(value, ifTrue, ifFalse)};
}

Int ThreadBuilder::constant(unsigned bits, uint64_t number) {
  return wrap(arith::ConstantIntOp::create(*this, number, bits));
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

Type ThreadBuilder::getPointerType(unsigned addressSpace) {
  return LLVM::LLVMPointerType::get(getContext(), addressSpace);
}

Value ThreadBuilder::advance(Value pointer, Int bytes) {
  Value offset = bytes.resize(64);
  if (matchPattern(offset, m_Zero()))
    return pointer;
  return LLVM::GEPOp::create(*this, pointer.getType(), getI8Type(), pointer,
                             ValueRange(offset));
}

Int ThreadBuilder::getAddress(Value pointer) {
  return wrap(LLVM::PtrToIntOp::create(*this, getI64Type(), pointer));
}

Value ThreadBuilder::load(Type type, Value pointer, unsigned alignment) {
  return LLVM::LoadOp::create(*this, type, pointer, alignment);
}

void ThreadBuilder::store(Value value, Value pointer, unsigned alignment) {
  LLVM::StoreOp::create(*this, value, pointer, alignment);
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

Block *ThreadBuilder::appendBlock() {
  return &getBlock()->getParent()->emplaceBlock();
}

/// Moving each block to the end as it is filled leaves them in source order.
static void enter(ThreadBuilder &emit, Block *block) {
  block->moveBefore(block->getParent(), block->getParent()->end());
  emit.setInsertionPointToEnd(block);
}

void ThreadBuilder::fill(Block *block, Body body, Block *next) {
  enter(*this, block);
  body();
  LLVM::BrOp::create(*this, next);
}

void ThreadBuilder::when(Int condition, Body body) {
  Block *taken = appendBlock(), *next = appendBlock();
  LLVM::CondBrOp::create(*this, Value(condition), taken, next);
  fill(taken, body, next);
  enter(*this, next);
}

void ThreadBuilder::usually(Int condition, Body body, Body rarely) {
  Block *taken = appendBlock(), *other = appendBlock(), *next = appendBlock();
  LLVM::CondBrOp::create(*this, Value(condition), taken, ValueRange(), other,
                         ValueRange(), std::pair(2000u, 1u));
  fill(taken, body, next);
  fill(other, rarely, next);
  enter(*this, next);
}

void ThreadBuilder::loop(Int count, function_ref<void(Int)> body) {
  Block *header = appendBlock(), *trip = appendBlock(), *next = appendBlock();
  Int index = wrap(header->addArgument(Value(count).getType(), getLoc()));
  LLVM::BrOp::create(*this, ValueRange{count.like(0)}, header);
  enter(*this, header);
  LLVM::CondBrOp::create(*this, Value(index.isBelow(count)), trip, next);
  enter(*this, trip);
  body(index);
  LLVM::BrOp::create(*this, ValueRange{index + 1}, header);
  enter(*this, next);
}

void lanewise::simt::registerEmittedDialects(DialectRegistry &registry) {
  registry.insert<arith::ArithDialect, LLVM::LLVMDialect, math::MathDialect,
                  SimtDialect>();
}
