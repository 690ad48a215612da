// The fused kernels that a config calls for: RoPE with the norm before it, and
// the activation with the scale that an fp8 checkpoint's next layer takes.

#include "builders/model/ModelParts.h"
#include "lanewise/builders/Kernel.h"
#include "support/Text.h"

#include "llvm/ADT/STLExtras.h"

using namespace lanewise;
using namespace lanewise::model;

static std::vector<Finding> readNorm(ConfigReader &reader,
                                     std::string_view type) {
  const QkNorm *norm = findQkNorm(type);
  if (!norm)
    return {};
  // OLMoE may clamp q and k between their norm and RoPE.
  if (reader.find({"clip_qkv"}, ValueType::Number))
    return {};
  std::string source = reader.defaultSource();
  if (!norm->flag.empty()) {
    std::optional<Setting> flag =
        reader.find({std::string(norm->flag)}, ValueType::Flag);
    if (!flag || !flag->flag())
      return {};
    source = flag->source;
  }
  Setting eps = {norm->defaultEps, reader.defaultSource()};
  if (norm->readsEps)
    eps = reader.find({"rms_norm_eps", "norm_eps", "eps"}, ValueType::Number)
              .value_or(eps);
  std::vector<Finding> findings = {{"qk_norm", std::string(norm->kind), source},
                                   eps.as("eps")};
  if (norm->isOverAllHeads)
    findings.push_back({"qk_norm_over", "heads", source});
  return findings;
}

/// Quantizers write what they like here, so anything unexpected means no form.
static std::vector<Finding> readScale(const Json &quantization) {
  auto at = [&](const std::string &path) {
    const Json *value = lookUp(quantization, path);
    return Setting{value ? *value : Json(),
                   "file: quantization_config." + path};
  };
  // The second is how compressed-tensors says it.
  std::string inputs = "config_groups.group_0.input_activations.";
  bool isOwn = at("quant_method").value == "fp8" &&
               at("activation_scheme").value != "static";
  if (!isOwn && (at(inputs + "type").value != "float" ||
                 at(inputs + "num_bits").value != 8 ||
                 at(inputs + "dynamic").value != true))
    return {};

  Setting size = at(isOwn ? "weight_block_size.1" : inputs + "group_size");
  Setting strategy = at(inputs + "strategy");
  std::vector<Finding> findings = {
      {"out_dtype", "e4m3fn",
       at(isOwn ? "quant_method" : inputs + "type").source}};
  if (int64_t columns = asInteger(size.value).value_or(0);
      columns >= 2 && columns <= maxGroupSize)
    findings.insert(findings.end(),
                    {{"quant", "group", size.source}, size.as("group_size")});
  else if (strategy.value == "token")
    findings.push_back({"quant", "row", strategy.source});
  else
    return {};
  if (Setting format = at("scale_fmt"); format.value == "ue8m0")
    findings.push_back({"scale_rounding", "up", format.source});
  return findings;
}

Fusions model::readFusions(ConfigReader &reader, std::string_view type,
                           const Json *quantization) {
  return {readNorm(reader, type),
          quantization ? readScale(*quantization) : std::vector<Finding>()};
}

static void addForm(ModelKernel kernel, const char *suffix,
                    const std::vector<Finding> &keys, Model &model) {
  // The user's own keys may have fused the kernel already.
  if (keys.empty() || kernel.find(keys.front().name))
    return;
  kernel.name += suffix;
  for (const Finding &finding : keys)
    kernel.set(finding);
  if (Status status = buildKernel(kernel.spec()).status(); status.ok())
    model.fusedForms.push_back(std::move(kernel));
  else
    model.notes.push_back(
        formatText("There is no {0}: {1}.", kernel.name, status.message()));
}

void model::addFusedForms(const Fusions &fusions, Model &model) {
  for (const ModelKernel &rope : model.ropes)
    addForm(rope, "_qk_norm", fusions.norm, model);
  if (model.activation)
    addForm(*model.activation, "_fp8", fusions.scale, model);
  for (const ModelKernel &variant : model.activationVariants)
    addForm(variant, "_fp8", fusions.scale, model);
}
