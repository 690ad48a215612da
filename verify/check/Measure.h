// Runs the samples through a kernel, and judges every element that it stores.

#ifndef LANEWISE_VERIFY_CHECK_MEASURE_H
#define LANEWISE_VERIFY_CHECK_MEASURE_H

#include "lanewise/verify/check/Check.h"
#include "verify/check/Reference.h"
#include "verify/check/Samples.h"

namespace lanewise::check {

/// What to make of a NaN that the kernel's own steps explain, such as
/// exp(x) / exp(x) for a large x, where the reference has a number.
enum class NanPolicy { Report, Excuse };

Result<CheckReport> measure(const Reference &reference, Runner &runner,
                            const CheckOptions &options, NanPolicy nanPolicy,
                            Grouping grouping = {}, const Saved &saved = {});

} // namespace lanewise::check

#endif // LANEWISE_VERIFY_CHECK_MEASURE_H
