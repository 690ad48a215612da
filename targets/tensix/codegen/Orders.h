// The orders in which a graph's computations may become tasks. An order decides
// which values are copied or spilled, and which loads of splats are shared.

#ifndef LANEWISE_TARGETS_TENSIX_CODEGEN_ORDERS_H
#define LANEWISE_TARGETS_TENSIX_CODEGEN_ORDERS_H

#include "targets/tensix/codegen/Splats.h"

namespace lanewise::tensix {

using Order = std::vector<NodeId>;

/// A few different ones. The steps of an unrolled graph advance together, and
/// so share each splat that is loaded, wherever the registers that `homes`
/// leave allow that.
std::vector<Order> proposeOrders(const Graph &graph, int copies,
                                 const Homes &homes);

} // namespace lanewise::tensix

#endif // LANEWISE_TARGETS_TENSIX_CODEGEN_ORDERS_H
