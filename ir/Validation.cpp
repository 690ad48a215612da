// The rules for signatures. The builder and the dialect's verifier share them.

#include "lanewise/ir/Signature.h"
#include "lanewise/support/Tensor.h"
#include "support/Text.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSet.h"

#include <cmath>

using namespace lanewise;
using llvm::StringRef;

static constexpr size_t maxNameLength = 64;
static constexpr size_t maxViews = 64;
static constexpr size_t maxScalars = 64;
static constexpr size_t maxRank = 16;
static constexpr int64_t maxAxes = 4;
static constexpr int64_t maxHeadDim = 1 << 16;
static constexpr int64_t maxExtent = int64_t{1} << 40;

static bool isKeyword(StringRef name) {
  constexpr StringRef keywords =
      "NULL alignas alignof and and_eq asm auto bitand bitor bool break case "
      "catch char char8_t char16_t char32_t class co_await co_return co_yield "
      "compl concept const const_cast consteval constexpr constinit continue "
      "decltype default delete do double dynamic_cast else enum explicit "
      "export extern false float for friend goto if inline int long mutable "
      "namespace new noexcept not not_eq nullptr operator or or_eq private "
      "protected public register reinterpret_cast requires restrict return "
      "short signed sizeof static static_assert static_cast struct switch "
      "template this thread_local throw true try typedef typeid typename "
      "typeof union unsigned using virtual void volatile wchar_t while xor "
      "xor_eq";
  return llvm::is_contained(llvm::split(keywords, ' '), name);
}

Status lanewise::validateName(std::string_view what, std::string_view name) {
  StringRef text = name;
  auto isWordCharacter = [](char c) { return llvm::isAlnum(c) || c == '_'; };
  if (text.empty() || text.size() > maxNameLength || !llvm::isAlpha(text[0]) ||
      !llvm::all_of(text, isWordCharacter) || text.contains("__"))
    return invalidArgument(formatText(
        "invalid {0} name {1}: a name is up to {2} letters, digits and single "
        "underscores, and starts with a letter",
        what, quote(text), maxNameLength));
  if (isKeyword(text))
    return invalidArgument(
        formatText("invalid {0} name {1}: it is a keyword of C or C++", what,
                   quote(text)));
  return {};
}

static Status require(bool holds, StringRef rule) {
  return holds ? Status() : invalidArgument(rule.str());
}

static bool inRange(int64_t value, int64_t min, int64_t max) {
  return value >= min && value <= max;
}

static Status validateType(const View &view) {
  using enum ElementType;
  std::vector<ElementType> allowed = {BF16, F16, F32};
  if (view.holdsIndices())
    allowed = {I32, I64};
  else if (view.indexing != Indexing::Table)
    allowed.insert(allowed.end(),
                   {I32, Bool, F8E4M3FN, F8E4M3FNUZ, F8E5M2, I8, U8, I64});
  if (view.role == Role::Output)
    allowed.push_back(F4E2M1);
  if (llvm::is_contained(allowed, view.type))
    return {};
  auto names = llvm::map_range(
      allowed, [](ElementType type) { return StringRef(nameOf(type)); });
  return {StatusCode::TypeMismatch,
          formatText("type {0} is not possible here; valid choices: {1}",
                     nameOf(view.type), llvm::join(names, ", "))};
}

