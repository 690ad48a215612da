// Builder::Body checks each call and reports errors in the usual way. Builder
// itself only makes the first one stick.

#include "lanewise/builders/Builder.h"

#include "builders/KernelModule.h"
#include "builders/OperatorOps.h"
#include "ir/Diagnostics.h"
#include "ir/Levels.h"
#include "ir/PostOrder.h"
#include "support/FloatEnvironment.h"
#include "support/Text.h"
#include "llvm/ADT/StringSet.h"

#include <atomic>

using namespace lanewise;
using llvm::StringRef;

static ValueType valueTypeOf(mlir::Type type) {
  if (type.isF32())
    return ValueType::F32;
  return type.isInteger(1) ? ValueType::Bool : ValueType::I32;
}

static StringRef typeName(mlir::Type type) {
  constexpr StringRef names[] = {"f32", "i32", "bool"};
  return names[static_cast<size_t>(valueTypeOf(type))];
}

static Status checkTypes(const OperatorInfo &info, mlir::ValueRange operands) {
  mlir::TypeRange types = operands.getTypes();
  bool conditionFits = info.op != Operator::Select || types[0].isInteger(1);
  mlir::TypeRange data = types.drop_front(info.op == Operator::Select ? 1 : 0);
  bool takes[] = {info.takesF32, info.takesI32, info.takesBool};
  if (conditionFits && llvm::all_equal(data) &&
      takes[static_cast<size_t>(valueTypeOf(data[0]))])
    return {};
  return {StatusCode::TypeMismatch,
          formatText("{0} cannot take ({1})", info.name,
                     llvm::join(llvm::map_range(types, typeName), ", "))};
}

class Builder::Body {
public:
  Body(std::string_view name, const KernelOptions &options)
      : kernel(createKernel(name, options)),
        emitter(mlir::ImplicitLocOpBuilder::atBlockEnd(module->getLoc(),
                                                       kernel.getBody())) {}

  Result<ViewRef> declare(View view);
  Result<Value> load(ViewRef ref, unsigned part);
  Result<Value> store(ViewRef ref, Operand operand, unsigned part,
                      StoreRounding rounding);
  Result<Value> scalar(const Scalar &scalar);
  Result<Value> random(Rng rng, uint32_t stream);
  Result<Value> apply(Operator op, std::span<const Operand> operands);
  Result<Value> covers(ViewRef ref);
  Result<Value> reduce(Combiner combiner, const Operand &operand, Scope scope);
  Result<Value> tolerate(const Operand &operand, double error);
  Result<Value> detach(const Operand &operand);
  std::optional<Scope> scopeOf(mlir::Value value) const;
  Result<Kernel> finish();

  Value constant(double value) { return handleOf(createConstant(value)); }
  Value column() { return handleOf(lw::ColumnOp::create(emitter)); }
  Value integer(int64_t value, unsigned width) {
    return handleOf(mlir::arith::ConstantIntOp::create(emitter, value, width));
  }
  Result<mlir::Value> lookUp(Value value) const {
    LW_TRY(checkHandle("value", value, values.size()));
    return values[value.index];
  }

private:
  lw::KernelOp createKernel(std::string_view name,
                            const KernelOptions &options) {
    auto builder = mlir::OpBuilder::atBlockEnd(module->getBody());
    return lw::KernelOp::create(builder, module->getLoc(), name,
                                llvm::ArrayRef<View>(), options);
  }
  mlir::Value createConstant(double value) {
    return mlir::arith::ConstantOp::create(emitter,
                                           emitter.getF32FloatAttr(value));
  }
  Value handleOf(mlir::Value value) {
    values.push_back(value);
    return {id, static_cast<uint32_t>(values.size() - 1)};
  }
  Result<mlir::Value> resolve(const Operand &operand) {
    if (operand.number)
      return createConstant(*operand.number);
    return lookUp(operand.value);
  }
  Result<mlir::Value> resolveFloat(StringRef user, const Operand &operand) {
    LW_ASSIGN(mlir::Value value, resolve(operand));
    if (value.getType().isF32())
      return value;
    return Status(
        StatusCode::TypeMismatch,
        formatText("{0} cannot take ({1})", user, typeName(value.getType())));
  }

