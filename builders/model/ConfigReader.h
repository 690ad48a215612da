// Looks settings up in a model's config, then in its family's defaults, and
// remembers where each was found.

#ifndef LANEWISE_BUILDERS_MODEL_CONFIGREADER_H
#define LANEWISE_BUILDERS_MODEL_CONFIGREADER_H

#include "builders/model/ModelFamilies.h"
#include "lanewise/builders/model/Model.h"
#include "lanewise/support/Json.h"
#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/DenseSet.h"
#include "llvm/ADT/SetVector.h"

#include <set>

namespace lanewise::model {

enum class ValueType { Count, Number, Numbers, Flag, Text };

struct Setting {
  int64_t count() const { return *asInteger(value); }
  double number() const { return value.get<double>(); }
  bool flag() const { return value.get<bool>(); }
  /// The value as a spec's key would give it.
  std::string text() const;
  Finding as(std::string name) const {
    return {std::move(name), text(), source};
  }

  Json value;
  /// "file: rope_scaling.factor" or "default for llama".
  std::string source;
  bool inFile = false;
};

/// An object of the file, with the path that leads its keys.
struct Level {
  const Json *object;
  std::string prefix;
};

/// A path is keys or indices joined by dots, from the text model's part of the
/// config. A null counts as absent. The first error sticks, and a value of the
/// wrong type is then absent too.
class ConfigReader {
public:
  /// `prefix` is the path of `config` in its file. `family` may be null.
  ConfigReader(const Json &config, std::string prefix, std::string modelType,
               const ModelFamily *family);

  const ModelFamily *family() const { return modelFamily; }
  bool hasQuirk(Quirk quirk) const {
    return modelFamily && modelFamily->quirk == quirk;
  }
  const std::string &defaultSource() const { return defaultsName; }

  /// The first of `spellings` in the file, or else in the defaults. Warns if
  /// two spellings in the file disagree.
  std::optional<Setting> find(llvm::ArrayRef<std::string> spellings,
                              ValueType type);
  /// The raw value, from the file or else the defaults; null if absent.
  const Json *peek(llvm::StringRef path);

  struct Member {
    std::string key;
    std::string pathInFile;
    const Json *value;
  };
  /// The members of the file's object at `path` that were never looked up.
  std::vector<Member> unreadMembers(llvm::StringRef path) const;

  void warn(const std::string &message) { warnings.insert(message); }
  void note(const std::string &message) { notes.insert(message); }
  void reject(std::string message);
  void rejectValue(llvm::StringRef path, const Json &value,
                   llvm::StringRef expected);

  /// Hands the warnings and notes to `model`, or returns the first error.
  Status finish(Model &model);

private:
  /// Each layer type reads the shared keys again; they are reported once.
  using Messages = llvm::SetVector<std::string, std::vector<std::string>,
                                   std::set<std::string>>;

  const Json &config;
  std::string prefix;
  std::string defaultsName;
  const ModelFamily *modelFamily;
  Json defaults = Json::object();
  llvm::DenseSet<const Json *> read;
  Messages warnings;
  Messages notes;
  Status error;
};

/// The non-null value at a dotted path below `root`, or null.
const Json *lookUp(const Json &root, llvm::StringRef path);

Status wrongValue(llvm::StringRef path, const Json &value,
                  llvm::StringRef expected);

} // namespace lanewise::model

#endif // LANEWISE_BUILDERS_MODEL_CONFIGREADER_H
