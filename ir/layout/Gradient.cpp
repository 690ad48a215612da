#include "ir/layout/Gradient.h"

#include "ir/layout/IndexMap.h"
#include "support/Text.h"

#include "llvm/ADT/STLExtras.h"

using namespace lanewise;
using namespace lanewise::lw;

/// A view with heads also answers to the names of its tensors.
static bool isListed(const View &view, const std::vector<std::string> &names) {
  return llvm::is_contained(names, view.name) ||
         llvm::any_of(view.heads, [&](const HeadGroup &group) {
           return !group.name.empty() && llvm::is_contained(names, group.name);
         });
}

static bool isFloatInput(const View &view) {
  return view.role == Role::Input && isFloat(view.type);
}

/// Whether each row has a place of its own, because the map's dimensions are
/// all of the row's digits, in any order.
static bool hasEveryRow(const IndexMap &map) {
  Formula next = 1;
  for (size_t found = 0; found < map.dimensions.size(); ++found) {
    auto dimension = llvm::find_if(map.dimensions, [&](const Dimension &each) {
      return each.source == Source::Row && each.digits.size() == 1 &&
             each.digits.front().divisor == next;
    });
    if (dimension == map.dimensions.end())
      break;
    if (!dimension->digits.front().modulus)
      return true;
    next = next * *dimension->digits.front().modulus;
  }
  return false;
}

bool lw::isBroadcast(const View &view, const Signature &forward) {
  Layout layout = layoutOf(forward);
  const IndexMap &map = layout.firstOf(view.name);
  bool isDense =
      map.isDense() ||
      (view.stridedRows && map.has(Source::Channel) && hasEveryRow(map));
  return !isDense || map.has(Source::Batch) != forward.isBatched() ||
         map.has(Source::Head) == layout.heads.empty();
}

static bool hasGradient(const View &view, const Signature &forward,
                        const GradientOptions &options) {
  if (!isFloatInput(view))
    return isFloat(view.type);
  return !isListed(view, options.omitted) &&
         (!isBroadcast(view, forward) || isListed(view, options.unreduced) ||
          isListed(view, options.summed));
}

/// `view` with an element for each batch, row, head and column.
static View spreadOut(const View &view, const Signature &forward) {
  View dense = {.name = view.name,
                .type = view.type,
                .access = view.access,
                .heads = view.heads,
                .batched = forward.isBatched()};
  if (view.heads.empty())
    for (const HeadSet &set : layoutOf(forward).heads)
      dense.heads.push_back(
          {view.name + "_" + set.leader, view.parts() * forward.options.width});
  // It takes the run-time shape of a view that has as many elements.
  for (const View &other : llvm::reverse(forward.views))
    if (dense.dynamicShape.empty() && other.parts() == view.parts() &&
        other.rowMap.empty() && packingOf(other.type) == 1 &&
        other.heads.size() == dense.heads.size() &&
        !isBroadcast(other, forward))
      dense.dynamicShape = other.dynamicShape;
  return dense;
}

/// Whether only the columns of a group share each element. The body can form
/// such a sum by itself.
static bool isSharedByGroups(const View &view, const Signature &forward) {
  return view.indexing == Indexing::Group && view.rowMap.empty() &&
         view.batched == forward.isBatched();
}

static View gradientView(View view, const Signature &forward,
                         const GradientOptions &options) {
  bool isSummed = isListed(view, options.summed);
  if (view.role == Role::Input && !isSummed && isBroadcast(view, forward))
    view = spreadOut(view, forward);
  view.summed = isSummed && !isSharedByGroups(view, forward);
  view.saved = view.typeFollowsTarget = false;
  view.name = gradientName(view.name);
  view.fallback.clear();
  view.contents.clear();
  // An output has no sizes for the dimensions that a shape merges.
  std::erase(view.dynamicShape, Extent(1, {"_"}));
  for (HeadGroup &group : view.heads)
    if (!group.name.empty())
      group.name = gradientName(group.name);
  if (view.role != Role::InPlace)
    view.role = view.role == Role::Input ? Role::Output : Role::Input;
  return view;
}

static Status checkNames(const Signature &forward,
                         const GradientOptions &options) {
  std::vector<std::string> choices;
  for (const View &view :
       llvm::make_filter_range(forward.views, isFloatInput)) {
    llvm::SmallVector<const char *> keys;
    for (auto [key, names] : {std::pair("gradients", &options.unreduced),
                              std::pair("summed", &options.summed),
                              std::pair("no_gradient", &options.omitted)})
      if (isListed(view, *names))
        keys.push_back(key);
    if (keys.size() > 1)
      return invalidArgument(formatText("{0} is in both {1} and {2}",
                                        quote(view.name), keys[0], keys[1]));
    choices.push_back(view.name);
    for (const HeadGroup &group : view.heads)
      if (!group.name.empty() && group.name != view.name)
        choices.push_back(group.name);
  }
  for (const std::string &name : llvm::concat<const std::string>(
           options.unreduced, options.summed, options.omitted))
    if (!llvm::is_contained(choices, name))
      return unknownChoice("float input", name, choices);
  return {};
}

Result<std::vector<View>> lw::backwardViews(const Signature &forward,
                                            const GradientOptions &options) {
  LW_TRY(checkNames(forward, options));
  std::vector<View> views;
  for (const View &view : forward.views) {
    if (!view.scatter.empty())
      return unsupported(
          formatText("{0} is scattered, so the kernel has no backward kernel",
                     quote(view.name)));
    if (view.role == Role::Input || view.saved) {
      views.push_back(view);
      views.back().role = Role::Input;
      views.back().saved = false;
    } else if (view.role == Role::InPlace && isFloat(view.type)) {
      views.push_back(gradientView(view, forward, options));
    }
  }
  for (Role role : {Role::Output, Role::Input})
    for (const View &view : forward.views)
      if (view.role == role && hasGradient(view, forward, options))
        views.push_back(gradientView(view, forward, options));
  return views;
}

std::vector<std::string> lw::findLostGradients(const Signature &forward,
                                               const GradientOptions &options) {
  std::vector<std::string> warnings;
  for (const View &view : llvm::make_filter_range(forward.views, isFloatInput))
    if (view.indexing != Indexing::Table && !isListed(view, options.omitted) &&
        !hasGradient(view, forward, options))
      warnings.push_back(formatText(
          "'{0}' is broadcast, and gets no gradient; summed={0} gives it, "
          "gradients={0} gives it unreduced, and no_gradient={0} says that "
          "none is needed",
          view.name));
  return warnings;
}
