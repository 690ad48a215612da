// The safetensors file format: an 8-byte length, a JSON header, then data.

#ifndef LANEWISE_SUPPORT_SAFETENSORS_H
#define LANEWISE_SUPPORT_SAFETENSORS_H

#include "lanewise/support/Tensor.h"

#include <functional>

namespace lanewise {

inline constexpr size_t maxSafetensorsHeaderBytes = size_t{8} << 20;
inline constexpr size_t maxSafetensorsRank = 64;

/// Free text that a file carries beside its tensors.
using TensorMetadata = std::map<std::string, std::string, std::less<>>;

/// The tensors must cover the data exactly, with no gap and no overlap.
Result<TensorMap> parseSafetensors(std::string_view bytes);

/// Whether the caller has a use for the tensor of this name.
using TensorFilter = std::function<bool(std::string_view)>;

/// A tensor of a type that Lanewise lacks is an error if it `isNeeded`, and is
/// otherwise left out. Errors are led by the path.
Result<TensorMap> readSafetensors(
    const std::string &path,
    const TensorFilter &isNeeded = [](std::string_view) { return true; });

/// The same tensors always give the same bytes. The format has no c128.
Result<std::string> printSafetensors(const TensorMap &tensors,
                                     const TensorMetadata &metadata = {});
/// On any failure, an existing file keeps its old contents.
Status writeSafetensors(const std::string &path, const TensorMap &tensors,
                        const TensorMetadata &metadata = {});

} // namespace lanewise

#endif // LANEWISE_SUPPORT_SAFETENSORS_H
