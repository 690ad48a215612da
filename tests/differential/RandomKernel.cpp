#include "tests/differential/RandomKernel.h"

#include "builders/Conversion.h"

#include <algorithm>
#include <random>

using namespace lanewise;
using namespace lanewise::check;
using enum OpKind;
using enum ValueType;

//===----------------------------------------------------------------------===//
// Choosing a body
//===----------------------------------------------------------------------===//

namespace {
class Generator {
public:
  Generator(uint64_t seed, bool isDifferentiable)
      : random(seed), isDifferentiable(isDifferentiable) {}

  RandomKernel generate();
  RandomKernel generateShared(bool isForSfpu);
  RandomKernel generateRows();

private:
  size_t below(size_t limit) { return random() % limit; }
  bool oneIn(size_t chances) { return below(chances) == 0; }
  template <typename T>
  T oneOf(std::initializer_list<T> choices) {
    return choices.begin()[below(choices.size())];
  }

  /// Braces evaluate their operands in order, so a seed means the same kernel
  /// with any compiler.
  size_t add(ValueType type, PlainOp node);
  size_t constant(double value) { return add(F32, {Constant, {}, value}); }
  size_t integer(double value) { return add(I32, {Constant, {}, value}); }
  size_t pick(ValueType type);
  size_t operand();
  size_t tame(size_t value);

  size_t arithmetic();
  size_t function();
  size_t condition();
  size_t freshInteger();
  size_t integerStep();
  size_t step();
  void addViews(Role role, size_t count);
  void giveHeads(bool isForSfpu);
  void giveIndices();
  void broadcast(View &view);
  size_t reduction();
  size_t rowStep();
  void addSteps();
  void storeEverything();

  std::mt19937_64 random;
  bool isDifferentiable;
  bool mayDraw = true;
  bool hasRowSteps = false;
  RandomKernel kernel;
  /// The values that later steps may take, and whether one has.
  std::map<ValueType, std::vector<size_t>> pools;
  std::vector<bool> isUsed;
  /// How many recent values a step picks from. More keeps more of them live.
  size_t reach = 0;
  size_t functionsLeft = 0;
  /// The sizes of the groups that steps may reduce over; 0 is a row or head.
  std::vector<int64_t> scopes;
  size_t mostNodes = SIZE_MAX;
};
} // namespace

size_t Generator::add(ValueType type, PlainOp node) {
  for (size_t index : node.operands)
    isUsed[index] = true;
  node.immediate =
      type == F32 ? static_cast<float>(node.immediate) : node.immediate;
  kernel.body.push_back(std::move(node));
  kernel.types.push_back(type);
  isUsed.push_back(false);
  return isUsed.size() - 1;
}

size_t Generator::pick(ValueType type) {
  const std::vector<size_t> &pool = pools[type];
  return pool[pool.size() - 1 - below(std::min(pool.size(), reach))];
}

size_t Generator::operand() {
  if (!oneIn(4))
    return pick(F32);
  if (oneIn(2))
    return constant(oneOf({0.0, -0.0, 1.0, -1.0, 0.5, 2.0, 3.0, -0.25}));
  if (oneIn(16))
    return constant(oneOf({1e-30, 1e30, 0x1p-126, 65504.0, -1e10}));
  return constant(static_cast<double>(below(8001)) / 1000 - 4);
}

/// Without some clamps, long chains end in infinities that show nothing.
size_t Generator::tame(size_t value) {
  if (oneIn(4))
    return value;
  size_t raised = add(F32, {oneOf({Maximum, MaxNum}), {value, constant(-8)}});
  return add(F32, {oneOf({Minimum, MinNum}), {constant(6), raised}});
}

size_t Generator::arithmetic() {
  OpKind kind = oneOf({Add, Add, Add, Sub, Sub, Mul, Mul, Mul, Fma, Neg, Abs,
                       CopySign, Minimum, Maximum, MinNum, MaxNum, Round});
  if (kind == Neg || kind == Abs || kind == Round)
    return add(F32, {kind, {pick(F32)}});
  if (kind == Fma)
    return add(F32, {Fma, {operand(), pick(F32), operand()}});
  size_t result = oneIn(2) ? add(F32, {kind, {pick(F32), operand()}})
                           : add(F32, {kind, {operand(), pick(F32)}});
  return kind == Mul && oneIn(3) ? tame(result) : result;
}

