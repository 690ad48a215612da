// The table of model families. Its facts are those of the configuration_*.py
// and modeling_*.py files of transformers 5.27.1. The few types that
// transformers lacks follow their checkpoints' code, its ports, or diffusers.

#include "builders/model/ModelFamilies.h"

#include "lanewise/builders/model/Model.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSwitch.h"

using namespace lanewise;
using namespace lanewise::model;
using enum RopePairing;
using enum Mlp;
using enum Quirk;
using Text = std::string_view;

static constexpr Text geluTanh = "gelu_pytorch_tanh";

static constexpr Text qwen2Sections = R"("mrope_section": [16, 24, 24])";
static constexpr Text qwen3Sections =
    R"("mrope_section": [24, 20, 20], "mrope_interleaved": true)";
static constexpr Text qwen35Sections =
    R"("mrope_section": [11, 11, 10], "mrope_interleaved": true)";
static constexpr Text glmSections = R"("mrope_section": [8, 12, 12])";

static constexpr Text deepSeekHeads =
    R"("qk_nope_head_dim": 128, "qk_rope_head_dim": 64, "kv_lora_rank": 512)";
static constexpr Text glmHeads =
    R"("qk_nope_head_dim": 192, "qk_rope_head_dim": 64, "kv_lora_rank": 512)";
static constexpr Text mistral4Heads = R"(
    "qk_nope_head_dim": 64, "qk_rope_head_dim": 64, "kv_lora_rank": 256,
    "rope_parameters": {"rope_type": "yarn", "factor": 128, "mscale": 1,
      "mscale_all_dim": 1, "original_max_position_embeddings": 8192})";

static constexpr Text mistralLarge4Heads = R"(
    "qk_nope_head_dim": 64, "qk_rope_head_dim": 64, "kv_lora_rank": 512,
    "final_logit_softcapping": 30,
    "rope_parameters": {"rope_type": "yarn", "factor": 2048,
        "attention_factor": 1, "original_max_position_embeddings": 512})";
static constexpr Text dots3Heads = R"(
    "qk_nope_head_dim": 128, "qk_rope_head_dim": 64, "kv_lora_rank": 512,
    "swa_qk_nope_head_dim": 192, "swa_kv_lora_rank": 1024,
    "swa_rope_theta": 50000)";
static constexpr Text hyV4Heads = R"(
    "qk_nope_head_dim": 192, "qk_rope_head_dim": 64, "kv_lora_rank": 512,
    "swiglu_limit": 10)";
static constexpr Text gemma3Layers = R"("rope_local_base_freq": 10000)";
static constexpr Text gemma4Layers = R"(
    "global_head_dim": 512,
    "rope_parameters": {"sliding_attention": {"rope_theta": 10000},
      "full_attention": {"rope_type": "proportional",
                         "partial_rotary_factor": 0.25}})";
static constexpr Text mellumLayers = R"(
    "rope_parameters": {"sliding_attention": {"rope_theta": 10000},
                        "full_attention": {}})";
static constexpr Text lagunaLayers = R"(
    "rope_parameters": {"sliding_attention": {"rope_theta": 10000},
                        "full_attention": {"partial_rotary_factor": 0.5}})";

static constexpr Text lfm3Layers = R"(
    "rope_parameters": {"sliding_attention": {"rope_theta": 10000},
                        "full_attention": {"rope_type": "proportional",
                                           "partial_rotary_factor": 0.5}})";
static constexpr Text zayaLayers = R"(
    "rope_parameters": {"hybrid": {}, "hybrid_sliding": {"rope_theta": 10000}})";
static constexpr Text phi3Context =
    R"("original_max_position_embeddings": 4096)";
static constexpr Text apertusLlama3 = R"(
    "rope_parameters": {"rope_type": "llama3", "factor": 8,
      "original_max_position_embeddings": 8192})";
static constexpr Text cwmLlama3 = R"(
    "rope_parameters": {"rope_type": "llama3", "factor": 16,
      "original_max_position_embeddings": 8192})";
static constexpr Text ministral3Yarn = R"(
    "rope_parameters": {"rope_type": "yarn", "factor": 16, "mscale": 1,
      "rope_theta": 1e6,
      "mscale_all_dim": 1, "original_max_position_embeddings": 16384})";
static constexpr Text gptOssYarn = R"(
    "swiglu_limit": 7, "swiglu_alpha": 1.702,
    "rope_parameters": {"rope_type": "yarn", "factor": 32, "truncate": false,
      "original_max_position_embeddings": 4096})";

