// Keeps a host's floating-point settings out of Lanewise's results.

#ifndef LANEWISE_SUPPORT_FLOATENVIRONMENT_H
#define LANEWISE_SUPPORT_FLOATENVIRONMENT_H

#include <cfenv>

namespace lanewise {

/// While it lives, this thread rounds to nearest, keeps subnormals and traps on
/// nothing. A host may have set otherwise, as torch.set_flush_denormal does, so
/// each function or pass that a host calls and that computes starts with one.
class StandardFloats {
public:
  StandardFloats();
  ~StandardFloats();
  StandardFloats(const StandardFloats &) = delete;
  StandardFloats &operator=(const StandardFloats &) = delete;

private:
  std::fenv_t ofHost;
};

} // namespace lanewise

#endif // LANEWISE_SUPPORT_FLOATENVIRONMENT_H
