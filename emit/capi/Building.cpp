// The C API of the builder.

#include "builders/library/CommonKeys.h"
#include "emit/capi/Handles.h"
#include "ir/ViewSyntax.h"
#include "lanewise/builders/Builder.h"
#include "support/Text.h"

using namespace lanewise;
using namespace lanewise::capi;

struct LwBuilder {
  SourceLocation place() const { return {file.c_str(), line}; }

  Builder value;
  CommonKeys keys;
  std::string file;
  uint32_t line = 0;
};

static_assert(LW_SELECT == static_cast<int>(Operator::Select));
static_assert(LW_REDUCE_MIN == static_cast<int>(Combiner::Min));
static_assert(LW_OVER_HEADS == static_cast<int>(Scope::Kind::Heads));
static_assert(LW_HARDWARE == static_cast<int>(Rng::Hardware));

static Value unwrap(LwValue value) { return {value.builder, value.index}; }
static ViewRef unwrap(LwView view) { return {view.builder, view.index}; }

/// Runs `step` with the builder and the caller's place. It gives a handle, or
/// an error for the builder to keep.
template <typename CHandle = LwValue, typename Step>
static CHandle build(LwBuilder *builder, Step step) noexcept {
  if (!builder)
    return {};
  using Made =
      std::conditional_t<std::is_same_v<CHandle, LwView>, ViewRef, Value>;
  CHandle handle = {};
  Status status = withoutExceptions([&]() -> Status {
    LW_ASSIGN(Made made, Result<Made>(step(builder->value, builder->place())));
    handle = {made.builder, made.index};
    return {};
  });
  if (!status.ok())
    (void)withoutExceptions([&] {
      builder->value.fail(status.code(), status.message(), builder->place());
      return Status();
    });
  return handle;
}

template <typename Enum>
static Result<Enum> readEnum(const char *what, int32_t number) {
  const std::vector<std::string> &names = namesOf(Enum());
  if (number < 0 || number >= std::ssize(names))
    return unknownChoice(what, std::to_string(number), names);
  return static_cast<Enum>(number);
}

static Result<CommonKeys> readOptions(const char *name, const LwKey *keys) {
  LW_TRY(require(name, "name"));
  LW_ASSIGN(KeyMap map, readKeys(keys));
  KeyReader reader(map);
  CommonKeys common = readCommonKeys(reader, name);
  common.options.width = reader.integer("width", 0, 0, INT32_MAX);
  LW_TRY(reader.finish());
  return common;
}

LwBuilder *lwBuilderCreate(const char *name, const LwKey *keys) {
  Result<LwBuilder *> created = withoutExceptions([&]() -> Result<LwBuilder *> {
    SourceLocation nowhere("", 0);
    Result<CommonKeys> common = readOptions(name, keys);
    if (common.ok())
      return new LwBuilder{Builder(common->name, common->options, nowhere),
                           *common};
    auto *failed = new LwBuilder{Builder("failed")};
    failed->value.fail(common.status().code(), common.status().message(),
                       nowhere);
    return failed;
  });
  return created.ok() ? *created : nullptr;
}

LwKernel *lwBuilderFinish(LwBuilder *builder, LwStatus *status) {
  return create<LwKernel>(status, [&]() -> Result<Kernel> {
    LW_TRY(require(builder, "builder"));
    LW_ASSIGN(Kernel kernel, builder->value.finish(builder->place()));
    return builder->keys.derive(kernel);
  });
}

void lwBuilderDestroy(LwBuilder *builder) { delete builder; }

LwCode lwBuilderCode(const LwBuilder *builder) {
  return builder ? static_cast<LwCode>(builder->value.status().code())
                 : LW_NULL_VALUE;
}

LwBuilder *lwBuilderAt(LwBuilder *builder, const char *file, uint32_t line) {
  build(builder, [&](Builder &, SourceLocation) {
    builder->file = file ? file : "";
    builder->line = line;
    return Value();
  });
  return builder;
}

