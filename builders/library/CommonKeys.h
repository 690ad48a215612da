// The keys that every kernel takes, whether from the library or from a file.

#ifndef LANEWISE_BUILDERS_LIBRARY_COMMONKEYS_H
#define LANEWISE_BUILDERS_LIBRARY_COMMONKEYS_H

#include "lanewise/builders/KeyReader.h"
#include "lanewise/ir/Signature.h"

namespace lanewise {

struct CommonKeys {
  std::string name;
  KernelOptions options;
  bool backward = false;
  GradientOptions gradients;
};

/// `name` and `options` are what holds where no key says otherwise.
CommonKeys readCommonKeys(KeyReader &keys, std::string_view name,
                          KernelOptions options = {});

ElementType readDataType(KeyReader &keys);

} // namespace lanewise

#endif // LANEWISE_BUILDERS_LIBRARY_COMMONKEYS_H
