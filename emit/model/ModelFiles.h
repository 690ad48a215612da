// Everything that a model's kernels need at launch, as a folder of files.

#ifndef LANEWISE_EMIT_MODEL_MODELFILES_H
#define LANEWISE_EMIT_MODEL_MODELFILES_H

#include "lanewise/builders/model/Model.h"
#include "lanewise/ir/Target.h"

namespace lanewise {

/// Writes each kernel's manifest, header and code, each RoPE's tables,
/// and model.json; returns the names of the files. None is replaced until all
/// are ready, and only an earlier run's files are ever replaced.
///
/// A table has rows for `positions`, or if that is 0, for the model's context.
/// `model` is changed to match what was written, and warns of any difference
/// from its config.
Result<std::vector<std::string>> writeModelFiles(Model &model,
                                                 const Target &target,
                                                 const std::string &folder,
                                                 int64_t positions = 0);

} // namespace lanewise

#endif // LANEWISE_EMIT_MODEL_MODELFILES_H