static LwView declarePlain(LwBuilder *builder, const char *name,
                           const char *type, Role role) {
  return build<LwView>(builder,
                       [&](Builder &b, SourceLocation at) -> Result<ViewRef> {
                         LW_TRY(require(name, "name"));
                         View view = {name};
                         view.role = role;
                         LW_ASSIGN(view.type, readType(type));
                         return b.declare(view, at);
                       });
}

LwView lwDeclareText(LwBuilder *builder, const char *view) {
  return build<LwView>(builder,
                       [&](Builder &b, SourceLocation at) -> Result<ViewRef> {
                         LW_TRY(require(view, "view"));
                         LW_ASSIGN(View parsed, lw::parseView(view));
                         return b.declare(parsed, at);
                       });
}

LwView lwInput(LwBuilder *builder, const char *name, const char *type) {
  return declarePlain(builder, name, type, Role::Input);
}

LwView lwOutput(LwBuilder *builder, const char *name, const char *type) {
  return declarePlain(builder, name, type, Role::Output);
}

LwValue lwLoad(LwBuilder *builder, LwView view, uint32_t part) {
  return build(builder, [&](Builder &b, SourceLocation at) {
    ViewRef ref = unwrap(view);
    return b.load(ref, part, at);
  });
}

static void store(LwBuilder *builder, LwView view, uint32_t part, LwValue value,
                  StoreRounding rounding) {
  build(builder, [&](Builder &b, SourceLocation at) {
    b.store(unwrap(view), unwrap(value), part, rounding, at);
    return Value();
  });
}

void lwStore(LwBuilder *builder, LwView view, uint32_t part, LwValue value) {
  store(builder, view, part, value, StoreRounding::Nearest);
}

void lwStoreTruncated(LwBuilder *builder, LwView view, uint32_t part,
                      LwValue value) {
  store(builder, view, part, value, StoreRounding::Truncate);
}

LwValue lwConstant(LwBuilder *builder, double value) {
  return build(builder, [&](Builder &b, SourceLocation at) {
    return b.constant(value, at);
  });
}

LwValue lwInteger(LwBuilder *builder, int32_t value) {
  return build(builder, [&](Builder &b, SourceLocation at) {
    return b.integer(value, at);
  });
}

LwValue lwBoolean(LwBuilder *builder, int value) {
  return build(builder, [&](Builder &b, SourceLocation at) {
    return b.boolean(value != 0, at);
  });
}

LwValue lwScalar(LwBuilder *builder, const char *name, const char *type) {
  return lwBoundedScalar(builder, name, type, -HUGE_VAL, HUGE_VAL, nullptr);
}

LwValue lwBoundedScalar(LwBuilder *builder, const char *name, const char *type,
                        double min, double max, const double *defaultValue) {
  return build(builder, [&](Builder &b, SourceLocation at) -> Result<Value> {
    LW_TRY(require(name, "name"));
    LW_ASSIGN(ElementType parsed, readType(type));
    return b.scalar({name, parsed,
                     defaultValue ? std::optional(*defaultValue) : std::nullopt,
                     min, max},
                    at);
  });
}

LwValue lwRandom(LwBuilder *builder, LwRng rng, uint32_t stream) {
  return build(builder, [&](Builder &b, SourceLocation at) {
    return b.random(static_cast<Rng>(rng), stream, at);
  });
}

LwValue lwDropout(LwBuilder *builder, LwValue x, LwValue p, LwRng rng,
                  uint32_t stream, LwValue *kept) {
  Builder::Dropped dropped;
  LwValue result = build(builder, [&](Builder &b, SourceLocation at) {
    dropped =
        b.dropout(unwrap(x), unwrap(p), static_cast<Rng>(rng), stream, at);
    return dropped.value;
  });
  if (kept)
    *kept = {dropped.kept.builder, dropped.kept.index};
  return result;
}

static Result<Scope> readScope(LwScope scope, int64_t columns) {
  LW_ASSIGN(Scope::Kind kind, readEnum<Scope::Kind>("scope", scope));
  return Scope{kind, columns};
}

