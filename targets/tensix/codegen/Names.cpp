#include "targets/tensix/codegen/Names.h"

#include "support/Text.h"
#include "llvm/ADT/StringExtras.h"

namespace lanewise::tensix {

static std::string nameValue(const Graph &graph, NodeId id) {
  const Node &node = graph[id];
  if (node.splat)
    return node.splat->text;
  std::string name = formatText("v{0}", node.number);
  return graph.back().copy == 0 ? name : name + char('a' + node.copy);
}

std::string fillComment(llvm::StringRef pattern, const Graph &graph,
                        NodeId id) {
  std::string comment;
  for (llvm::StringRef rest = pattern; !rest.empty();) {
    auto [literal, after] = rest.split('@');
    comment += literal;
    if (!after.empty())
      comment += nameValue(
          graph,
          after.front() == 'r' ? id : graph[id].operands[after.front() - '0']);
    rest = after.substr(1);
  }
  return comment;
}

std::vector<Step> withComments(const Stream &stream, const Graph &graph) {
  std::vector<Step> steps;
  for (const Issued &issued : stream.instructions())
    steps.push_back({issued.instruction, issued.immediate,
                     fillComment(issued.comment, graph, issued.node)});
  return steps;
}

/// -0.25 gives k_minus_0_25.
static std::string nameSplat(const Splat &splat) {
  std::string name = "k_";
  for (char c : splat.text) {
    if (c == '-')
      name += "minus_";
    else if (c != '+')
      name += llvm::isAlnum(c) ? c : '_';
  }
  return name;
}

void addRegister(std::vector<RegisterUse> &registers, int reg,
                 const Splat *owner) {
  std::string name = owner ? nameSplat(*owner) : formatText("t{0}", reg);
  while (llvm::any_of(registers,
                      [&](const RegisterUse &use) { return use.name == name; }))
    name += formatText("_{0}", reg);
  registers.push_back({.number = reg, .name = std::move(name)});
}

} // namespace lanewise::tensix