  /// Checks a new op with the dialect's own verifier.
  Status verify(llvm::function_ref<mlir::LogicalResult()> verifier) {
    return captureErrors(context.get(), StatusCode::InvalidArgument, verifier);
  }

  template <typename Tag>
  Status checkHandle(StringRef what, Handle<Tag> handle, size_t count) const;
  Status claim(StringRef name);

  static inline std::atomic<uint64_t> lastId = 0;
  const uint64_t id = ++lastId;

  std::unique_ptr<mlir::MLIRContext> context = lw::createContext();
  mlir::OwningOpRef<mlir::ModuleOp> module = lw::createModule(*context);
  lw::KernelOp kernel;
  mlir::ImplicitLocOpBuilder emitter;

  std::vector<View> views;
  std::vector<mlir::Value> values;
  llvm::StringSet<> names;
  llvm::DenseSet<std::pair<unsigned, unsigned>> storedParts;
  bool draws = false;
};

template <typename Tag>
Status Builder::Body::checkHandle(StringRef what, Handle<Tag> handle,
                                  size_t count) const {
  if (!handle)
    return {StatusCode::NullValue, formatText("the {0} is null", what)};
  if (handle.builder != id || handle.index >= count)
    return {StatusCode::ForeignValue,
            formatText("the {0} belongs to another builder", what)};
  return {};
}

Status Builder::Body::claim(StringRef name) {
  if (names.insert(name).second)
    return {};
  return {StatusCode::DuplicateName,
          formatText("the name {0} is used twice", quote(name))};
}

Result<ViewRef> Builder::Body::declare(View view) {
  LW_TRY(validate(view));
  LW_TRY(claim(view.name));
  views.push_back(std::move(view));
  LW_TRY(validateCounts(views.size(), 0));
  kernel.replaceViews(views);
  return ViewRef{id, static_cast<uint32_t>(views.size() - 1)};
}

Result<Value> Builder::Body::load(ViewRef ref, unsigned part) {
  LW_TRY(checkHandle("view", ref, views.size()));
  const View &view = views[ref.index];
  auto op = lw::LoadOp::create(
      emitter, lw::getBodyType(context.get(), view.type), view.name, part);
  LW_TRY(verify([&] { return op.verify(); }).in(quote(view.name)));
  return handleOf(op);
}

Result<Value> Builder::Body::store(ViewRef ref, Operand operand, unsigned part,
                                   StoreRounding rounding) {
  LW_TRY(checkHandle("view", ref, views.size()));
  LW_ASSIGN(mlir::Value value, resolve(operand));
  const View &view = views[ref.index];
  if (value.getType() != lw::getBodyType(context.get(), view.type))
    return Status(StatusCode::TypeMismatch,
                  formatText("cannot store {0} in {1}, which holds {2}",
                             typeName(value.getType()), quote(view.name),
                             nameOf(view.type)));
  auto op = lw::StoreOp::create(emitter, value, view.name, part,
                                rounding == StoreRounding::Truncate);
  LW_TRY(verify([&] { return op.verify(); }).in(quote(view.name)));
  if (!storedParts.insert({ref.index, part}).second)
    return invalidArgument(
        formatText("part {0} of {1} is stored twice", part, quote(view.name)));
  return Value();
}

Result<Value> Builder::Body::scalar(const Scalar &scalar) {
  if (scalar.type != ElementType::F32 && scalar.type != ElementType::I32)
    return Status(
        StatusCode::TypeMismatch,
        formatText("scalar {0} cannot be {1}; valid choices: f32, i32",
                   quote(scalar.name), nameOf(scalar.type)));
  LW_TRY(validate(scalar));
  LW_TRY(claim(scalar.name));
  return handleOf(lw::ScalarOp::create(emitter, scalar));
}