LwValue lwReduce(LwBuilder *builder, LwCombiner combiner, LwValue x,
                 LwScope scope, int64_t columns) {
  return build(builder, [&](Builder &b, SourceLocation at) -> Result<Value> {
    LW_ASSIGN(Combiner how, readEnum<Combiner>("combiner", combiner));
    LW_ASSIGN(Scope over, readScope(scope, columns));
    return b.reduce(how, unwrap(x), over, at);
  });
}

static LwValue applyOver(LwBuilder *builder,
                         Value (Builder::*method)(Operand, Scope, Builder::At),
                         LwValue x, LwScope scope, int64_t columns) {
  return build(builder, [&](Builder &b, SourceLocation at) -> Result<Value> {
    LW_ASSIGN(Scope over, readScope(scope, columns));
    return (b.*method)(unwrap(x), over, at);
  });
}

LwValue lwVariance(LwBuilder *builder, LwValue x, LwScope scope,
                   int64_t columns) {
  return applyOver(builder, &Builder::variance, x, scope, columns);
}

LwValue lwSoftmax(LwBuilder *builder, LwValue x, LwScope scope,
                  int64_t columns) {
  return applyOver(builder, &Builder::softmax, x, scope, columns);
}

LwValue lwLogSoftmax(LwBuilder *builder, LwValue x, LwScope scope,
                     int64_t columns) {
  return applyOver(builder, &Builder::logSoftmax, x, scope, columns);
}

LwValue lwLogSumExp(LwBuilder *builder, LwValue x, LwScope scope,
                    int64_t columns) {
  return applyOver(builder, &Builder::logSumExp, x, scope, columns);
}

LwValue lwColumn(LwBuilder *builder) {
  return build(builder,
               [&](Builder &b, SourceLocation at) { return b.column(at); });
}

LwValue lwDetach(LwBuilder *builder, LwValue x) {
  return build(builder, [&](Builder &b, SourceLocation at) {
    return b.detach(unwrap(x), at);
  });
}

LwValue lwFmod(LwBuilder *builder, LwValue x, LwValue y) {
  return build(builder, [&](Builder &b, SourceLocation at) {
    return b.fmod(unwrap(x), unwrap(y), at);
  });
}

LwValue lwRemainder(LwBuilder *builder, LwValue x, LwValue y) {
  return build(builder, [&](Builder &b, SourceLocation at) {
    return b.remainder(unwrap(x), unwrap(y), at);
  });
}

LwValue lwCovers(LwBuilder *builder, LwView view) {
  return build(builder, [&](Builder &b, SourceLocation at) {
    return b.covers(unwrap(view), at);
  });
}

LwValue lwTolerate(LwBuilder *builder, LwValue x, double relativeError) {
  return build(builder, [&](Builder &b, SourceLocation at) {
    return b.tolerate(unwrap(x), relativeError, at);
  });
}

LwValue lwSigmoidViaExp2(LwBuilder *builder, LwValue x) {
  return build(builder, [&](Builder &b, SourceLocation at) {
    return b.sigmoidViaExp2(unwrap(x), at);
  });
}

LwValue lwTanhViaExp2(LwBuilder *builder, LwValue x) {
  return build(builder, [&](Builder &b, SourceLocation at) {
    return b.tanhViaExp2(unwrap(x), at);
  });
}

template <typename... Values>
static LwValue applyTo(LwBuilder *builder, LwOperator op, Values... operands) {
  return build(builder, [&](Builder &b, SourceLocation at) {
    return b.apply(static_cast<Operator>(op), {unwrap(operands)...}, at);
  });
}

LwValue lwUnary(LwBuilder *builder, LwOperator op, LwValue x) {
  return applyTo(builder, op, x);
}

LwValue lwBinary(LwBuilder *builder, LwOperator op, LwValue a, LwValue b) {
  return applyTo(builder, op, a, b);
}

LwValue lwTernary(LwBuilder *builder, LwOperator op, LwValue a, LwValue b,
                  LwValue c) {
  return applyTo(builder, op, a, b, c);
}
