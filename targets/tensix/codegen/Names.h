// What a header calls its registers and values.

#ifndef LANEWISE_TARGETS_TENSIX_CODEGEN_NAMES_H
#define LANEWISE_TARGETS_TENSIX_CODEGEN_NAMES_H

#include "targets/tensix/codegen/Stream.h"

namespace lanewise::tensix {

/// Values are v0, v1 and so on, with a letter for each interleaved vector.
std::string fillComment(llvm::StringRef pattern, const Graph &graph, NodeId id);
std::vector<Step> withComments(const Stream &stream, const Graph &graph);

/// Names `reg` for `owner`, or as a temporary if that is null.
void addRegister(std::vector<RegisterUse> &registers, int reg,
                 const Splat *owner);

} // namespace lanewise::tensix

#endif // LANEWISE_TARGETS_TENSIX_CODEGEN_NAMES_H