Result<Value> Builder::Body::random(Rng rng, uint32_t stream) {
  std::optional<lw::Generator> generator =
      lw::symbolizeGenerator(static_cast<uint32_t>(rng));
  if (!generator)
    return unknownChoice("rng", std::to_string(static_cast<int>(rng)),
                         namesOf(rng));
  if (!std::exchange(draws, true))
    for (StringRef name : {seedScalar, offsetScalar, columnOffsetScalar})
      LW_TRY(claim(name).in("random bits bring scalars of their own"));
  return handleOf(lw::RandomOp::create(emitter, *generator, stream));
}

Result<Value> Builder::Body::apply(Operator op,
                                   std::span<const Operand> operands) {
  if (static_cast<size_t>(op) >= allOperators().size())
    return invalidArgument(
        formatText("there is no operator {0}", static_cast<int>(op)));
  const OperatorInfo &info = allOperators()[static_cast<size_t>(op)];
  if (operands.size() != info.arity)
    return invalidArgument(formatText("{0} takes {1} operands, not {2}",
                                      info.name, info.arity, operands.size()));
  llvm::SmallVector<mlir::Value, 3> resolved;
  for (const Operand &operand : operands) {
    Result<mlir::Value> value = resolve(operand);
    if (!value.ok())
      return value.status().in(
          formatText("operand {0} of {1}", resolved.size() + 1, info.name));
    resolved.push_back(*value);
  }
  LW_TRY(checkTypes(info, resolved));
  mlir::Value result = createOperator(emitter, op, resolved);
  LW_TRY(verify([&] { return lw::verifyBodyOp(result.getDefiningOp()); }));
  return handleOf(result);
}

Result<Value> Builder::Body::covers(ViewRef ref) {
  LW_TRY(checkHandle("view", ref, views.size()));
  return handleOf(lw::CoversOp::create(emitter, views[ref.index].name));
}

Result<Value> Builder::Body::reduce(Combiner combiner, const Operand &operand,
                                    Scope scope) {
  LW_ASSIGN(mlir::Value value, resolveFloat("reduce", operand));
  // With heads, each of them is a row of its own.
  if (scope.kind == Scope::Kind::Row &&
      llvm::any_of(kernel.getSignature().views,
                   [](const View &view) { return !view.heads.empty(); }))
    scope = Scope::head();
  auto op = lw::ReduceOp::create(emitter, combiner, value, scope);
  LW_TRY(verify([&] { return op.verifyInvariants(); }));
  return handleOf(op);
}

Result<Value> Builder::Body::tolerate(const Operand &operand, double error) {
  LW_ASSIGN(mlir::Value value, resolveFloat("tolerate", operand));
  auto op =
      lw::TolerateOp::create(emitter, value, emitter.getF32FloatAttr(error));
  LW_TRY(verify([&] { return op.verify(); }));
  return handleOf(op);
}

Result<Value> Builder::Body::detach(const Operand &operand) {
  LW_ASSIGN(mlir::Value value, resolveFloat("detach", operand));
  return handleOf(lw::DetachOp::create(emitter, value));
}

std::optional<Scope> Builder::Body::scopeOf(mlir::Value value) const {
  OpList sources = postOrder(value.getDefiningOp());
  auto reduction = llvm::find_if(sources, llvm::IsaPred<lw::ReduceOp>);
  int64_t level = lw::Levels(kernel).of(value);
  if (reduction == sources.end() || level == 1)
    return std::nullopt;
  if (level != lw::Levels::wholeRow)
    return Scope::group(level);
  Scope scope = llvm::cast<lw::ReduceOp>(*reduction).getScope();
  return scope.kind == Scope::Kind::Group ? Scope::row() : scope;
}

