#include "builders/model/UnknownKeys.h"

#include "support/Text.h"
#include "llvm/ADT/StringExtras.h"

using namespace lanewise;
using namespace lanewise::model;
using llvm::ArrayRef;
using llvm::StringRef;
using Member = ConfigReader::Member;

static bool isOneOf(StringRef word, std::initializer_list<StringRef> words) {
  return llvm::is_contained(words, word);
}

static bool soundsLikeRope(StringRef key) {
  std::string words = llvm::convertToSnakeFromCamelCase(key);
  std::ranges::replace_if(words, std::not_fn(llvm::isAlpha), '_');
  return llvm::any_of(llvm::split(words, '_'), [](StringRef word) {
    return word.starts_with("rope") || word.ends_with("rope") ||
           word.contains("rotary") ||
           isOneOf(word, {"ntk", "yarn", "theta", "axes", "mscale", "xpos"});
  });
}

/// Whether the table and the pairing are right although nothing read `member`.
static bool isHarmless(const Member &member, StringRef pairing) {
  StringRef key = member.key;
  const Json &value = *member.value;
  // These belong to another part of the model, such as a sparse indexer.
  if (isOneOf(key.split('_').first, {"indexer", "vision", "audio"}) ||
      key == "time_theta")
    return true;
  // The first two choose the layers that rotate. ChatGLM and static YaRN store
  // the next two, and do nothing with them.
  if (isOneOf(key, {"no_rope_layers", "no_rope_layer_interval", "original_rope",
                    "finetuned", "rope_double_precision"}))
    return true;
  if (isOneOf(key, {"rope_interleave", "rope_interleaved", "rope_traditional",
                    "rotary_interleaved", "rotary_emb_interleaved"}))
    return value == (pairing == "adjacent");
  if (isOneOf(key, {"use_rope", "use_rotary_embedding",
                    "use_rotary_positional_embeddings"}))
    return value == true;
  if (isOneOf(key, {"use_mrope", "mrope_interleaved", "use_dynamic_ntk",
                    "use_layer3d_rope"}))
    return value == false;
  if (isOneOf(key, {"attn_factor", "extrapolation_factor",
                    "rope_scaling_factor", "rotary_scaling_factor"}))
    return value == 1;
  return key == "rope_type" && value == "default";
}

/// transformers defines these keys, and each kind of scaling takes some.
static bool isScalingKey(StringRef key) {
  return isOneOf(key,
                 {"factor", "original_max_position_embeddings",
                  "attention_factor", "beta_fast", "beta_slow", "short_factor",
                  "long_factor", "low_freq_factor", "high_freq_factor",
                  "mscale", "mscale_all_dim", "truncate"});
}

static bool isNamed(StringRef name, const Member &member) {
  return name == member.key || name == member.pathInFile;
}

static std::vector<std::string> takeList(KeyMap &userKeys, const char *key) {
  auto given = userKeys.extract(key);
  llvm::SmallVector<StringRef> items;
  if (given)
    llvm::SplitString(given.mapped(), items, "[], ");
  return {items.begin(), items.end()};
}

Result<UnknownKeys> UnknownKeys::take(KeyMap &userKeys) {
  UnknownKeys result;
  result.ignored = takeList(userKeys, "ignore");
  for (const std::string &item : takeList(userKeys, "read_as")) {
    auto [path, known] = StringRef(item).split(':');
    // A refusal names a key by its path, which the user may copy.
    StringRef key = path.substr(path.rfind('.') + 1);
    if (key.empty() || known.empty() || key == known)
      return invalidArgument(formatText(
          "read_as takes KEY:KNOWN, such as rope_base:rope_theta, but has {0}",
          quote(item)));
    result.meanings.push_back({key.str(), known.str()});
  }
  return result;
}

Status UnknownKeys::renameBelow(Json &object, unsigned depth) {
  for (Meaning &meaning : meanings) {
    if (!lookUp(object, meaning.key))
      continue;
    Json value = object[meaning.key];
    if (const Json *own = lookUp(object, meaning.known); own && *own != value)
      return invalidArgument(
          formatText("{0} cannot be read as {1}, which the config gives too",
                     quote(meaning.key), quote(meaning.known)));
    object.erase(meaning.key);
    object[meaning.known] = std::move(value);
    meaning.isInFile = true;
  }
  for (Json &member : object)
    if (member.is_object() && depth > 0)
      LW_TRY(renameBelow(member, depth - 1));
  return {};
}

