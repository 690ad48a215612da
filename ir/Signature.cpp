#include "lanewise/ir/Signature.h"

#include <algorithm>

using namespace lanewise;

std::string Extent::print() const {
  std::string text =
      factor == 1 && !names.empty() ? "" : std::to_string(factor);
  for (const std::string &name : names)
    text += (text.empty() ? "" : " * ") + name;
  return text;
}

template <typename Predicate>
static const View *findIn(const std::vector<View> &views, Predicate matches) {
  auto found = std::ranges::find_if(views, matches);
  return found == views.end() ? nullptr : &*found;
}

const View *Signature::findView(std::string_view viewName) const {
  return findIn(views, [&](const View &view) { return view.name == viewName; });
}

const View *Signature::findView(Indexing indexing) const {
  return findIn(views,
                [&](const View &view) { return view.indexing == indexing; });
}

const Scalar *Signature::findScalar(std::string_view scalarName) const {
  auto found = std::ranges::find(scalars, scalarName, &Scalar::name);
  return found == scalars.end() ? nullptr : &*found;
}

bool Signature::isBatched() const {
  return std::ranges::any_of(views, &View::batched);
}

bool Signature::draws() const {
  const Scalar *seed = findScalar(seedScalar);
  return seed && seed->type == ElementType::I64;
}

using Names = std::vector<std::string>;

const Names &lanewise::namesOf(Role) {
  static const Names names = {"input", "output", "in_place"};
  return names;
}

const Names &lanewise::namesOf(Access) {
  static const Names names = {"plain", "halves", "adjacent"};
  return names;
}

const Names &lanewise::namesOf(Indexing) {
  static const Names names = {"element",  "column", "row",  "single", "table",
                              "position", "group",  "slot", "count"};
  return names;
}

const Names &lanewise::namesOf(Combiner) {
  static const Names names = {"add", "max", "min"};
  return names;
}

const Names &lanewise::namesOf(Scope::Kind) {
  static const Names names = {"row", "head", "group", "heads"};
  return names;
}

const Names &lanewise::namesOf(DstChoice) {
  static const Names names = {"auto", "bf16", "fp32"};
  return names;
}

const Names &lanewise::namesOf(Accuracy) {
  static const Names names = {"accurate", "fast"};
  return names;
}

const Names &lanewise::namesOf(Rng) {
  static const Names names = {"threefry", "philox", "hardware"};
  return names;
}
