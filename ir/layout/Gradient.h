// Which views of a kernel have gradients, and the views that hold those.

#ifndef LANEWISE_IR_LAYOUT_GRADIENT_H
#define LANEWISE_IR_LAYOUT_GRADIENT_H

#include "lanewise/ir/Signature.h"

namespace lanewise::lw {

inline std::string gradientName(std::string_view name) {
  return "d" + std::string(name);
}

/// Whether its gradient would be a sum over batches, rows, heads or columns.
bool isBroadcast(const View &view, const Signature &forward);

/// Forward inputs and saved outputs, then incoming gradients, then outgoing
/// ones. A view that is in place stays where it was.
Result<std::vector<View>> backwardViews(const Signature &forward,
                                        const GradientOptions &options);

/// One warning for each float input that gets no gradient, though `options`
/// does not omit it. A table counts as a constant.
std::vector<std::string> findLostGradients(const Signature &forward,
                                           const GradientOptions &options);

} // namespace lanewise::lw

#endif // LANEWISE_IR_LAYOUT_GRADIENT_H