size_t Generator::function() {
  auto name = oneOf<std::string_view>({"div", "rcp", "sqrt", "rsqrt", "exp",
                                       "exp2", "expm1", "log", "log1p", "tanh",
                                       "erf", "erfc", "sigmoid", "silu", "gelu",
                                       "gelu_tanh", "softplus"});
  if (name == "div")
    return tame(add(F32, {Div, {operand(), operand()}}));
  const Function *callee = findFunction(name);
  size_t x = pick(F32);
  if (callee && std::isfinite(callee->domainStart) && !oneIn(8))
    x = add(F32, {Abs, {x}});
  size_t result = add(
      F32, {.kind = callee ? Call : Rcp, .operands = {x}, .callee = callee});
  bool canExplode =
      !callee || std::isinf(callee->value(0)) || callee->value(1000) > 1000;
  return canExplode && oneIn(2) ? tame(result) : result;
}

size_t Generator::condition() {
  bool hasSome = !pools[Bool].empty();
  if (hasSome && oneIn(4))
    return pick(Bool);
  if (hasSome && oneIn(4))
    return add(Bool, {oneOf({And, Or, Xor}), {pick(Bool), condition()}});
  double orders = oneOf<unsigned>({Less, Less | Equal, Greater, Greater | Equal,
                                   Equal, Less | Greater | Unordered});
  size_t result = !pools[I32].empty() && oneIn(4)
                      ? add(Bool, {Compare, {pick(I32), integerStep()}, orders})
                      : add(Bool, {Compare, {pick(F32), operand()}, orders});
  pools[Bool].push_back(result);
  return result;
}

size_t Generator::freshInteger() {
  // The bits of a load are known exactly, unlike those of a sum.
  if (oneIn(2) && !isDifferentiable)
    return add(I32, {FloatToBits, {pools[F32].front()}});
  if (oneIn(4) && mayDraw)
    return add(I32, {Threefry, {}, static_cast<double>(below(2))});
  size_t raised = add(F32, {MaxNum, {pick(F32), constant(-1e9)}});
  return add(I32, {FloatToInt, {add(F32, {MinNum, {raised, constant(1e9)}})}});
}

size_t Generator::integerStep() {
  size_t result = 0;
  if (pools[I32].empty() || oneIn(3)) {
    result = freshInteger();
  } else if (oneIn(2)) {
    result = add(I32, {oneOf({ShiftLeft, ShiftRight, ShiftRightSigned}),
                       {pick(I32), integer(below(32))}});
  } else {
    auto bits = static_cast<int32_t>(random());
    size_t other =
        oneIn(2) ? pick(I32) : integer(bits >> oneOf({0, 19, 20, 28}));
    result =
        add(I32, {oneOf({AddInt, SubInt, And, Or, Xor}), {pick(I32), other}});
  }
  pools[I32].push_back(result);
  return result;
}

size_t Generator::reduction() {
  size_t x = oneIn(3)   ? add(F32, {Abs, {pick(F32)}})
             : oneIn(8) ? constant(1)
                        : pick(F32);
  OpKind kind = oneOf({ReduceAdd, ReduceAdd, ReduceMax, ReduceMin});
  size_t total =
      add(F32, {kind, {x}, static_cast<double>(scopes[below(scopes.size())])});
  return add(F32, {oneOf({Add, Mul}), {pick(F32), total}});
}

/// The steps that norms and softmax are made of.
size_t Generator::rowStep() {
  auto over = [&](OpKind kind, size_t value) {
    return add(F32, {kind, {value}, static_cast<double>(scopes.front())});
  };
  auto call = [&](const char *name, size_t value) {
    return add(
        F32, {.kind = Call, .operands = {value}, .callee = findFunction(name)});
  };
  auto mean = [&](size_t value) {
    return add(F32,
               {Div, {over(ReduceAdd, value), over(ReduceAdd, constant(1))}});
  };
  size_t x = pick(F32);
  switch (below(6)) {
  case 0:
    return add(F32, {Mul, {add(F32, {Detach, {x}}), pick(F32)}});
  case 1:
    pools[I32].push_back(add(I32, {ColumnIndex}));
    return add(F32,
               {Select,
                {add(Bool, {Compare, {pick(I32), integer(below(40))}, Less}), x,
                 operand()}});
  case 2:
    return add(F32, {Sub, {x, mean(x)}});
  case 3: {
    size_t square = mean(add(F32, {Mul, {x, x}}));
    return add(
        F32,
        {Mul, {x, call("rsqrt", add(F32, {Add, {square, constant(0.01)}}))}});
  }
  default:
    size_t shifted = add(F32, {Sub, {x, over(ReduceMax, x)}});
    size_t power = call("exp", shifted), total = over(ReduceAdd, power);
    return oneIn(2) ? add(F32, {Div, {power, total}})
                    : add(F32, {Sub, {shifted, call("log", total)}});
  }
}

