#include "targets/tensix/codegen/Splats.h"

#include "lowering/sfpu/Arithmetic.h"
#include "support/Text.h"

#include <bit>

#include <charconv>

namespace lanewise::tensix {

static Instruction loadImmediate(int mode, uint32_t immediate) {
  return {.opcode = Opcode::SFPLOADI, .mod = mode, .imm = int(immediate)};
}

std::optional<Instruction> loadInOne(uint32_t bits) {
  uint32_t low = bits & 0xffff;
  if (low == 0)
    return loadImmediate(mod::kLoadBf16, bits >> 16);
  if (bits == low)
    return loadImmediate(mod::kLoadUnsigned, low);
  if (llvm::isInt<16>(int32_t(bits)))
    return loadImmediate(mod::kLoadSigned, low);
  int halfExponent = exponentField(bits) - kExponentBias + 15;
  if ((bits & 0x1fff) == 0 && halfExponent > 0 && halfExponent < 31)
    return loadImmediate(mod::kLoadFp16, (bits >> 16 & 0x8000) |
                                             halfExponent << 10 |
                                             (bits >> 13 & 0x3ff));
  return std::nullopt;
}

static int builtInRegister(uint32_t bits) {
  if (bits == 0)
    return lreg::kZero;
  if (bits == std::bit_cast<uint32_t>(0.8373F))
    return kGeneralRegisterCount;
  if (bits == kOne)
    return lreg::kOne;
  return bits == (kSignBit | kOne) ? lreg::kMinusOne : kNoRegister;
}

static std::string show(uint32_t bits, bool isFloat) {
  if (isFloat) {
    std::array<char, 16> text;
    return {text.data(), std::to_chars(text.data(), text.data() + text.size(),
                                       std::bit_cast<float>(bits),
                                       std::chars_format::general, 6)
                             .ptr};
  }
  return llvm::isInt<12>(int32_t(bits)) ? std::to_string(int32_t(bits))
                                        : formatText("{0:x}", bits);
}

static llvm::SmallVector<Step, 2> loadInTwo(uint32_t bits) {
  return {{loadImmediate(mod::kLoadBf16, bits >> 16), {}, "@r, high half"},
          {loadImmediate(mod::kLoadLow, bits & 0xffff), {}, "@r, low half"}};
}

Splat constantSplat(uint32_t bits, bool isFloat) {
  Splat splat{loadInTwo(bits), show(bits, isFloat), builtInRegister(bits)};
  if (std::optional<Instruction> load = loadInOne(bits))
    splat.fill = {{*load, {}, "@r"}};
  return splat;
}

Splat scalarSplat(std::string name, unsigned high, unsigned low) {
  Splat splat{loadInTwo(0), std::move(name)};
  splat.fill[0].immediate = high;
  splat.fill[1].immediate = low;
  return splat;
}

RegisterSet workingRegisters(const Homes &homes) {
  RegisterSet working = RegisterSet().set();
  for (int home : llvm::make_filter_range(homes, isGeneral))
    working.reset(home);
  return working;
}

bool canServe(int home, const Port &port) {
  if (home == kNoRegister || port.fixed != kNoRegister)
    return home != kNoRegister && home == port.fixed;
  if (port.use == Use::Swap)
    return !isGeneral(home);
  return port.use == Use::Read ||
         (port.use == Use::Store && home < lreg::kFirstProgrammable);
}

/// The instructions that `user` needs in order to get `splat` from `home`.
static int costOfUse(const Node &user, NodeId id, const Splat &splat,
                     int home) {
  int best = std::numeric_limits<int>::max();
  for (const Variant &variant : user.computation->variants) {
    int cost = 0;
    for (const Port &port : variant.ports)
      if (port.hasOperand() && user.operands[port.operand] == id &&
          !canServe(home, port))
        cost += home == kNoRegister ? splat.fill.size() : 1;
    best = std::min(best, cost);
  }
  return best;
}

namespace {
/// The instructions that a splat saves in each kind of home.
struct Savings {
  NodeId id = 0;
  int inGeneral = 0;
  int inConstant = 0;
};
} // namespace

static std::vector<Savings> estimateSavings(const Graph &graph) {
  std::vector<Savings> savings(graph.size());
  for (const Node &user : graph) {
    for (NodeId id : user.operands) {
      const Splat *splat = graph[id].splat.get();
      if (!splat || splat->builtIn != kNoRegister || splat->changesEachStep)
        continue;
      auto savedIn = [&](int home) {
        return costOfUse(user, id, *splat, kNoRegister) -
               costOfUse(user, id, *splat, home);
      };
      savings[id].id = id;
      savings[id].inGeneral += savedIn(std::max(splat->wanted, 0));
      if (splat->wanted == kNoRegister)
        savings[id].inConstant += savedIn(lreg::kFirstProgrammable);
    }
  }
  llvm::erase_if(savings, [](const Savings &each) {
    return each.inGeneral == 0 && each.inConstant == 0;
  });
  return savings;
}

/// The highest score comes first.
static void sortBy(std::vector<Savings> &savings,
                   int (*score)(const Savings &)) {
  llvm::sort(savings, [&](const Savings &a, const Savings &b) {
    return std::pair(score(b), a.id) < std::pair(score(a), b.id);
  });
}

static std::vector<int> registersForHomes(const Graph &graph) {
  RegisterSet isFixed = fixedRegisters(graph);
  std::vector<int> registers;
  // Fewer than three cannot even hold a multiply-add's operands.
  for (int reg = 3; reg < kGeneralRegisterCount; ++reg)
    if (!isFixed[reg])
      registers.push_back(reg);
  return registers;
}

std::vector<Homes> proposeHomes(const Graph &graph) {
  Homes homes;
  for (const Node &node : graph)
    homes.push_back(node.splat ? node.splat->builtIn : kNoRegister);
  std::vector<Savings> savings = estimateSavings(graph);

  // A constant register goes first to what no other kind could help.
  sortBy(savings, [](const Savings &each) {
    return 3 * each.inConstant - 2 * each.inGeneral;
  });
  int constant = lreg::kFirstProgrammable;
  for (const Savings &each : savings)
    if (each.inConstant > 0 && constant <= lreg::kLastProgrammable)
      homes[each.id] = constant++;

  sortBy(savings, [](const Savings &each) { return each.inGeneral; });
  std::vector<Homes> choices = {homes};
  std::vector<int> available = registersForHomes(graph);
  for (const Savings &each : savings) {
    int wanted = graph[each.id].splat->wanted;
    if (each.inGeneral == 0 || homes[each.id] != kNoRegister ||
        (wanted == kNoRegister ? available.empty()
                               : llvm::is_contained(homes, wanted)))
      continue;
    homes[each.id] = wanted == kNoRegister ? available.back() : wanted;
    llvm::erase(available, homes[each.id]);
    choices.push_back(homes);
  }
  return choices;
}

} // namespace lanewise::tensix
