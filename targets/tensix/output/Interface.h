// What a caller of the header has to know: its names, arguments, Dst layout,
// state and cost. The header's opening comment and the manifest both say it.

#ifndef LANEWISE_TARGETS_TENSIX_OUTPUT_INTERFACE_H
#define LANEWISE_TARGETS_TENSIX_OUTPUT_INTERFACE_H

#include "lanewise/ir/Signature.h"
#include "lanewise/support/Json.h"
#include "targets/tensix/TileProgram.h"

namespace lanewise::tensix {

inline constexpr int kTileVectors = kTileAddresses / kVectorAddresses;
inline constexpr int kFaceVectors = kTileVectors / 4;

/// The prefix keeps them apart from the vendor's functions of the same name.
struct Symbols {
  explicit Symbols(const std::string &kernel)
      : header("ckernel_sfpu_" + kernel + ".h"),
        init("lanewise_" + kernel + "_init"),
        calculate("calculate_lanewise_" + kernel),
        scalars("lanewise_" + kernel + "_scalars"),
        prepared("calculate_prepared_lanewise_" + kernel),
        tile("lanewise_" + kernel + "_tile") {}

  std::string header;
  std::string init;
  std::string calculate;
  /// A struct of the body's scalars and of all that follows from them alone,
  /// and the variant of `calculate` that takes it.
  std::string scalars;
  std::string prepared;
  /// The call that needs no wrapper. Suffixes give its init and its pack forms.
  std::string tile;
};

/// One 32-bit argument of the calculate function.
struct Parameter {
  std::string name;
  const Scalar *scalar = nullptr;
  /// Of a 64-bit scalar: 0 for the low word, 1 for the high one.
  unsigned word = 0;
  /// The body's own scalars go in the struct; those of random draws do not.
  bool isPrepared = false;
};

/// In order. The result points into `signature`.
std::vector<Parameter> parametersOf(const TileProgram &program,
                                    const Signature &signature);

/// Whether the wrapper may call the kernel once for each face.
bool servesFaces(const TileProgram &program);

/// The manifest's entries.
Json describeInterface(const TileProgram &program, const Signature &signature,
                       CallCost cost);

/// The same in prose, with `marker` before each line.
std::string explainInterface(const TileProgram &program,
                             const Signature &signature, CallCost cost,
                             llvm::StringRef marker);

} // namespace lanewise::tensix

#endif // LANEWISE_TARGETS_TENSIX_OUTPUT_INTERFACE_H
