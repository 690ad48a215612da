// A config's RoPE keys that nothing reads. One of them may change the table, so
// the config is refused until the user says to ignore it, or what it means.

#ifndef LANEWISE_BUILDERS_MODEL_UNKNOWNKEYS_H
#define LANEWISE_BUILDERS_MODEL_UNKNOWNKEYS_H

#include "builders/model/RopeLayers.h"

namespace lanewise::model {

class UnknownKeys {
public:
  /// Takes the keys `ignore` and `read_as` out of `userKeys`.
  static Result<UnknownKeys> take(KeyMap &userKeys);

  /// Gives each key that `read_as` names its new name, in place.
  Status rename(Json &file);

  /// Call this once all of the RoPEs have been read. `pairing` is theirs.
  void check(ConfigReader &reader, llvm::ArrayRef<Level> levels,
             llvm::ArrayRef<RopeLayer> layers, llvm::StringRef pairing) const;

private:
  struct Meaning {
    std::string key, known;
    bool isInFile = false;
  };

  Status renameBelow(Json &object, unsigned depth);
  std::vector<ConfigReader::Member>
  findUnread(ConfigReader &reader, llvm::ArrayRef<Level> levels,
             llvm::ArrayRef<RopeLayer> layers) const;

  std::vector<std::string> ignored;
  std::vector<Meaning> meanings;
};

} // namespace lanewise::model

#endif // LANEWISE_BUILDERS_MODEL_UNKNOWNKEYS_H