size_t Generator::step() {
  if (hasRowSteps && oneIn(3))
    return rowStep();
  if (!scopes.empty() && oneIn(4))
    return reduction();
  size_t choice = below(20);
  if (choice < 4 && functionsLeft > 0) {
    --functionsLeft;
    return function();
  }
  if (choice >= 4 && choice < 7)
    return add(F32, {Select, {condition(), operand(), operand()}});
  if (choice == 7) {
    size_t bits = integerStep();
    return tame(add(F32, {oneIn(4) ? BitsToFloat : IntToFloat, {bits}}));
  }
  return arithmetic();
}

void Generator::addViews(Role role, size_t count) {
  for (size_t made = 0; made < count; ++made) {
    View view = {.name = "v" + std::to_string(kernel.views.size()),
                 .type = oneIn(3) ? ElementType::F32 : ElementType::BF16,
                 .role = role};
    if (oneIn(6))
      view.access = oneOf({Access::Halves, Access::Adjacent});
    else if (role == Role::Input && made > 0 && oneIn(3))
      view.indexing =
          oneOf({Indexing::Column, Indexing::Row, Indexing::Single});
    kernel.views.push_back(view);
  }
}

/// Sums what no step has used into the stores, so that every step matters.
void Generator::storeEverything() {
  std::vector<double> cells;
  for (size_t index = 0; index < kernel.views.size(); ++index)
    for (unsigned part = 0; part < kernel.views[index].parts(); ++part)
      if (kernel.views[index].isWritten())
        cells.push_back(cellOf(index, part));
  std::vector<size_t> sums;
  size_t turn = 0;
  for (size_t value : pools[F32]) {
    if (isUsed[value])
      continue;
    if (sums.size() < cells.size())
      sums.push_back(value);
    else if (size_t &sum = sums[turn++ % sums.size()]; !oneIn(16))
      sum = add(F32, {oneOf({Add, Sub}), {sum, value}});
  }
  for (size_t index = 0; index < cells.size(); ++index)
    add(F32,
        {Store, {index < sums.size() ? sums[index] : pick(F32)}, cells[index]});
}

RandomKernel Generator::generate() {
  kernel.options.aligned = oneIn(2);
  kernel.options.replaySlots = oneOf({16, 32});
  addViews(Role::Input, 1 + below(2));
  addViews(oneIn(8) && !isDifferentiable ? Role::InPlace : Role::Output, 1);
  addViews(Role::Output, oneIn(6));
  addSteps();
  return kernel;
}

/// Some views get heads of their own sizes, and the others stay broadcast.
void Generator::giveHeads(bool isForSfpu) {
  kernel.options.width = oneOf({1, 3, 4, 8, 16, 20, 32});
  kernel.options.aligned = false;
  int64_t rest = oneOf({0, 0, 2, 8, 24});
  for (View &view : kernel.views) {
    if (view.indexing != Indexing::Element ||
        (!view.isWritten() && &view != kernel.views.data() && oneIn(2)))
      continue;
    for (const char *group : {"q", "k"}) {
      if (!isForSfpu && oneIn(3))
        rest = oneOf({0, 2, 8, 160});
      view.heads.push_back({view.name + group,
                            view.parts() * (kernel.options.width + rest),
                            oneIn(2) ? rest : 0, isForSfpu || !oneIn(4)});
    }
  }
}

void Generator::giveIndices() {
  View &last = kernel.views.back();
  bool isBatched = kernel.views.front().batched;
  if (last.role == Role::Output && oneIn(2)) {
    last.scatter = "slots";
    last.batched = false;
    last.chunk = last.heads.empty() || kernel.options.width % 2 ? 0 : below(3);
    kernel.views.push_back({.name = "slots",
                            .type = oneOf({ElementType::I32, ElementType::I64}),
                            .indexing = Indexing::Slot,
                            .batched = isBatched});
  }
  if (isBatched && oneIn(2))
    kernel.views.push_back({.name = "counts",
                            .type = ElementType::I32,
                            .indexing = Indexing::Count});
}

