#include "builders/library/TensorKeys.h"

#include "support/Text.h"

using namespace lanewise;

/// Each of the `alternatives` is a key that lists names, and what it chooses.
template <typename T>
void TensorKeys::readChoice(
    KeyReader &keys, ByName<T> &chosen,
    std::initializer_list<std::pair<const char *, T>> alternatives) {
  ByName<const char *> listedIn;
  for (auto [key, choice] : alternatives) {
    for (const std::string &name : keys.names(key)) {
      const char *first = listedIn.try_emplace(name, key).first->second;
      if (first != key)
        keys.reject(
            formatText("{0} is in both {1} and {2}", quote(name), first, key));
      chosen[name] = choice;
      unapplied.try_emplace(name, key);
    }
  }
}

void TensorKeys::readTypes(KeyReader &keys) {
  for (const std::string &item : keys.names("types")) {
    auto [name, spelling] = llvm::StringRef(item).split(':');
    std::optional<ElementType> type = parseElementType(spelling);
    if (!type)
      keys.reject(formatText("invalid item {0} in types; each is a name and a "
                             "type, such as mask:bool or labels:i64",
                             quote(item)));
    else if (types.try_emplace(name.str(), *type).first->second != *type)
      keys.reject(formatText("{0} has two types", quote(name)));
    unapplied.try_emplace(name.str(), "types");
  }
}

void TensorKeys::readHeads(KeyReader &keys) {
  for (const std::string &item : keys.names("heads")) {
    auto [name, partner] = llvm::StringRef(item).split(':');
    if (partner.empty())
      keys.reject(formatText("invalid item {0} in heads; each is the names of "
                             "two tensors, such as q:k",
                             quote(item)));
    else if (!partners.try_emplace(name.str(), partner.str()).second)
      keys.reject(formatText("{0} is in heads twice", quote(name)));
    unapplied.try_emplace(name.str(), "heads");
  }
  fixedWidth = keys.integer("width", 0, 0, 32768);
  isBatched = keys.flag("batched", false);
  if (partners.empty() ? isBatched : fixedWidth == 0)
    keys.reject("heads needs a width, and batched needs heads");
}

TensorKeys::TensorKeys(KeyReader &keys) {
  readChoice(keys, indexings,
             {{"per_column", Indexing::Column},
              {"per_row", Indexing::Row},
              {"single", Indexing::Single}});
  readChoice(keys, accesses,
             {{"halves", Access::Halves}, {"adjacent", Access::Adjacent}});
  for (const std::string &name : keys.names("summed_outputs")) {
    summed.insert(name);
    unapplied.try_emplace(name, "summed_outputs");
  }
  readTypes(keys);
  readHeads(keys);
}

void TensorKeys::apply(View &view) {
  unapplied.erase(view.name);
  view.summed = summed.contains(view.name);
  if (view.summed || isBroadcast(view.name) || isPair(view.name)) {
    view.indexing =
        isBroadcast(view.name) ? indexings.at(view.name) : Indexing::Element;
    view.groupSize = 0;
  }
  if (isPair(view.name))
    view.access = accesses.at(view.name);
  if (hasType(view.name))
    view.type = types.at(view.name);
  view.batched |= isBatched && !isBroadcast(view.name);
  if (auto partner = partners.find(view.name); partner != partners.end()) {
    int64_t channels = view.parts() * fixedWidth;
    view.heads = {{view.name, channels}, {partner->second, channels}};
  }
}

Status TensorKeys::checkAllApplied() const {
  if (unapplied.empty())
    return {};
  return invalidArgument(
      formatText("{0} is in {1}, but is no input or output of the body",
                 quote(unapplied.begin()->first), unapplied.begin()->second));
}
