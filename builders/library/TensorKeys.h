// The keys of `expr` that give single tensors a type or a layout of their own.

#ifndef LANEWISE_BUILDERS_LIBRARY_TENSORKEYS_H
#define LANEWISE_BUILDERS_LIBRARY_TENSORKEYS_H

#include "lanewise/builders/KeyReader.h"
#include "lanewise/ir/Signature.h"

#include <set>

namespace lanewise {

class TensorKeys {
public:
  /// Reads per_column, per_row, single, halves, adjacent, summed_outputs,
  /// types, heads, width and batched.
  explicit TensorKeys(KeyReader &keys);

  bool hasType(std::string_view name) const { return types.contains(name); }
  bool isBroadcast(std::string_view name) const {
    return indexings.contains(name);
  }
  bool isPair(std::string_view name) const { return accesses.contains(name); }
  /// The columns of a row or a head, or 0 if each launch gives them.
  int64_t width() const { return fixedWidth; }

  /// Changes `view` as the keys say.
  void apply(View &view);
  /// Refuses a name in the keys that no view has had.
  Status checkAllApplied() const;

private:
  template <typename T>
  using ByName = std::map<std::string, T, std::less<>>;

  template <typename T>
  void
  readChoice(KeyReader &keys, ByName<T> &chosen,
             std::initializer_list<std::pair<const char *, T>> alternatives);
  void readTypes(KeyReader &keys);
  void readHeads(KeyReader &keys);

  ByName<Indexing> indexings;
  ByName<Access> accesses;
  ByName<ElementType> types;
  std::set<std::string> summed;
  /// For a tensor with heads, the one that has the further heads.
  ByName<std::string> partners;
  int64_t fixedWidth = 0;
  bool isBatched = false;
  /// The first key that has each name which is not yet a view's.
  ByName<const char *> unapplied;
};

} // namespace lanewise

#endif // LANEWISE_BUILDERS_LIBRARY_TENSORKEYS_H
