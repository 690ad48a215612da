// A kernel's SFPU instructions as selected, before scheduling and allocation.

#ifndef LANEWISE_TESTS_DIFFERENTIAL_UNSCHEDULED_H
#define LANEWISE_TESTS_DIFFERENTIAL_UNSCHEDULED_H

#include "lanewise/builders/Kernel.h"
#include "lanewise/runtime/Launch.h"

#include <memory>

namespace lanewise::tensix {

/// Runs them one vector at a time, with a register for every value.
Result<std::unique_ptr<Executable>> loadUnscheduled(const Kernel &kernel,
                                                    std::string_view target);

} // namespace lanewise::tensix

#endif // LANEWISE_TESTS_DIFFERENTIAL_UNSCHEDULED_H
