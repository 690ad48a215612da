// The kernels that a language model needs, concluded from its Hugging Face
// config.json.

#ifndef LANEWISE_BUILDERS_MODEL_MODEL_H
#define LANEWISE_BUILDERS_MODEL_MODEL_H

#include "lanewise/builders/Spec.h"
#include "lanewise/builders/rope/RopeConfig.h"

namespace lanewise {

/// A value, and where it came from.
struct Finding {
  std::string name;
  std::string value;
  /// "file: rope_scaling.factor", "default for llama", or how it was derived.
  std::string source;
};

inline constexpr std::string_view userSource = "given by the user";

struct ModelKernel {
  /// Adds `finding`, or replaces the one of the same name.
  void set(Finding finding);
  /// Null if there is none.
  const Finding *find(std::string_view key) const;
  Spec spec() const;

  /// Unique in the model; it names the kernel's symbol and files.
  std::string name;
  /// The library kernel, and its keys.
  std::string kernel;
  std::vector<Finding> findings;
};

struct ModelRope : ModelKernel {
  /// Empty if this RoPE serves all layers.
  std::string layerType;
  /// "short" or "long" for longrope; otherwise empty.
  std::string variant;
  /// How many positions the model takes; 0 if the config does not say.
  int64_t context = 0;
  std::string contextSource = "not in the file";
  RopeConfig config;
};

struct Model {
  /// The RoPEs, the activation and its variants, the softcaps, the fused forms,
  /// and then the layer's other steps.
  std::vector<ModelKernel *> kernels();
  std::vector<const ModelKernel *> kernels() const;
  /// Gives the warnings as an error if the model `isStrict`.
  Status checkWarnings() const;

  Finding type;
  /// With latent attention, the width of the slice that rotates.
  int64_t headDim = 0;
  /// In order of layer type; for longrope, the short one and then the long.
  std::vector<ModelRope> ropes;
  /// The config's own name for the activation.
  std::optional<Finding> hiddenAct;
  /// Absent, with a warning, if the function's formula is not known.
  std::optional<ModelKernel> activation;
  std::vector<ModelKernel> softcaps;
  /// What was ignored or assumed.
  std::vector<std::string> warnings;
  /// What the model does around its kernels.
  std::vector<std::string> notes;
  /// What some layers have in the place of `activation`.
  std::vector<ModelKernel> activationVariants;
  /// Each RoPE with the model's norm of q and k, which uses that RoPE's table,
  /// and each activation with the scale of an fp8 checkpoint.
  std::vector<ModelKernel> fusedForms;
  bool isStrict = false;
  /// The norm of the hidden state, that norm after the sum with the residual,
  /// and that sum alone.
  std::vector<ModelKernel> layerSteps;
};

/// `keys` override what the config says. RoPE's keys go to each RoPE, those
/// that every kernel has go to all, and the rest to the activation. Beside
/// them, `activation` names its library kernel, and `name` leads every name.
///
/// A RoPE key of the config that is not understood is an error, unless `ignore`
/// lists it, or `read_as` gives its meaning, as in "rope_base:rope_theta". With
/// `strict`, every warning is an error.
Result<Model> readModel(std::string_view configText, const KeyMap &keys = {});

/// The values of `model_type` that need no `pairing` key, in order.
std::vector<std::string> knownModelTypes();

} // namespace lanewise

#endif // LANEWISE_BUILDERS_MODEL_MODEL_H