static Status validateLayout(const View &view) {
  using enum Indexing;
  bool hasColumns = llvm::is_contained({Element, Column, Table}, view.indexing);
  LW_TRY(require(!view.isWritten() || view.indexing == Element || view.summed ||
                     (view.role == Role::Output &&
                      llvm::is_contained({Row, Group}, view.indexing)),
                 "only a view indexed by element, or an output that is summed "
                 "or by row or group, can be written"));
  LW_TRY(require(
      view.groupSize == 0 ||
          (view.indexing == Group && inRange(view.groupSize, 2, maxGroupSize)),
      formatText("only a view indexed by group has a group size, from 2 to {0}",
                 maxGroupSize)));
  LW_TRY(require(packingOf(view.type) == 1 ||
                     (view.indexing == Element &&
                      view.access == Access::Plain && view.heads.empty()),
                 "a type narrower than a byte needs a plain view by element, "
                 "without heads"));
  LW_TRY(require(!view.batched ||
                     (!llvm::is_contained({Table, Count}, view.indexing) &&
                      view.scatter.empty()),
                 "a table, a count and a scattered view cannot be batched"));
  LW_TRY(require(hasColumns || view.access == Access::Plain,
                 "a view without columns cannot have two parts"));
  LW_TRY(require(view.indexing == Table || view.axes.empty(),
                 "only a table can have axes"));
  LW_TRY(require(!view.typeFollowsTarget ||
                     (view.role == Role::Input && isFloat(view.type)),
                 "only a float input can follow the target's type"));
  for (int64_t axis : view.axes)
    LW_TRY(require(inRange(axis, 0, maxAxes - 1),
                   formatText("an axis is from 0 to {0}", maxAxes - 1)));
  return require(!view.strided ||
                     (packingOf(view.type) == 1 &&
                      !llvm::is_contained({Row, Single, Group}, view.indexing)),
                 "only a view whose elements would be neighbours, and fill "
                 "whole bytes, can be strided");
}

static bool isSizeName(StringRef name) {
  unsigned number = 0;
  return name == "width" ||
         (name.consume_front("n") && !name.getAsInteger(10, number) &&
          number < maxRank && name == std::to_string(number));
}

/// `extents` are multiplied to give a number of rows or elements.
static Status validateProduct(llvm::ArrayRef<Extent> extents) {
  LW_TRY(require(extents.size() <= maxRank,
                 formatText("a view has at most {0} dimensions", maxRank)));
  double product = 1;
  for (const Extent &extent : extents) {
    LW_TRY(require(extent.factor >= 0, "a shape cannot be negative"));
    LW_TRY(require(
        extent.names.size() <= maxRank &&
            llvm::all_of(extent.names, isSizeName),
        formatText("a run-time size is width, or n0 to n{0}", maxRank - 1)));
    product *= std::max<int64_t>(extent.factor, 1);
  }
  return require(product <= maxExtent,
                 "a fixed shape has at most 2^40 elements");
}

static Status validateShape(const View &view) {
  LW_TRY(require(view.shape.empty() || view.dynamicShape.empty(),
                 "a view has one shape"));
  LW_TRY(validateProduct(llvm::to_vector_of<Extent>(view.shape)));
  std::vector<Extent> sizes = view.dynamicShape;
  if (view.role == Role::Input && !sizes.empty())
    std::replace(sizes.begin() + 1, sizes.end(), Extent(1, {"_"}), Extent());
  return validateProduct(sizes);
}

static Status validateRowMap(const View &view) {
  using enum Indexing;
  bool hasRows =
      view.scatter.empty() &&
      llvm::is_contained({Element, Row, Group, Position, Slot}, view.indexing);
  LW_TRY(require(
      view.stridedRows
          ? hasRows && !view.rowMap.empty()
          : view.rowMap.empty() ||
                ((!view.isWritten() || view.summed) && view.heads.empty() &&
                 llvm::is_contained({Element, Row}, view.indexing)),
      "only an input indexed by element or row can have a row map, but "
      "strided_rows takes one on any view with rows"));
  std::vector<Extent> extents;
  for (const RowTerm &term : view.rowMap) {
    LW_TRY(require(
        inRange(term.divisor.factor, 1, maxExtent) &&
            (term.extent.factor >= 1 || (term.extent == 0 && extents.empty())),
        "a row map's numbers are from 1 to 2^40, and only its first "
        "digit may lack a mod"));
    LW_TRY(validateProduct(term.divisor));
    extents.push_back(term.extent);
  }
  return validateProduct(extents);
}

