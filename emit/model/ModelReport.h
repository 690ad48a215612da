// What was concluded about a model, for people and for programs.

#ifndef LANEWISE_EMIT_MODEL_MODELREPORT_H
#define LANEWISE_EMIT_MODEL_MODELREPORT_H

#include "lanewise/builders/model/Model.h"

namespace lanewise {

/// Each value with its source, then the notes. The warnings are left to the
/// caller.
std::string describeModel(const Model &model);

/// Everything, with each RoPE's frequencies.
std::string printModelJson(const Model &model);

} // namespace lanewise

#endif // LANEWISE_EMIT_MODEL_MODELREPORT_H