static constexpr Text noRopeLayers = "Layers with a 0 in no_rope_layers, by "
                                     "default every fourth, do not rotate.";
static constexpr Text fullOnly = "Only the full_attention layers rotate.";
static constexpr Text slidingOnly = "Only the sliding_attention layers rotate.";
static constexpr Text slidingOnlyIfAny =
    "With a sliding_window, only the sliding_attention layers rotate.";
static constexpr Text wanNorm =
    "Before RoPE, q and k are normalised across all heads of a token, which "
    "`expr body='x * rsqrt(mean(x * x) + 1e-6) * w' per_column=w` does.";

// clang-format off
static constexpr ModelFamily families[] = {
  // types             hidden heads head  context  theta  rotary pairing   MLP    activation
  // Llama, and models laid out like it.
  {"llama llava llava_next llava_next_video video_llava vipllava idefics3 smolvlm aria_text aria deepseek_vl "
   "deepseek_vl_hybrid deepseek_ocr2_text deepseek_ocr2 glmasr idefics janus omniasr perception_lm voxtral",
                         4096,  32,   0,    2048,   1e4,     0, Half,     Gated, "silu"},
  {"granite granitemoe granitemoeshared hyperclovax olmo olmo2 granite4_vision_text granite4_vision "
   "granitemoe_swa granite_speech granite_speech_plus hyperclovax_vision_v2",
                         4096,  32,   0,    2048,   1e4,     0, Half,     Gated, "silu"},
  {"granitemoehybrid",   4096,  32,   0,    2048,   1e4,     0, Half,     Gated, "silu",
     None, R"("position_embedding_type": "nope")"},
  {"mllama_text_model mllama",
                         4096,  32,   0,  131072,   5e5,     0, Half,     Gated, "silu"},
  {"llama4_text llama4", 5120,  40, 128,  131072,   5e5,     0, Adjacent, Gated, "silu",
     None, {}, noRopeLayers},
  {"smollm3",            2048,  16,   0,   32768,   2e6,     0, Half,     Gated, "silu",
     None, {}, noRopeLayers},
  {"mistral ministral mistral3 idefics2",
                         4096,  32,   0,  131072,   1e4,     0, Half,     Gated, "silu"},
  {"mixtral",            4096,  32,   0,  131072,   1e6,     0, Half,     Gated, "silu"},
  {"ministral3",         4096,  32, 128,  262144,   1e4,     0, Half,     Gated, "silu",
     None, ministral3Yarn},
  {"olmo3",              4096,  32,   0,    2048,   5e5,     0, Half,     Gated, "silu",
     ScalesFullLayers},
  {"olmoe",              2048,  16,   0,    4096,   1e4,     0, Half,     Gated, "silu"},
  {"flex_olmo",          4096,  32,   0,    4096,   5e5,     0, Half,     Gated, "silu"},
  {"afmoe",              2048,  16, 128,   16384,   1e4,     0, Half,     Gated, "silu",
     None, {}, slidingOnly},
  {"apertus",            4096,  32,   0,   65536, 1.2e7,     0, Half,     Plain, "xielu",
     None, apertusLlama3},
  {"arcee",              2560,  32,   0,    4096,   1e4,     0, Half,     Plain, "relu2"},
  {"bamba",              4096,  32,   0,  262144,   1e4,   0.5, Half,     Gated, "silu"},
  {"bitnet",             2560,  20,   0,    2048,   5e5,     0, Half,     Gated, "relu2"},
  {"chameleon",          4096,  32,   0,    4096,   1e4,     0, Half,     Gated, "silu"},
  {"cwm",                6144,  48, 128,  131072,   1e6,     0, Half,     Gated, "silu",
     None, cwmLlama3},
  {"dbrx",               2048,  16,   0,    2048,   1e4,     0, Half,     Gated, "silu"},
  {"diffllama",          2048,  32,   0,    2048,   1e4,     0, Half,     Gated, "silu"},
  {"doge",               1024,   8,   0,    2048,   1e4,     0, Half,     Gated, "silu"},
  {"dots1",              4608,  32,   0,    2048,   1e4,     0, Half,     Gated, "silu"},
  {"emu3_text_model emu3",
                         4096,  32,   0,    9216,   1e6,     0, Half,     Gated, "silu"},
  {"exaone4 exaone4_5 exaone4_5_text exaone_moe",
                         4096,  32,   0,    2048,   1e4,     0, Half,     Gated, "silu",
     None, {}, slidingOnlyIfAny},
  {"falcon_h1",          4096,  32,   0,    8192,   1e4,     0, Half,     Gated, "silu",
     None, {}, "The gate is multiplied by mlp_multipliers[0] before the activation."},
  {"helium",             2560,  20, 128,    4096,   1e5,     0, Adjacent, Gated, "silu"},
  {"hunyuan_v1_dense hunyuan_v1_moe",
                         4096,  32,   0,    2048,   1e4,     0, Half,     Gated, "silu"},
  {"hy_v3",              4096,  64, 128,  131072, 11158840,     0, Half,     Gated, "silu"},
  {"jais2",              3328,  26,   0,    8192,   1e4,     0, Half,     Plain, "relu2"},
  {"jetmoe",             2048,   0, 128,    4096,   1e4,     0, Half,     Gated, "silu"},
  {"laguna",             2048,  48, 128,  131072,   5e5,     1, Half,     Gated, "silu",
     None, lagunaLayers},
  {"mellum",             2304,  32, 128,  131072,   5e5,     0, Half,     Gated, "silu",
     None, mellumLayers},
  {"modernbert modernbert-decoder",
                          768,  12,   0,    8192,     0,     0, Half,     Gated, "gelu",
     None, R"("global_rope_theta": 160000, "local_rope_theta": 10000)"},
  {"lfm2 lfm2_vl",
                         2560,  32,   0,  128000,   1e6,     0, Half,     Gated, "silu"},
  {"lfm2_moe",           2048,  32,   0,  128000,   1e6,     0, Half,     Gated, "silu"},
  {"mimo_v2_flash",      4096,  64, 192,  131072,   5e6, 0.334, Half,     Gated, "silu",
     None, R"("swa_rope_theta": 10000)"},
  {"minimax",            4096,  32,   0,  131072,   1e6,     0, Half,     Gated, "silu"},
  {"minimax_m2",         3072,  48, 128,  196608,   5e6,     1, Half,     Gated, "silu"},
  {"minimax_m3_vl_text minimax_m3_vl minimax_m3",
                         6144,  64, 128,  524288,   5e6,     1, Half,     Clamped, "silu",
     None, R"("swiglu_limit": 7, "swiglu_alpha": 1.702)"},
  {"nemotron",           6144,  48,   0,    4096,   1e4,   0.5, Half,     Plain, "relu2"},
  {"seed_oss",           4096,  80, 128,  524288,   1e4,     0, Half,     Gated, "silu"},
  {"solar_open",         4096,  64, 128,  131072,   1e6,     1, Half,     Gated, "silu"},
  {"stablelm",           2560,  32,   0,    4096,   1e4,  0.25, Half,     Gated, "silu"},
  {"starcoder2",         3072,  24,   0,    4096,   1e4,     0, Half,     Plain, geluTanh},
  {"apertus1p5_text apertus1p5",
                         4096,  32,   0,   65536, 1.2e7,     0, Half,     Plain, "xielu",
     None, apertusLlama3},
  {"beam",               5120,  48, 128,    8192,   1e4,     0, Half,     Gated, "silu",
     None, R"("final_logit_softcapping": 30)", slidingOnly},
  {"blt",                2048,  16,   0,    4096,   5e5,     0, Adjacent, Gated, "silu"},
  {"cosmos3_edge_text cosmos3_edge",
                         2048,  16,   0,  131072,   1e8,     0, Half,     Plain, "relu2",
     None, qwen3Sections},
  {"dory",               2560,  16, 256,    8192,   1e7,     0, Half,     Gated, "silu",
     None, mellumLayers},
  {"ergo",               8192,  64,   0,  524288,   1e6,     0, Adjacent, Plain, "relu2",
     None, {}, slidingOnly},
  {"evolla",             4096,  32,   0,    8192,   5e5,     0, Half,     Gated, "silu"},
  {"flint",              2048,  32, 128,  262144,   1e4,     0, Half,     Gated, "silu"},
  {"granite_docling_text granite_docling",
                         1024,  16,   0,   32768,   1e4,     0, Half,     Gated, "silu"},
  {"granite_swa",        2560,  20,   0,    8192,   1e4,     0, Half,     Gated, "silu"},
  {"hrm_text",           1536,  12,   0,    2048,   1e4,     0, Half,     Gated, "silu"},
  {"iquestcoder",        5120,  40,   0,  131072,   1e4,     0, Half,     Gated, "silu"},
  {"kolibri1 kolibri1_1",
                         2560,  48, 128,  262144,   1e4,     0, Half,     Gated, "silu"},
  {"lara_mini",          1024,  16, 128,  131072,   1e4,     0, Half,     Gated, "silu"},
  {"lfm3 lfm3_vl",       2048,  16,   0,  128000,   1e6,     1, Half,     Gated, "silu",
     None, lfm3Layers},
  {"minicpm5_moe",       2048,  32, 128,  524288,   5e6,     0, Half,     Gated, "silu"},
  {"molmo2_text molmo2", 4096,  32,   0,   36864,   1e4,     0, Half,     Gated, "silu"},
  {"molmo3_text molmo3", 2560,  32, 128,   16384,   5e6,     0, Half,     Gated, "silu"},
  {"moshi kyutai_speech_to_text",
                         4096,  32,   0,    3000,   1e4,     0, Half,     Gated, "silu"},
  {"muse_glimmer_text muse_glimmer",
                         6656,  32, 128,  131072,   1e4,     0, Half,     Gated, "silu",
     None, R"("final_logit_softcapping": 20)"},
  {"muse_spark_text muse_spark",
                         8192, 128,   0, 1048576,   5e5,     0, Half,     Gated, "silu",
     None, R"("final_logit_softcapping": 20)"},
  {"olmo_hybrid",        3840,  30,   0,   65536,   1e4,     0, Half,     Gated, "silu",
     None, {}, fullOnly},
  {"param2moe",          2048,  32,   0,   32768,   5e5,     1, Half,     Gated, "silu"},
  {"sarvam_moe",         4096,  64,   0,  131072,   8e6,     1, Half,     Gated, "silu"},
  {"step3p5 step3p7",    4096,  64, 128,  128000,   1e4,     1, Half,     Gated, "silu", Step},
  {"unlimited_ocr_text unlimited_ocr",
                         1280,  10,   0,   32768,   1e4,     0, Half,     Gated, "silu"},
  {"voxtral_realtime_text voxtral_realtime",
                         3072,  32, 128,  131072,   1e6,     0, Half,     Gated, "silu"},
  {"zamba2",             2560,  32,   0,    4096,   1e4,     0, Half,     Gated, "gelu",
     None, R"("use_mem_rope": false, "attention_head_dim": 160)"},
  {"zaya",               2048,   8, 128,  131072,   5e6,   0.5, Half,     Gated, "silu",
     None, zayaLayers},

  // Qwen.
  {"qwen2 llava_onevision internvl audioflamingo3 fast_vlm got_ocr2 musicflamingo ovis2 pp_chart2table "
   "qwen2_audio vibevoice_asr video_llama_3",
                         4096,  32,   0,   32768,   1e4,     0, Half,     Gated, "silu"},
  {"qwen2_moe",          2048,  16,   0,   32768,   1e4,     0, Half,     Gated, "silu"},
  {"qwen3 lighton_ocr llava_onevision1_5 moss_transcribe_diarize ovis2_5 qianfan_ocr qwen3_asr",
                         4096,  32, 128,   32768,   1e4,     0, Half,     Gated, "silu"},
  {"qwen3_moe",          2048,  32,   0,   32768,   1e4,     0, Half,     Gated, "silu"},
  {"qwen3_next",         2048,  16, 256,   32768,   1e4,  0.25, Half,     Gated, "silu",
     None, {}, fullOnly},
  {"qwen2_vl_text qwen2_vl qwen2_5_vl_text qwen2_5_vl",
                         8192,  64,   0,   32768,   1e6,     0, Half,     Gated, "silu",
     None, qwen2Sections},
  {"qwen2_5_omni_text qwen2_5_omni qwen2_5_omni_thinker",
                         3584,  28,   0,   32768,   1e6,     0, Half,     Gated, "silu",
     None, qwen2Sections},
  {"qwen3_vl_text qwen3_vl cosmos3_omni",
                         4096,  32, 128,  128000,   5e5,     0, Half,     Gated, "silu",
     None, qwen3Sections},
  {"qwen3_vl_moe_text qwen3_vl_moe",
                         2048,  16,   0,  128000,   5e5,     0, Half,     Gated, "silu",
     None, qwen3Sections},
  {"qwen3_omni_moe_text qwen3_omni_moe qwen3_omni_moe_thinker",
                         2048,  28,   0,   32768,   1e6,     0, Half,     Gated, "silu",
     None, qwen3Sections},
  {"qwen3_5_text qwen3_5 minicpm_ocr minicpmv4_6 minicpmv4_7",
                         4096,  16, 256,   32768,   1e4,  0.25, Half,     Gated, "silu",
     None, qwen35Sections, fullOnly},
  {"qwen3_5_moe_text qwen3_5_moe",
                         2048,  16, 256,   32768,   1e4,  0.25, Half,     Gated, "silu",
     None, qwen35Sections, fullOnly},
  {"qwen4_text qwen4 qwen4_exp_text qwen4_exp qwen4_moe_text qwen4_moe",
                         2048,  16, 256,   32768,   1e4,  0.25, Half,     Gated, "silu",
     None, qwen35Sections, fullOnly},

  // Gemma.
  {"gemma paligemma pi0 pi05",
                         3072,  16, 256,    8192,   1e4,     0, Half,     Gated, geluTanh, TanhGelu},
  {"gemma2 vaultgemma t5_gemma_module t5gemma",
                         2304,   8, 256,    8192,   1e4,     0, Half,     Gated, geluTanh,
     TanhGelu, R"("attn_logit_softcapping": 50, "final_logit_softcapping": 30)"},
  {"gemma3_text gemma3 shieldgemma2 t5gemma2_decoder t5gemma2",
                         2304,   8, 256,  131072,   1e6,     0, Half,     Gated, geluTanh,
     TanhGelu, gemma3Layers},
  {"gemma3n_text gemma3n",
                         2048,   8, 256,   32768,   1e6,     0, Half,     Gated, geluTanh,
     TanhGelu, R"("rope_local_base_freq": 10000, "final_logit_softcapping": 30)",
     "Layers with an activation_sparsity_pattern above 0 cut the gate to its largest values first."},
  {"gemma4_text gemma4 gemma4_assistant diffusion_gemma_text diffusion_gemma",
                         2304,   8, 256,  131072,   1e6,     0, Half,     Gated, geluTanh,
     TanhGelu, gemma4Layers},
  {"gemma4_unified_text gemma4_unified gemma4_unified_assistant",
                         2304,   8, 256,  262144,   1e6,     0, Half,     Gated, geluTanh,
     TanhGelu, gemma4Layers},
  {"recurrent_gemma",    2560,  10,   0,       0,   1e4,   0.5, Half,     Gated, geluTanh, TanhGelu,
     R"("logits_soft_cap": 30)"},

  // Diffusion transformers, by their _class_name.
  {"FluxTransformer2DModel",
                            0,   0, 128,    1024,   1e4,     0, Adjacent, Plain, geluTanh,
     None, R"("axes_dims_rope": [16, 56, 56])"},
  {"Flux2Transformer2DModel",
                            0,   0, 128,    1024,   2e3,     0, Adjacent, Gated, "silu",
     None, R"("axes_dims_rope": [32, 32, 32, 32])"},
  {"WanTransformer3DModel WanVACETransformer3DModel WanAnimateTransformer3DModel SkyReelsV2Transformer3DModel",
                            0,   0, 128,    1024,   1e4,     0, Adjacent, Plain, geluTanh,
     Wan, {}, wanNorm},
  {"WanModel VaceWanModel",
                         2048,  16,   0,    1024,   1e4,     0, Adjacent, Plain, geluTanh,
     Wan, {}, wanNorm},
  {"ZImageTransformer2DModel",
                         3840,  30,   0,    1024,   256,     0, Adjacent, Gated, "silu",
     None, R"("axes_dims": [32, 48, 48], "qk_norm": true)"},

  // Phi.
  {"phi",                2048,  32,   0,    2048,   1e4,   0.5, Half,     Plain, "gelu_new"},
  {"phi3",               3072,  32,   0,    4096,   1e4,     1, Half,     Gated, "silu",
     YarnIsLongRope, phi3Context},
  {"phi4_multimodal",    3072,  32,   0,  131072,   1e4,     1, Half,     Gated, "silu",
     YarnIsLongRope, phi3Context},
  {"phimoe",             4096,  32,   0,  131072,   1e6,     0, Half,     Gated, "silu"},

  // Latent attention.
  {"deepseek_v2",        4096,  32,   0,    2048,   1e4,     0, Adjacent, Gated, "silu",
     KeepsPairsInPlace, deepSeekHeads},
  {"deepseek_v3 kimi_k2 kimi_k25",
                         7168, 128,   0,    4096,   1e4,     0, Adjacent, Gated, "silu",
     None, deepSeekHeads},
  {"deepseek_v32",       7168, 128,   0,  163840,   1e4,     0, Adjacent, Gated, "silu",
     None, deepSeekHeads, "The sparse indexer has a RoPE of its own, with pairing=half."},
  {"deepseek_v4",        4096,  64, 512, 1048576,   1e4, 0.125, Adjacent, Gated, "silu",
     DeepSeekV4, R"("compress_rope_theta": 160000, "swiglu_limit": 10)"},
  {"glm4_moe_lite",      2048,  20,   0,  202752,   1e4,     0, Adjacent, Gated, "silu",
     None, glmHeads},
  {"glm_moe_dsa",        6144,  64,   0,  202752,   1e4,     0, Adjacent, Gated, "silu",
     None, glmHeads},
  {"longcat_flash",      6144,  64,   0,  131072,   1e7,     0, Adjacent, Gated, "silu",
     None, deepSeekHeads},
  {"minicpm3",           2560,  40,   0,   32768,   1e4,     0, Half,     Gated, "silu",
     None, R"("qk_nope_head_dim": 64, "qk_rope_head_dim": 32, "kv_lora_rank": 256)"},
  {"mistral4",           4096,  32,   0, 1048576,   1e4,     0, Adjacent, Gated, "silu",
     None, mistral4Heads},
  {"youtu",              2048,  16,   0,  131072,   1e4,     0, Adjacent, Gated, "silu",
     None, deepSeekHeads},
  {"axk1",               7168,  64,   0,   32768,   1e4,     0, Adjacent, Gated, "silu",
     None, deepSeekHeads},
  {"axk2",               2048,  32,   0,  131072,   1e4,     0, Adjacent, Gated, "silu",
     None, R"("qk_nope_head_dim": 64, "qk_rope_head_dim": 32, "kv_lora_rank": 128)"},
  {"bailing_hybrid",     2560,  32,   0,  262144,   6e6,     0, Adjacent, Gated, "silu",
     None, deepSeekHeads},
  {"dots3_note_text dots3_note",
                         5120, 128,   0,  524288,   8e7,     0, Adjacent, Gated, "silu",
     None, dots3Heads},
  {"hy_v4 hy_v4_vl_text hy_v4_vl",
                         2816,  32,   0,  262144,   1e4,     0, Adjacent, Gated, "silu",
     None, hyV4Heads},
  {"mistral_large4_text mistral_large4",
                         6144,  64,   0, 1048576,   1e4,     0, Adjacent, Gated, "silu",
     None, mistralLarge4Heads, noRopeLayers},
  {"sarvam_mla",         4096,  64,   0,    4096,   1e4,     0, Adjacent, Gated, "silu",
     None, deepSeekHeads},

  // GLM, ERNIE and Command.
  {"glm glm4",           4096,  32, 128,  131072,   1e4,   0.5, Adjacent, Gated, "silu"},
  {"glm4_moe",           4096,  96,   0,  131072,   1e4,   0.5, Half,     Gated, "silu"},
  {"glm4v_text glm4v glm46v glmga",
                         4096,  32,   0,   32768,   1e4,     1, Adjacent, Gated, "silu",
     None, glmSections},
  {"glm4v_moe_text glm4v_moe",
                         4096,  96,   0,   65536,   1e4,   0.5, Half,     Gated, "silu",
     None, glmSections},
  {"glm_ocr_text glm_ocr",
                         1024,  16,   0,  131072,   1e4,     1, Adjacent, Gated, "silu",
     None, glmSections},
  {"ernie4_5",           1024,  16, 128,  131072,   5e5,     0, Adjacent, Gated, "silu"},
  {"ernie4_5_moe",       2560,  20,   0,  131072,   5e5,     0, Adjacent, Gated, "silu"},
  {"paddleocr_vl_text paddleocr_vl",
                         1024,  16, 128,  131072,   5e5,     0, Half,     Gated, "silu",
     None, qwen2Sections},
  {"cohere",             8192,  64,   0,    8192,   5e5,     0, Adjacent, Gated, "silu"},
  {"cohere2 aya_vision cohere2_vision",
                         8192,  64,   0,    8192,   1e4,     0, Adjacent, Gated, "silu",
     None, {}, slidingOnly},
  {"cohere2_moe",        8192,  64, 128,    8192,   1e4,     0, Adjacent, Gated, "silu",
     None, {}, "The sliding_attention layers rotate, and with prefix_dense_sliding_window_pattern 1 the dense ones."},

  // GPT.
  {"gpt_oss",            2880,  64,  64,  131072, 1.5e5,     0, Half,     Clamped, "silu",
     InterleavedGate, gptOssYarn},
  {"gpt_neox",           6144,  64,   0,    2048,   1e4,  0.25, Half,     Plain, "gelu"},
  {"gpt_neox_japanese",  2560,  32,   0,    2048,   1e4,     0, Half,     Plain, "gelu"},
  {"gptj codegen",       4096,  16,   0,    2048,   1e4,     0, Adjacent, Plain, "gelu_new",
     None, R"("rotary_dim": 64)"},
  {"roformer",            768,  12,   0,    1536,   1e4,     0, Adjacent, Plain, "gelu"},
  {"falcon",             4544,  71,   0,    2048,   1e4,     0, Half,     Plain, "gelu"},
  {"persimmon fuyu",     4096,  64,   0,   16384,   1e4,   0.5, Half,     Plain, "relu2"},

  // Types whose code ships with the checkpoint. Their configs give the sizes.
  {"chatglm",               0,   0,   0,       0,   1e4,   0.5, Adjacent, Gated, "silu"},
  {"deepseek exaone internlm internlm2 internlm3 mimo minicpm nemotron-nas orion qwen internlm2_ve "
   "internlmxcomposer2 internvl_chat minicpmo minicpmv molmo step1 step3_text step3_vl step_audio_2",
                            0,   0,   0,       0,   1e4,     1, Half,     Gated, "silu"},
  {"baichuan",              0,   0,   0,       0,   1e4,     1, Half,     Gated, "silu",
     None, {}, "Only the 7B models rotate; the 13B ones use ALiBi."},
  {"phi-msft",              0,   0,   0,       0,   1e4,     1, Half,     Plain, "gelu_new"},
  {"phi3_v phi4mm",         0,   0,   0,       0,   1e4,     1, Half,     Gated, "silu",
     YarnIsLongRope},

  // No RoPE.
  {"gpt2 gpt-sw3",
                          768,  12,   0,    1024,     0,     0, Half,     Plain, "gelu_new", NoRope},
  {"gpt_bigcode",         768,  12,   0,    1024,     0,     0, Half,     Plain, geluTanh, NoRope},
  {"gpt_neo",            2048,  16,   0,    2048,     0,     0, Half,     Plain, "gelu_new", NoRope},
  {"opt blip-2 instructblip instructblipvideo",
                          768,  12,   0,    2048,     0,     0, Half,     Plain, "relu", NoRope},
  {"bloom",                64,   8,   0,       0,     0,     0, Half,     Plain, geluTanh, NoRope},
  {"mpt",                2048,  16,   0,    2048,     0,     0, Half,     Plain, "gelu", NoRope},
  {"bart bigbird_pegasus blenderbot blenderbot-small florence2 led marian mbart mvp pegasus pegasus_x plbart "
   "prophetnet trocr biogpt xglm xlm xlnet whisper musicgen musicgen_decoder musicgen_melody "
   "musicgen_melody_decoder kosmos-2 kosmos_2_text_model pp_formulanet pp_formulanet_text",
                            0,   0,   0,       0,     0,     0, Half,     Plain, "gelu", NoRope},
  {"bert bert-generation big_bird blip blip_text_model camembert data2vec-text electra ernie git "
   "megatron-bert openai-gpt rembert roberta roberta-prelayernorm roc_bert xlm-roberta xlm-roberta-xl xmod",
                            0,   0,   0,       0,     0,     0, Half,     Plain, "gelu", NoRope},
  {"ctrl fsmt m2m_100 nllb-moe reformer seamless_m4t seamless_m4t_v2 t5 longt5 switch_transformers udop",
                            0,   0,   0,       0,     0,     0, Half,     Plain, "relu", NoRope},
  {"mt5 umt5 pix2struct pix2struct_text_model",
                            0,   0,   0,       0,     0,     0, Half,     Gated, "gelu_new", NoRope},
  {"cpmant kosmos-2.5 kosmos_2_5_text_model zamba",
                            0,   0,   0,       0,     0,     0, Half,     Gated, "gelu", NoRope},
  {"mamba mamba2 falcon_mamba inkling_text inkling_mm_model",
                            0,   0,   0,       0,     0,     0, Half,     Gated, "silu", NoRope},
  {"rwkv",                  0,   0,   0,       0,     0,     0, Half,     Plain, "relu2", NoRope},
  {"xlstm",                 0,   0,   0,       0,     0,     0, Half,     Gated, "silu",
     NoRope, R"("output_logit_soft_cap": 30)"},
  {"glm5_next_text glm5_next",
                            0,   0,   0,       0,     0,     0, Half,     Gated, "silu",
     NoRope, R"("swiglu_limit": 10)"},
  {"inkling2_text inkling2 inkling2_loop_text inkling2_loop",
                            0,   0, 128,       0,     0,     0, Half,     Gated, "silu",
     NoRope, R"("mlp_gate_softcap": 4, "mlp_up_softcap": 25, "final_logit_softcapping": 30)"},
  {"jamba",              4096,  32,   0,  262144,     0,     0, Half,     Gated, "silu", NoRope},
  {"kimi_linear kimi_k3",
                         2304,  32,   0, 1048576,     0,     0, Half,     Gated, "silu", NoRope},
  {"nemotron_h nemo_speechlm nemotron_h_omni",
                         4096,  32, 128,    4096,     0,     0, Half,     Plain, "relu2", NoRope},
};
// clang-format on