static Status validateHeads(const View &view) {
  LW_TRY(require(!view.perHead ||
                     (!view.heads.empty() && view.indexing == Indexing::Column),
                 "only a view by column that has heads can be per_head"));
  if (view.heads.empty())
    return {};
  bool isByRow = view.indexing == Indexing::Row && !view.scatter.empty();
  LW_TRY(require(
      (isByRow || llvm::is_contained({Indexing::Element, Indexing::Column},
                                     view.indexing)) &&
          view.heads.size() <= 2 &&
          (view.heads.front() != HeadGroup() ||
           view.heads.back() != HeadGroup()),
      "a view with heads is indexed by element or column, or is scattered by "
      "row, and has "
      "one or two groups"));
  for (const HeadGroup &group : view.heads) {
    if (group == HeadGroup())
      continue;
    LW_TRY(validateName("tensor", group.name));
    LW_TRY(require(!isByRow || group == HeadGroup{group.name, 1},
                   "a head of a view by row is 1 channel at 0"));
    LW_TRY(require(inRange(group.headDim, 1, maxHeadDim) &&
                       inRange(group.offset, 0, group.headDim),
                   formatText("a head has from 1 to {0} channels, and its "
                              "offset lies within it",
                              maxHeadDim)));
    LW_TRY(require(
        (!group.whole && view.chunk == 0) ||
            (group.headDim % view.parts() == 0 &&
             (view.access != Access::Adjacent || group.offset % 2 == 0)),
        formatText("a whole head is taken in pairs, but {0} has {1} "
                   "channels and an offset of {2}",
                   quote(group.name), group.headDim, group.offset)));
    LW_TRY(require(
        view.chunk <= 0 || view.chunksSlots || group.headDim % view.chunk == 0,
        formatText("a head of {0} channels is not made of chunks of {1}",
                   group.headDim, view.chunk)));
  }
  return {};
}

static Status validateScatter(const View &view) {
  bool isByElement = view.indexing == Indexing::Element;
  LW_TRY(require(view.scatter.empty() ||
                     (view.role == Role::Output && view.shape.empty() &&
                      (isByElement || (view.indexing == Indexing::Row &&
                                       !view.heads.empty()))),
                 "only an output indexed by element, or by row with heads, can "
                 "be scattered"));
  return require((view.chunk == 0 && !view.chunksSlots) ||
                     (!view.scatter.empty() && !view.heads.empty() &&
                      isByElement && view.chunk > 0 &&
                      llvm::isPowerOf2_64(view.chunk)),
                 "only a scattered view with heads has chunks, whose size is a "
                 "power of two");
}

static bool divides(Extent part, Extent whole) {
  llvm::sort(part.names);
  llvm::sort(whole.names);
  return whole.factor % part.factor == 0 &&
         std::ranges::includes(whole.names, part.names);
}

/// Whether the digit `low` wraps around before `high` begins.
static bool liesBelow(const RowTerm &low, const RowTerm &high) {
  Extent span = low.divisor;
  llvm::append_range(span.names, low.extent.names);
  return low.extent != 0 &&
         !llvm::MulOverflow(low.divisor.factor, low.extent.factor,
                            span.factor) &&
         divides(span, high.divisor);
}

static Status validateSum(const View &view) {
  using enum Indexing;
  if (!view.summed)
    return {};
  LW_TRY(require(
      view.role == Role::Output && isFloat(view.type) &&
          packingOf(view.type) == 1 && view.scatter.empty() &&
          llvm::is_contained({Element, Column, Row, Single}, view.indexing),
      "only a float output indexed by element, column, row or single can be "
      "summed"));
  for (auto [index, digit] : llvm::enumerate(view.rowMap))
    for (const RowTerm &other : llvm::drop_begin(view.rowMap, index + 1))
      LW_TRY(require(liesBelow(digit, other) || liesBelow(other, digit),
                     "the digits of a summed view's row map must nest: each "
                     "divisor times its mod divides the next larger divisor"));
  return {};
}

