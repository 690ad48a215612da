// The keys that every kernel takes, whether from the library or from a file.

#ifndef LANEWISE_BUILDERS_LIBRARY_COMMONKEYS_H
#define LANEWISE_BUILDERS_LIBRARY_COMMONKEYS_H

#include "lanewise/builders/Kernel.h"
#include "lanewise/builders/KeyReader.h"

namespace lanewise {

struct CommonKeys {
  /// The kernel that the keys ask for, given the plain forward one.
  Result<Kernel> derive(const Kernel &forward) const;

  std::string name;
  KernelOptions options;
  bool savesReductions = false;
  bool backward = false;
  GradientOptions gradients;
};

/// `name` and `options` are what holds where no key says otherwise.
CommonKeys readCommonKeys(KeyReader &keys, std::string_view name,
                          KernelOptions options = {});

/// Reads gradients, no_gradient and summed.
GradientOptions readGradientKeys(KeyReader &keys);

ElementType readDataType(KeyReader &keys);

} // namespace lanewise

#endif // LANEWISE_BUILDERS_LIBRARY_COMMONKEYS_H