static constexpr QkNorm qkNorms[] = {
    {"qwen3 qwen3_moe qwen3_vl qwen3_vl_text qwen3_vl_moe qwen3_vl_moe_text "
     "qwen3_omni_moe qwen3_omni_moe_text "
     "qwen3_omni_moe_thinker gemma3n gemma3n_text gemma4 gemma4_text "
     "gemma4_unified gemma4_unified_text "
     "diffusion_gemma diffusion_gemma_text beam doge dots1 flint kolibri1 "
     "kolibri1_1 laguna lara_mini mellum "
     "FluxTransformer2DModel Flux2Transformer2DModel",
     "rms", 1e-6},
    {"afmoe apertus apertus1p5 apertus1p5_text exaone4 exaone4_5 exaone_moe "
     "hy_v3 lfm2 lfm2_moe lfm3",
     "rms", 1e-5},
    {"ergo", "rms", 1e-12},
    {"glm4_moe", "rms", 1e-5, "use_qk_norm"},
    {"ZImageTransformer2DModel", "rms", 1e-5, "qk_norm", /*readsEps=*/false},
    {"gemma3 gemma3_text t5gemma2 t5gemma2_decoder minimax_m3_vl "
     "minimax_m3_vl_text qwen3_next qwen3_5 qwen3_5_text "
     "qwen3_5_moe qwen3_5_moe_text qwen4 qwen4_text qwen4_exp qwen4_exp_text "
     "qwen4_moe qwen4_moe_text",
     "rms_plus_one", 1e-6},
    {"step3p5 step3p7", "rms_plus_one", 1e-5},
    {"olmo2 olmo3 olmoe", "rms", 1e-5, "", true, /*isOverAllHeads=*/true},
    {"flex_olmo olmo_hybrid minimax_m2", "rms", 1e-6, "", true,
     /*isOverAllHeads=*/true},
};

template <typename Row>
static const Row *findByType(llvm::ArrayRef<Row> rows, llvm::StringRef type) {
  for (const Row &row : rows)
    if (llvm::is_contained(llvm::split(row.types, ' '), type))
      return &row;
  return nullptr;
}

const ModelFamily *model::findModelFamily(std::string_view type) {
  return findByType<ModelFamily>(families, type);
}

const QkNorm *model::findQkNorm(std::string_view type) {
  return findByType<QkNorm>(qkNorms, type);
}

std::vector<std::string> lanewise::knownModelTypes() {
  std::vector<std::string> types;
  for (const ModelFamily &family : families)
    for (llvm::StringRef type : llvm::split(family.types, ' '))
      types.push_back(type.str());
  llvm::sort(types);
  return types;
}

std::string_view model::whyRopeIsUnsupported(std::string_view type) {
  llvm::StringRef family = type;
  family.consume_back("_text");
  return llvm::StringSwitch<Text>(family)
      .Case("nanochat", "its pairs turn the other way")
      .Cases({"ernie4_5_vl_moe", "ernie4_5_moe_vl", "cohere_compass"},
             "its position axes are neither in sections nor interleaved")
      .Case("hunyuan_vl", "the two channels of a pair take different positions")
      .Default("");
}
