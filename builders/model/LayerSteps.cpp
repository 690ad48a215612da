// The steps of a decoder layer that lie around its attention and its MLP: the
// norms of the hidden state, and the sums with the residual. The table's facts
// are those of the modeling_*.py files of transformers 5.27.1.

#include "builders/model/ModelParts.h"
#include "llvm/ADT/StringExtras.h"

using namespace lanewise;
using namespace lanewise::model;

namespace {
enum class Norm { Rms, RmsPlusOne, Layer };

enum class Residual {
  /// Each block's result is added as it is, and a norm of that sum comes next.
  BeforeNorm,
  /// It is scaled, mixed or added in parallel, or no norm follows.
  Other,
};

struct LayerKind {
  Norm norm;
  Residual residual;
  const char *epsKey;
  double defaultEps;
  llvm::StringRef types;
};
} // namespace

using enum Norm;
using enum Residual;

// clang-format off
static constexpr LayerKind layerKinds[] = {
  {Rms, BeforeNorm, "rms_norm_eps", 1e-6,
   "aria_text axk1 bailing_hybrid deepseek_ocr2_text deepseek_v2 deepseek_v3 deepseek_v32 dots1 flint "
   "gemma4_unified_text idefics inkling_text kimi_k2 kolibri1 kolibri1_1 laguna lara_mini llama mellum "
   "minicpm5_moe minimax_m2 ministral mistral mistral4 molmo2_text molmo3_text qwen2 qwen2_5_omni_text "
   "qwen2_moe qwen3 qwen3_moe qwen3_omni_moe_text qwen3_vl qwen3_vl_text qwen3_vl_moe qwen3_vl_moe_text "
   "seed_oss smollm3 unlimited_ocr_text youtu"},
  {Rms, BeforeNorm, "rms_norm_eps", 1e-5,
   "afmoe apertus arcee bamba bitnet cosmos3_edge_text cwm diffllama dots3_note_text ernie4_5 ernie4_5_moe "
   "evolla exaone_moe falcon_h1 glm4_moe glm4_moe_lite glm4v_text glm4v_moe_text glm_moe_dsa glm_ocr_text "
   "gpt_oss hunyuan_v1_dense hunyuan_v1_moe hy_v3 kimi_linear llama4 llama4_text mimo_v2_flash ministral3 "
   "mistral_large4_text mixtral mllama mllama_text_model olmoe paddleocr_vl_text phi3 qwen2_5_vl "
   "qwen2_5_vl_text qwen2_vl qwen2_vl_text solar_open"},
  {Rms, BeforeNorm, "rms_norm_eps", 1e-8, "helium kyutai_speech_to_text moshi"},
  {Rms, BeforeNorm, "rms_norm_eps", 1.5625e-7, "glm glm4"},
  {Rms, Other, "rms_norm_eps", 1e-6,
   "beam deepseek_v4 doge flex_olmo gemma3n_text gemma4_text granite granitemoe granitemoe_swa "
   "granitemoehybrid granitemoeshared hyperclovax"},
  {Rms, Other, "rms_norm_eps", 1e-5,
   "apertus1p5_text emu3_text_model exaone4 glm5_next_text granite_docling_text granite_swa hy_v4 "
   "hy_v4_vl_text minicpm3 minimax olmo2 olmo3 phi4_multimodal zaya"},
  {Rms, Other, "norm_eps", 1e-5, "lfm2 lfm2_moe lfm3"},
  {RmsPlusOne, BeforeNorm, "rms_norm_eps", 1e-6,
   "gemma gemma2 gemma3 gemma3_text minimax_m3_vl_text qwen3_5_text qwen3_5_moe_text qwen3_next vaultgemma"},
  {RmsPlusOne, BeforeNorm, "rms_norm_eps", 1e-5, "step3p5"},
  {RmsPlusOne, Other, "rms_norm_eps", 1e-6, "recurrent_gemma t5_gemma_module t5gemma2_decoder"},
  {Layer, BeforeNorm, "layer_norm_eps", 1e-5, "jais2 persimmon"},
  {Layer, BeforeNorm, "norm_epsilon", 1e-5, "starcoder2"},
  {Layer, Other, "layer_norm_eps", 1e-5, "phi stablelm"},
};
// clang-format on

void model::readLayerSteps(ConfigReader &reader, Model &model) {
  const LayerKind *kind = llvm::find_if(layerKinds, [&](const LayerKind &each) {
    return llvm::is_contained(llvm::split(each.types, ' '), model.type.value);
  });
  if (kind == std::end(layerKinds))
    return reader.note("The norms of this type's layers are not known, so "
                       "there are no kernels for them.");
  Setting eps =
      reader.find({kind->epsKey}, ValueType::Number)
          .value_or(Setting{kind->defaultEps, reader.defaultSource()});
  std::vector<Finding> findings = {eps.as("eps")};
  if (kind->norm == RmsPlusOne)
    findings.push_back({"weight", "plus_one", reader.defaultSource()});
  std::string norm = kind->norm == Layer ? "layer_norm" : "rms_norm";
  model.layerSteps.push_back({norm, norm, findings});
  if (kind->residual != BeforeNorm)
    return;
  model.layerSteps.push_back({"add_" + norm, "add_" + norm, findings});
  model.layerSteps.push_back(
      {"add_residual",
       "expr",
       {{"body", "x + residual", reader.defaultSource()}}});
}