Result<Kernel> Builder::Body::finish() {
  LW_TRY(validate(kernel.getSignature()));
  return KernelModule::capture(*module);
}

//===----------------------------------------------------------------------===//
// Builder
//===----------------------------------------------------------------------===//

Builder::Builder(std::string_view name, const KernelOptions &options, At at) {
  for (const Status &status : {validateName("kernel", name), validate(options)})
    if (!status.ok())
      fail(status.code(), status.message(), at);
  body = std::make_unique<Body>(name, options);
}

Builder::~Builder() = default;

void Builder::fail(StatusCode code, std::string message, At at) {
  if (error.ok())
    error = Status(code, std::move(message), at);
}

template <typename T, typename Step>
T Builder::attempt(At at, Step step) {
  StandardFloats standardFloats;
  if (!body)
    fail(StatusCode::UseAfterFinish, "the builder is already finished", at);
  if (!error.ok())
    return T();
  Result<T> result = step();
  if (result.ok())
    return *std::move(result);
  fail(result.status().code(), result.status().message(), at);
  return T();
}

Result<Kernel> Builder::finish(At at) {
  auto kernel = attempt<std::optional<Kernel>>(
      at, [&]() -> Result<std::optional<Kernel>> {
        LW_ASSIGN(Kernel finished, body->finish());
        return finished;
      });
  body.reset();
  if (!kernel)
    return error;
  return *std::move(kernel);
}

ViewRef Builder::declare(View view, At at) {
  return attempt<ViewRef>(at, [&] { return body->declare(std::move(view)); });
}

Value Builder::load(const ViewRef &view, unsigned part, At at) {
  return attempt<Value>(at, [&] { return body->load(view, part); });
}

void Builder::store(ViewRef view, Operand value, unsigned part,
                    StoreRounding rounding, At at) {
  attempt<Value>(at, [&] { return body->store(view, value, part, rounding); });
}

Value Builder::constant(double value, At at) {
  return attempt<Value>(at, [&] { return body->constant(value); });
}

Value Builder::integer(int32_t value, At at) {
  return attempt<Value>(at, [&] { return body->integer(value, 32); });
}

Value Builder::boolean(bool value, At at) {
  return attempt<Value>(at, [&] { return body->integer(value ? -1 : 0, 1); });
}

Value Builder::scalar(const Scalar &scalar, At at) {
  return attempt<Value>(at, [&] { return body->scalar(scalar); });
}

Value Builder::random(Rng rng, uint32_t stream, At at) {
  return attempt<Value>(at, [&] { return body->random(rng, stream); });
}

Value Builder::apply(Operator op, std::span<const Operand> operands, At at) {
  return attempt<Value>(at, [&] { return body->apply(op, operands); });
}

Value Builder::column(At at) {
  return attempt<Value>(at, [&] { return body->column(); });
}

Value Builder::detach(Operand x, At at) {
  return attempt<Value>(at, [&] { return body->detach(x); });
}

Value Builder::covers(ViewRef view, At at) {
  return attempt<Value>(at, [&] { return body->covers(view); });
}

Value Builder::reduce(Combiner combiner, Operand x, Scope scope, At at) {
  return attempt<Value>(at, [&] { return body->reduce(combiner, x, scope); });
}

Value Builder::tolerate(Operand x, double relativeError, At at) {
  return attempt<Value>(at, [&] { return body->tolerate(x, relativeError); });
}

std::optional<Scope> Builder::scopeOf(Value value) const {
  if (!body)
    return std::nullopt;
  Result<mlir::Value> resolved = body->lookUp(value);
  return resolved.ok() ? body->scopeOf(*resolved) : std::nullopt;
}

std::optional<ValueType> Builder::typeOf(Value value) const {
  if (!body)
    return std::nullopt;
  Result<mlir::Value> resolved = body->lookUp(value);
  return resolved.ok() ? std::optional(valueTypeOf(resolved->getType()))
                       : std::nullopt;
}