RandomKernel Generator::generateShared(bool isForSfpu) {
  kernel.options.aligned = oneIn(4);
  addViews(Role::Input, 1 + below(2));
  addViews(oneIn(4) ? Role::InPlace : Role::Output, 1);
  addViews(Role::Output, oneIn(3));
  if (oneIn(4))
    for (View &view : kernel.views)
      view.batched = true;
  bool hasHeads = oneIn(3);
  scopes = {hasHeads    ? 0
            : isForSfpu ? oneOf({2, 7, 16, 24, 32, 64})
                        : oneOf({0, 0, 0, 2, 7, 32, 96, 128, 1100})};
  mayDraw = !hasHeads && (!isForSfpu || scopes[0] == 32);
  if (hasHeads)
    giveHeads(isForSfpu);
  else if (!isForSfpu && scopes[0] % 32 == 0 && oneIn(2))
    scopes.push_back(oneOf({2, 8, 32}));
  if (!isForSfpu)
    giveIndices();
  mostNodes = 40;
  addSteps();
  return kernel;
}

void Generator::broadcast(View &view) {
  using enum Indexing;
  view.indexing = oneOf({Element, Element, Column, Column, Row, Single});
  if (view.indexing == Row || view.indexing == Single)
    view.access = Access::Plain;
  view.batched &= oneIn(2);
  Extent n0(1, {"n0"}), n1(1, {"n1"});
  if (view.indexing == Element || (view.indexing == Row && oneIn(2)))
    view.rowMap = oneOf<std::vector<RowTerm>>(
        {{{n0, 0}}, {{1, n0}}, {{n0, n1}}, {{{4, {"n0"}}, 0}, {1, 4}}});
}

RandomKernel Generator::generateRows() {
  using Type = ElementType;
  kernel.options.aligned = oneIn(4);
  addViews(Role::Input, 1);
  if (oneIn(3))
    kernel.views.push_back(
        {.name = "whole",
         .type = oneOf({Type::Bool, Type::U8, Type::I32, Type::I64}),
         .indexing = oneOf({Indexing::Element, Indexing::Row})});
  addViews(Role::Output, 1);
  size_t fullSize = kernel.views.size();
  addViews(Role::Input, 1 + below(2));
  addViews(Role::Output, below(2));
  bool isBatched = oneIn(4);
  for (size_t index = 0; index < kernel.views.size(); ++index) {
    View &view = kernel.views[index];
    view.batched = isBatched;
    view.summed = index >= fullSize && view.isWritten();
    if (index >= fullSize)
      broadcast(view);
  }
  scopes = {oneOf({0, 0, 0, 32, 96})};
  hasRowSteps = true;
  addSteps();
  return kernel;
}

void Generator::addSteps() {
  for (size_t index = 0; index < kernel.views.size(); ++index)
    for (unsigned part = 0; part < kernel.views[index].parts(); ++part)
      if (const View &view = kernel.views[index];
          view.isRead() && !view.holdsIndices()) {
        ValueType type = valueTypeOf(view.type);
        pools[type].push_back(
            add(type, {Load, {}, static_cast<double>(cellOf(index, part))}));
      }
  if (oneIn(3))
    pools[F32].push_back(add(F32, {.kind = FloatScalar, .scalarName = "s"}));

  size_t size = kernel.body.size() + 1 +
                below(oneOf({4, 8, 8, 16, 16, 32, 32, 64, 128, 320}));
  size = std::min<size_t>(size, isDifferentiable ? 48 : mostNodes);
  reach = oneOf({2, 4, 12, 40});
  functionsLeft = 1 + below(6);
  while (kernel.body.size() < size) {
    size_t value = step();
    pools[F32].push_back(value);
  }
  if (!scopes.empty())
    pools[F32].push_back(reduction());
  storeEverything();
}

RandomKernel RandomKernel::generateShared(uint64_t seed, bool isForSfpu) {
  return Generator(seed, /*isDifferentiable=*/false).generateShared(isForSfpu);
}

