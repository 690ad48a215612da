// Named formulas that a host evaluates in order before a launch.

#ifndef LANEWISE_RUNTIME_DEFINITIONS_H
#define LANEWISE_RUNTIME_DEFINITIONS_H

#include "ir/layout/IndexMap.h"

namespace lanewise::simt {

/// Each may use the earlier ones and the launch's parameters, after which their
/// variables are numbered.
struct Definition {
  std::string name;
  Formula value;
  /// If set, a GPU kernel takes it too, as a Derived argument of this type.
  std::optional<ElementType> argumentType;
};

/// Appends definitions to a list, and gives their variables.
class Definer {
public:
  Definer(const Layout &layout, std::vector<Definition> &list)
      : first(layout.parameters.size()), list(list) {}

  Formula operator()(const std::string &name, Formula value,
                     std::optional<ElementType> argumentType = {}) {
    list.push_back({name, std::move(value), argumentType});
    return Formula::variable(name, first + list.size() - 1);
  }

private:
  size_t first;
  std::vector<Definition> &list;
};

} // namespace lanewise::simt

#endif // LANEWISE_RUNTIME_DEFINITIONS_H
