// What a config's `model_type` alone decides.

#ifndef LANEWISE_BUILDERS_MODEL_MODELFAMILIES_H
#define LANEWISE_BUILDERS_MODEL_MODELFAMILIES_H

#include "lanewise/builders/rope/RopeConfig.h"

namespace lanewise::model {

enum class Mlp {
  Plain,
  Gated,
  /// gpt-oss's clamped SwiGLU.
  Clamped,
};

/// Behaviour that no key of the config announces.
enum class Quirk {
  None,
  /// Positions are learned, ALiBi or absent.
  NoRope,
  /// "gelu" stands for the tanh form.
  TanhGelu,
  /// Gate and up lie in alternating columns.
  InterleavedGate,
  /// `rope_scaling` is for the full_attention layers only.
  ScalesFullLayers,
  /// Scaling of type "yarn" is an old name for longrope.
  YarnIsLongRope,
  /// The last channels rotate, and "compress" layers have their own RoPE.
  DeepSeekV4,
  /// With latent attention, transformers leaves adjacent pairs where they are.
  KeepsPairsInPlace,
  /// As ScalesFullLayers, if there is any scaling.
  Step,
  /// The head is cut into three axes: a third each for height and width, in
  /// whole pairs, and the rest for time.
  Wan,
};

/// The numbers are defaults for keys that a config leaves out; 0 is none.
struct ModelFamily {
  /// Separated by spaces. A multimodal type is listed with the text model that
  /// it has when its `text_config` names none.
  std::string_view types;
  int64_t hiddenSize;
  int64_t heads;
  int64_t headDim;
  int64_t context;
  double theta;
  /// 0 also says that the family's code has no such setting.
  double rotaryFraction;
  RopePairing pairing;
  Mlp mlp;
  std::string_view activation;
  Quirk quirk = Quirk::None;
  /// More defaults, as the members of a JSON object.
  std::string_view moreDefaults = {};
  /// What a user must know to apply the kernels as the model does.
  std::string_view note = {};
};

/// Null if the type is not known.
const ModelFamily *findModelFamily(std::string_view type);

/// An RMS norm of each head of q and k, just before RoPE.
struct QkNorm {
  std::string_view types;
  /// As the key qk_norm spells it.
  std::string_view kind;
  double defaultEps;
  /// The flag of the config that turns it on, if it is not always there.
  std::string_view flag = {};
  /// False if the config's epsilon is only for the model's other norms.
  bool readsEps = true;
  bool isOverAllHeads = false;
};

/// Null for a type that has none, or norms in some other way.
const QkNorm *findQkNorm(std::string_view type);

/// Why no pairing would give this type's RoPE; empty for most types.
std::string_view whyRopeIsUnsupported(std::string_view type);

} // namespace lanewise::model

#endif // LANEWISE_BUILDERS_MODEL_MODELFAMILIES_H
