#include "emit/model/ModelReport.h"

#include "builders/SpecJson.h"
#include "lanewise/builders/rope/RopeFrequencies.h"
#include "lanewise/support/Json.h"
#include "lanewise/support/Version.h"
#include "support/Text.h"
#include "llvm/ADT/StringExtras.h"

using namespace lanewise;

//===----------------------------------------------------------------------===//
// Text
//===----------------------------------------------------------------------===//

static std::string shortValue(const std::string &value) {
  constexpr size_t longestList = 4;
  size_t items = llvm::count(value, ',') + 1;
  if (!llvm::all_of(value, llvm::isPrint))
    return quote(value);
  return items > longestList ? formatText("{0} numbers", items) : value;
}

static std::string describeSection(const std::string &title,
                                   const std::vector<Finding> &findings) {
  std::string text = title + "\n";
  for (const Finding &finding : findings)
    text += formatText("  {0,-32} {1,-17} {2}\n", finding.name,
                       shortValue(finding.value), finding.source);
  return text;
}

static std::string describeKernel(const ModelKernel &kernel,
                                  const std::vector<Finding> &more = {}) {
  std::string title = "\n" + kernel.name;
  if (kernel.name != kernel.kernel)
    title += formatText(" (kernel {0})", kernel.kernel);
  std::vector<Finding> findings = kernel.findings;
  llvm::append_range(findings, more);
  return describeSection(title, findings);
}

static std::string describeRope(const ModelRope &rope) {
  const RopeScaling &scaling = rope.config.scaling;
  return describeKernel(
      rope, {{"amplitude", formatText("{0:f7}", ropeAmplitude(scaling)),
              scaling.attentionFactor ? "attention_factor"
                                      : "follows from the scaling"},
             {"positions", std::to_string(rope.context), rope.contextSource}});
}

std::string lanewise::describeModel(const Model &model) {
  std::vector<Finding> findings = {model.type};
  if (model.hiddenAct)
    findings.push_back(*model.hiddenAct);
  std::string text = describeSection("model", findings);
  for (const ModelRope &rope : model.ropes)
    text += describeRope(rope);
  std::vector<const ModelKernel *> kernels = model.kernels();
  for (const ModelKernel *kernel :
       llvm::drop_begin(kernels, model.ropes.size()))
    text += describeKernel(*kernel);
  if (!model.notes.empty())
    text += "\n" + llvm::join(model.notes, "\n") + "\n";
  return text;
}

//===----------------------------------------------------------------------===//
// JSON
//===----------------------------------------------------------------------===//

static Json textOrNull(const std::string &text) {
  return text.empty() ? Json() : Json(text);
}

static Json kernelToJson(const ModelKernel &kernel) {
  Json sources = Json::object();
  for (const Finding &finding : kernel.findings)
    sources[finding.name] = finding.source;
  return {{"name", kernel.name},
          {"spec", toJson(kernel.spec())},
          {"sources", sources}};
}

static Json ropeToJson(const ModelRope &rope) {
  const RopeConfig &config = rope.config;
  std::vector<int64_t> sections, axisDims;
  for (int64_t pairs : config.sections)
    (config.restartsFrequencies ? axisDims : sections)
        .push_back(config.restartsFrequencies ? 2 * pairs : pairs);
  return {{"layer_type", textOrNull(rope.layerType)},
          {"variant", textOrNull(rope.variant)},
          {"name", rope.name},
          {"pairing", nameOf(config.pairing)},
          {"head_dim", config.headDim},
          {"rotary_dim", config.rotaryDim},
          {"rotary_offset", config.rotaryOffset},
          {"theta", config.theta},
          {"scaling", nameOf(config.scaling.kind)},
          {"axes_dims", axisDims},
          {"mrope_section", sections},
          {"mrope_interleaved", config.interleavedSections},
          {"max_positions", rope.context},
          {"amplitude", ropeAmplitude(config.scaling)},
          {"inv_freq", ropeFrequencies(config, rope.context)}};
}

std::string lanewise::printModelJson(const Model &model) {
  Json ropes = Json::array(), kernels = Json::array();
  for (const ModelRope &rope : model.ropes)
    ropes.push_back(ropeToJson(rope));
  for (const ModelKernel *kernel : model.kernels())
    kernels.push_back(kernelToJson(*kernel));
  return printJson(
      {{"version", formatVersion},
       {"model_type", textOrNull(model.type.value)},
       {"head_dim", model.headDim},
       {"hidden_act", model.hiddenAct ? Json(model.hiddenAct->value) : Json()},
       {"activation",
        model.activation ? Json(model.activation->kernel) : Json()},
       {"ropes", ropes},
       {"kernels", kernels},
       {"warnings", model.warnings},
       {"notes", model.notes}});
}