static Status validateSaving(const View &view) {
  return require(!view.saved || (view.role == Role::Output && !view.summed &&
                                 view.scatter.empty() && view.heads.empty() &&
                                 isFloat(view.type) && !isQuantized(view.type)),
                 "only an output of bf16, f16 or f32 that has no heads, and "
                 "is neither summed nor scattered, can be saved");
}

static Status validateFallback(const View &view) {
  auto isExact = [&](double value) {
    return roundTo(ElementType::BF16, value) == value &&
           roundTo(view.type, value) == value;
  };
  return require(view.fallback.empty() ||
                     (view.role == Role::Input && isFloat(view.type) &&
                      view.fallback.size() == view.parts() &&
                      llvm::all_of(view.fallback, isExact)),
                 "a fallback is for a float input, and has a number for each "
                 "part that is exact in its type and in bf16");
}

static Status validateContents(const View &view) {
  return require(
      view.contents.empty() ||
          (view.role == Role::Input && !view.shape.empty() &&
           !view.typeFollowsTarget && view.heads.empty() &&
           std::ssize(view.contents) ==
               elementCount(view.shape) * int64_t{byteSize(view.type)}),
      "only an input of fixed shape and type holds contents, which must fill "
      "that shape");
}

Status lanewise::validate(const View &view) {
  LW_TRY(validateName("view", view.name));
  for (auto check :
       {validateType, validateLayout, validateShape, validateRowMap,
        validateHeads, validateScatter, validateSum, validateSaving,
        validateFallback, validateContents})
    LW_TRY(check(view).in("view " + quote(view.name)));
  return {};
}

Status lanewise::validate(const Scalar &scalar) {
  LW_TRY(validateName("scalar", scalar.name));
  double value = scalar.defaultValue.value_or(scalar.min);
  LW_TRY(require(scalar.min <= value && value <= scalar.max,
                 "its bounds must be in order, and hold its default")
             .in("scalar " + quote(scalar.name)));
  bool fits = scalar.type == ElementType::F32
                  ? std::isfinite(static_cast<float>(value))
                  : value == std::trunc(value) && std::abs(value) < 0x1p31;
  return require(!scalar.defaultValue || fits, "its default must fit its type")
      .in("scalar " + quote(scalar.name));
}

Status lanewise::validate(const KernelOptions &options) {
  LW_TRY(require(options.replaySlots == 16 || options.replaySlots == 32,
                 formatText("invalid replay_slots {0}; valid choices: 16, 32",
                            options.replaySlots)));
  return require(inRange(options.width, 0, INT32_MAX),
                 formatText("invalid width {0}; it is from 0 (set at run "
                            "time) to 2^31 - 1",
                            options.width));
}

Status lanewise::validateCounts(size_t views, size_t scalars) {
  return require(views <= maxViews && scalars <= maxScalars,
                 formatText("a kernel has at most {0} views and {1} scalars",
                            maxViews, maxScalars));
}

static Status validateUniqueNames(const Signature &signature) {
  llvm::StringSet<> taken;
  auto claim = [&](StringRef name) {
    return taken.insert(name).second
               ? Status()
               : Status(StatusCode::DuplicateName,
                        "the name " + quote(name) + " is used twice");
  };
  for (const View &view : signature.views) {
    LW_TRY(claim(view.name));
    for (auto [index, group] : llvm::enumerate(view.heads))
      if (!group.name.empty() &&
          (group.name != view.name ||
           (index > 0 && view.heads[0].name == view.name)))
        LW_TRY(claim(group.name));
  }
  for (const Scalar &scalar : signature.scalars)
    LW_TRY(claim(scalar.name));
  return {};
}