RandomKernel RandomKernel::generateRows(uint64_t seed) {
  return Generator(seed, /*isDifferentiable=*/true).generateRows();
}

RandomKernel RandomKernel::generate(uint64_t seed, bool isDifferentiable) {
  return Generator(seed, isDifferentiable).generate();
}

//===----------------------------------------------------------------------===//
// Building it
//===----------------------------------------------------------------------===//

static Operator operatorOf(const PlainOp &node) {
  using Op = Operator;
  static const std::map<unsigned, Op> comparisons = {
      {Less, Op::Less},       {Less | Equal, Op::LessEqual},
      {Greater, Op::Greater}, {Greater | Equal, Op::GreaterEqual},
      {Equal, Op::Equal},     {Less | Greater | Unordered, Op::NotEqual}};
  // clang-format off
  static const std::map<OpKind, Op> others = {
      {Add, Op::Add}, {Sub, Op::Sub}, {Mul, Op::Mul}, {Div, Op::Div},
      {Fma, Op::Fma}, {Neg, Op::Neg}, {Abs, Op::Abs}, {CopySign, Op::CopySign},
      {Round, Op::RoundToBf16}, {Minimum, Op::Min}, {Maximum, Op::Max},
      {MinNum, Op::MinNum}, {MaxNum, Op::MaxNum}, {Select, Op::Select},
      {AddInt, Op::Add}, {SubInt, Op::Sub}, {And, Op::And}, {Or, Op::Or},
      {Xor, Op::Xor}, {ShiftLeft, Op::ShiftLeft}, {ShiftRight, Op::ShiftRight},
      {ShiftRightSigned, Op::ShiftRightSigned}, {FloatToBits, Op::Bitcast},
      {BitsToFloat, Op::Bitcast}, {IntToFloat, Op::ToFloat},
      {FloatToInt, Op::ToInt}, {Rcp, Op::Rcp}};
  // clang-format on
  std::span<const OperatorInfo> all = allOperators();
  if (node.callee)
    return std::ranges::find(all, node.callee->name, &OperatorInfo::name)->op;
  return node.kind == Compare ? comparisons.at(node.immediate)
                              : others.at(node.kind);
}

static Value buildNode(Builder &b, const PlainOp &node, ValueType type,
                       const std::vector<ViewRef> &views,
                       const std::vector<Operand> &operands, Scope whole) {
  if (node.isReduction())
    return b.reduce(node.kind == ReduceAdd   ? Combiner::Add
                    : node.kind == ReduceMax ? Combiner::Max
                                             : Combiner::Min,
                    operands[0],
                    node.immediate > 0 ? Scope::group(node.immediate) : whole);
  auto cell = [&] { return static_cast<size_t>(node.immediate); };
  switch (node.kind) {
  case Load:
    return b.load(views[cell() / 2], cell() % 2);
  case Store:
    b.store(views[cell() / 2], operands[0], cell() % 2);
    return {};
  case Constant:
    return type == F32 ? b.constant(node.immediate) : b.integer(node.immediate);
  case FloatScalar:
    return b.scalar({node.scalarName});
  case ColumnIndex:
    return b.column();
  case Detach:
    return b.detach(operands[0]);
  case Threefry:
    return b.random(Rng::Threefry, node.immediate);
  default:
    return b.apply(operatorOf(node), operands);
  }
}

Result<Kernel> RandomKernel::build(uint64_t shuffle) const {
  // Each node gets a later time than its operands.
  std::mt19937_64 random(shuffle);
  std::vector<std::pair<uint64_t, size_t>> order;
  for (const PlainOp &node : body) {
    uint64_t ready = 0;
    for (size_t operand : node.operands)
      ready = std::max(ready, order[operand].first);
    order.emplace_back(shuffle == 0 ? 0 : ready + random() % 1000,
                       order.size());
  }
  std::ranges::sort(order);

  Builder b("random", options);
  std::vector<ViewRef> declared;
  declared.reserve(views.size());
  for (const View &view : views)
    declared.push_back(b.declare(view));
  std::vector<Value> values(body.size());
  for (auto [time, index] : order) {
    std::vector<Operand> operands;
    for (size_t operand : body[index].operands)
      operands.emplace_back(values[operand]);
    values[index] =
        buildNode(b, body[index], types[index], declared, operands,
                  views[0].heads.empty() ? Scope::row() : Scope::head());
  }
  return b.finish();
}