Status UnknownKeys::rename(Json &file) {
  // The deepest is thinker_config.text_config.rope_parameters.TYPE.
  return file.is_object() ? renameBelow(file, 4) : Status();
}

std::vector<Member> UnknownKeys::findUnread(ConfigReader &reader,
                                            ArrayRef<Level> levels,
                                            ArrayRef<RopeLayer> layers) const {
  std::vector<Member> unread;
  std::set<std::string> blocks = {"rope_scaling", "rope_parameters"};
  for (const RopeLayer &layer : layers)
    blocks.insert(layer.blocks.begin(), layer.blocks.end());
  for (const std::string &block : blocks) {
    // Only of transformers' own code is it known what each scaling leaves out.
    bool namesScaling = reader.family() && (reader.peek(block + ".rope_type") ||
                                            reader.peek(block + ".type"));
    for (Member &member : reader.unreadMembers(block))
      if (namesScaling && isScalingKey(member.key))
        reader.note(formatText("This kind of scaling makes no use of {0}.",
                               member.pathInFile));
      else
        unread.push_back(std::move(member));
  }

  auto isSuspect = [&](const std::string &key) {
    return soundsLikeRope(key) ||
           llvm::any_of(meanings, [&](const Meaning &meaning) {
             return meaning.isInFile && meaning.known == key;
           });
  };
  for (const char *path : {"", "attn_config"})
    for (Member &member : reader.unreadMembers(path))
      if (isSuspect(member.key))
        unread.push_back(std::move(member));
  // The sizes were read from one layer of each type.
  if (const Json *overrides = reader.peek("per_layer_config"))
    for (const auto &layer : overrides->items())
      for (Member &member :
           reader.unreadMembers("per_layer_config." + layer.key()))
        if (isSuspect(member.key) && member.key != "qk_rope_head_dim")
          unread.push_back(std::move(member));
  // A multimodal config may repeat its text model's keys, whose own ones count.
  for (const Level &level : levels.drop_front())
    for (const auto &[key, value] : level.object->items())
      if (!value.is_null() && soundsLikeRope(key) &&
          !levels.front().object->contains(key) &&
          !isOneOf(key, {"rope_theta", "rope_scaling", "rope_parameters",
                         "partial_rotary_factor"}))
        unread.push_back({key, level.prefix + key, &value});
  return unread;
}

void UnknownKeys::check(ConfigReader &reader, ArrayRef<Level> levels,
                        ArrayRef<RopeLayer> layers, StringRef pairing) const {
  for (const Meaning &meaning : meanings) {
    if (meaning.isInFile)
      reader.note(formatText("The config's {0} is read as {1}.", meaning.key,
                             meaning.known));
    else
      reader.reject(formatText("read_as names {0}, which the config lacks",
                               quote(meaning.key)));
  }

  std::vector<Member> unread = findUnread(reader, levels, layers);
  for (const std::string &name : ignored)
    if (name != "all" && llvm::none_of(unread, std::bind_front(isNamed, name)))
      reader.warn(formatText("ignore={0} has no effect, as the config has no "
                             "unknown RoPE key of that name",
                             quote(name)));

  std::vector<std::string> refused, names;
  for (const Member &member : unread) {
    if (isHarmless(member, pairing))
      continue;
    std::string described =
        formatText("the RoPE key {0}, with value {1}, is not understood",
                   quote(member.pathInFile), quote(member.value->dump()));
    if (llvm::any_of(ignored,
                     [&](StringRef name) { return isNamed(name, member); })) {
      reader.note(formatText("The config's {0} is ignored, as you asked.",
                             member.pathInFile));
    } else if (llvm::is_contained(ignored, "all")) {
      reader.warn(described + " and is ignored, so the table may be wrong");
    } else {
      refused.push_back(described);
      names.push_back(member.key);
    }
  }
  if (!refused.empty())
    reader.reject(formatText(
        "{0}\n  Such a key may change the table. If it does not, give the key "
        "ignore={1}. If it is another name for a known key, give "
        "read_as=KEY:KNOWN, such as read_as=rope_base:rope_theta",
        llvm::join(refused, "\n  "), quote(llvm::join(names, ","))));
}