static Status validateFit(const View &view, const Signature &signature) {
  int64_t width = signature.options.width;
  LW_TRY(require(view.axes.empty() || std::ssize(view.axes) == width,
                 "a table with axes needs one for each column"));
  const View *slots = signature.findView(view.scatter);
  LW_TRY(require(view.scatter.empty() ||
                     (slots && slots->indexing == Indexing::Slot),
                 "it must be scattered by a view that is indexed by slot"));
  LW_TRY(require(!view.isWritten() || view.summed ||
                     (slots ? slots : &view)->batched == signature.isBatched(),
                 "in a kernel with batches, a written view is batched, or else "
                 "its slots are"));
  if (view.heads.empty())
    return {};
  LW_TRY(require(width > 0, "a view with heads needs a fixed width"));
  for (const View &other : signature.views)
    LW_TRY(require(other.heads.empty()
                       ? (!other.isWritten() || other.summed) &&
                             other.indexing != Indexing::Group
                       : other.heads.size() == view.heads.size(),
                   formatText("{0} must have the same groups of heads, or be "
                              "an input that is not indexed by group",
                              quote(other.name))));
  for (const HeadGroup &group : view.heads)
    LW_TRY(
        require(group.name.empty() || view.indexing == Indexing::Row ||
                    group.offset + view.parts() * width <= group.headDim,
                formatText("{0} channels from {1} do not fit a head of {2}",
                           view.parts() * width, group.offset, group.headDim)));
  return {};
}

static Status validateIndices(const Signature &signature) {
  auto count = [&](Indexing indexing) {
    return std::ranges::count(signature.views, indexing, &View::indexing);
  };
  LW_TRY(require(
      count(Indexing::Position) == (count(Indexing::Table) > 0),
      "a kernel with a table has one position view, and others have none"));
  bool scatters = llvm::any_of(
      signature.views, [](const View &view) { return !view.scatter.empty(); });
  LW_TRY(require(
      count(Indexing::Slot) == scatters,
      "a kernel that scatters has one slot view, and others have none"));
  return require(
      count(Indexing::Count) <= signature.isBatched(),
      "only a kernel with batches may have a count view, and only one");
}

/// Each group's number of heads is that of a tensor which has rows.
static Status validateGroups(const Signature &signature) {
  std::vector<bool> isCounted;
  for (const View &view : signature.views) {
    isCounted.resize(std::max(isCounted.size(), view.heads.size()));
    for (auto [index, group] : llvm::enumerate(view.heads))
      if (!group.name.empty() && view.indexing == Indexing::Element)
        isCounted[index] = true;
  }
  return require(
      !llvm::is_contained(isCounted, false),
      "each group of heads needs a tensor that is indexed by element");
}

static Status validateDeviceScalars(const Signature &signature) {
  std::vector<std::string> names;
  names.reserve(signature.scalars.size());
  for (const Scalar &scalar : signature.scalars)
    names.push_back(scalar.name);
  for (const std::string &name : signature.options.deviceScalars)
    if (!signature.findScalar(name))
      return unknownChoice("scalar", name, names).in("device_scalars");
  return {};
}

Status lanewise::validate(const Signature &signature) {
  LW_TRY(validateName("kernel", signature.name));
  LW_TRY(validate(signature.options));
  LW_TRY(validateCounts(signature.views.size(), signature.scalars.size()));
  for (const View &view : signature.views) {
    LW_TRY(validate(view));
    LW_TRY(validateFit(view, signature).in("view " + quote(view.name)));
  }
  for (const Scalar &scalar : signature.scalars)
    LW_TRY(validate(scalar));
  LW_TRY(validateUniqueNames(signature));
  LW_TRY(require(llvm::any_of(signature.views, std::mem_fn(&View::isWritten)),
                 "a kernel needs an output"));
  LW_TRY(validateGroups(signature));
  LW_TRY(validateIndices(signature));
  return validateDeviceScalars(signature);
}
