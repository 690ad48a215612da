// Reads and writes the `init` and `final` objects of simulator cases.

#include "targets/tensix/sim/StateJson.h"

#include "support/Text.h"
#include "llvm/ADT/StringExtras.h"

namespace lanewise::tensix {
namespace {

constexpr size_t kMaxListLength = 200'000;

using Reader = llvm::function_ref<Status(const Json &)>;

int cellBits(DstMode mode) { return mode == DstMode::BF16 ? 16 : 32; }

Status expected(const std::string &what, const Json &found) {
  return invalidArgument(formatText("expected {0}, found {1}", what,
                                    found.is_structured()
                                        ? std::string("an ") + found.type_name()
                                        : quote(found.dump())));
}

/// Reads the member if it is there, and names it in an error.
Status readMember(const Json &object, const char *key, Reader reader) {
  auto member = object.find(key);
  return member == object.end() ? Status() : reader(*member).in(key);
}

template <typename T>
Status readNumber(const Json &object, const char *key, int min, int max,
                  T &number) {
  return readMember(object, key, [&](const Json &value) -> Status {
    std::optional<int64_t> whole =
        value.is_boolean() && max == 1 ? value.get<bool>() : asInteger(value);
    if (!whole || *whole < min || *whole > max)
      return expected(formatText("a whole number from {0} to {1}", min, max),
                      value);
    number = static_cast<T>(*whole);
    return {};
  });
}

Status readBool(const Json &value, bool &flag) {
  if (!value.is_boolean())
    return expected("true or false", value);
  flag = value.get<bool>();
  return {};
}

/// A single number stands for itself in every position.
Status readList(const Json &list, llvm::MutableArrayRef<uint32_t> numbers,
                int bits = 32) {
  LW_ASSIGN(std::vector<uint32_t> given, readHexList(list, bits));
  if (given.size() == 1)
    given.resize(numbers.size(), uint32_t{given.front()});
  if (given.size() != numbers.size())
    return invalidArgument(formatText(
        "expected 1{0} hex numbers, found {1}",
        numbers.size() > 1 ? formatText(" or {0}", numbers.size()) : "",
        given.size()));
  llvm::copy(given, numbers.begin());
  return {};
}

/// Reads an object whose keys are decimal numbers below `count`.
Status readNumbered(const Json &object, int count,
                    llvm::function_ref<Status(int, const Json &)> reader) {
  if (!object.is_object())
    return expected("an object", object);
  for (const auto &member : object.items()) {
    int index = -1;
    if (!llvm::to_integer(member.key(), index, 10) || index < 0 ||
        index >= count || member.key() != std::to_string(index))
      return invalidArgument(formatText("key {0} is not a number from 0 to {1}",
                                        quote(member.key()), count - 1));
    LW_TRY(reader(index, member.value()).in(member.key()));
  }
  return {};
}

Status readRegisters(const Json &registers, State &state) {
  return readNumbered(registers, kRegisterCount,
                      [&](int reg, const Json &list) {
                        return readList(list, state.lreg[reg]);
                      });
}

Status readRows(const Json &rows, State &state) {
  auto readRow = [&](int row, const Json &list) -> Status {
    Row cells;
    LW_TRY(readList(list, cells, cellBits(state.mode)));
    state.dst.writeRow(state.mode, row, cells);
    return {};
  };
  return readNumbered(rows, dstRowCount(state.mode), readRow);
}

Status readFlagStack(const Json &stack, State &state) {
  if (!stack.is_array() || stack.size() > kFlagStackDepth)
    return expected("an array of at most 8 entries", stack);
  state.flagStack.clear();
  for (const Json &entry : stack) {
    if (!entry.is_array() || entry.size() != 2)
      return expected("[flags_enabled, flags]", entry);
    Flags &flags = state.flagStack.emplace_back();
    LW_TRY(readBool(entry[0], flags.enabled));
    LW_TRY(readList(entry[1], flags.lanes));
  }
  return {};
}

Status readAddressSlots(const Json &slots, State &state) {
  auto readSlot = [&](int index, const Json &fields) {
    AddressSlot &slot = state.addressSlots[index];
    LW_TRY(checkKeys(fields, {"incr", "cr", "clear", "c_to_cr"}));
    LW_TRY(readNumber(fields, "incr", -kDstAddresses, kDstAddresses - 1,
                      slot.increment));
    LW_TRY(readNumber(fields, "cr", 0, 1, slot.fromSaved));
    LW_TRY(readNumber(fields, "clear", 0, 1, slot.clear));
    return readNumber(fields, "c_to_cr", 0, 1, slot.toSaved);
  };
  return readNumbered(slots, kAddressSlotCount, readSlot);
}

std::vector<std::string> sharedKeys() {
  return {"lreg",       "dst",  "flags",   "flags_enabled",
          "flag_stack", "prng", "rwc_dst", "rwc_dst_cr"};
}

Status readSharedKeys(const Json &object, State &state) {
  LW_TRY(readMember(object, "lreg", [&](const Json &value) {
    return readRegisters(value, state);
  }));
  LW_TRY(readMember(object, "dst",
                    [&](const Json &value) { return readRows(value, state); }));
  LW_TRY(readMember(object, "flags", [&](const Json &value) {
    return readList(value, state.flags.lanes);
  }));
  LW_TRY(readMember(object, "flags_enabled", [&](const Json &value) {
    return readBool(value, state.flags.enabled);
  }));
  LW_TRY(readMember(object, "flag_stack", [&](const Json &value) {
    return readFlagStack(value, state);
  }));
  LW_TRY(readMember(object, "prng", [&](const Json &value) {
    return readList(value, state.prng);
  }));
  LW_TRY(readNumber(object, "rwc_dst", 0, kDstAddresses - 1, state.counter));
  return readNumber(object, "rwc_dst_cr", 0, kDstAddresses - 1,
                    state.savedCounter);
}

std::string printList(llvm::ArrayRef<uint32_t> numbers, int bits = 32) {
  std::string text;
  for (uint32_t number :
       llvm::all_equal(numbers) ? numbers.take_front() : numbers)
    text += (text.empty() ? "" : " ") +
            llvm::utohexstr(number, /*LowerCase=*/true, bits / 4);
  return text;
}

} // namespace

Result<std::vector<uint32_t>> readHexList(const Json &list, int bits) {
  if (!list.is_string())
    return expected("a string of hex numbers", list);
  std::vector<uint32_t> numbers;
  for (auto [text, rest] = llvm::getToken(list.get_ref<const std::string &>());
       !text.empty(); std::tie(text, rest) = llvm::getToken(rest)) {
    if (numbers.size() == kMaxListLength)
      return invalidArgument(
          formatText("a list holds at most {0} numbers", kMaxListLength));
    llvm::StringRef digits = text;
    digits.consume_front_insensitive("0x");
    uint64_t number = 0;
    if (digits.getAsInteger(16, number) || number >> bits != 0)
      return invalidArgument(formatText(
          "{0} is not a hex number of at most {1} bits", quote(text), bits));
    numbers.push_back(number);
  }
  return numbers;
}

Status checkKeys(const Json &object, llvm::ArrayRef<std::string> keys) {
  if (!object.is_object())
    return expected("an object", object);
  for (const auto &member : object.items())
    if (!llvm::is_contained(keys, member.key()))
      return unknownChoice("key", member.key(), keys);
  return {};
}

Status readInitialState(const Json &init, Chip chip, State &state) {
  std::vector<std::string> keys = sharedKeys();
  keys.insert(keys.end(),
              {"prng_seed", "dst_offset", "addr_mod", "addr_mod_base"});
  LW_TRY(checkKeys(init, keys));
  // `prng` comes later, and so wins over the seed.
  LW_TRY(readMember(init, "prng_seed", [&](const Json &value) -> Status {
    uint32_t seed = 0;
    LW_TRY(readList(value, seed));
    state.seedPrng(seed);
    return {};
  }));
  auto boot = state.lreg;
  LW_TRY(readSharedKeys(init, state));
  for (int reg :
       {kGeneralRegisterCount, lreg::kZero, lreg::kOne, lreg::kTwiceLane})
    if (state.lreg[reg] != boot[reg])
      return invalidArgument(formatText("lreg: {0} is read-only", reg));
  LW_TRY(readMember(init, "addr_mod", [&](const Json &value) {
    return readAddressSlots(value, state);
  }));
  LW_TRY(readNumber(init, "addr_mod_base", 0, 1, state.upperSlots));
  if (state.upperSlots && chip != Chip::Wormhole)
    return invalidArgument("addr_mod_base: only wormhole has this setting");
  return readNumber(init, "dst_offset", 0, kDstAddresses - 1, state.dstOffset);
}

Status readFinalState(const Json &final, State &state) {
  LW_TRY(checkKeys(final, sharedKeys()));
  return readSharedKeys(final, state);
}

Json describeChanges(const State &before, const State &after) {
  Json changes = Json::object();
  for (int reg = 0; reg < kRegisterCount; ++reg)
    if (after.lreg[reg] != before.lreg[reg])
      changes["lreg"][std::to_string(reg)] = printList(after.lreg[reg]);
  int rowsToCompare = after.dst == before.dst ? 0 : dstRowCount(after.mode);
  for (int row = 0; row < rowsToCompare; ++row)
    if (Row cells = after.dst.readRow(after.mode, row);
        cells != before.dst.readRow(after.mode, row))
      changes["dst"][std::to_string(row)] =
          printList(cells, cellBits(after.mode));
  if (after.prng != before.prng)
    changes["prng"] = printList(after.prng);
  if (after.flags.enabled != before.flags.enabled)
    changes["flags_enabled"] = after.flags.enabled;
  if (after.flags.lanes != before.flags.lanes)
    changes["flags"] = printList(after.flags.lanes);
  if (after.flagStack != before.flagStack) {
    Json &stack = changes["flag_stack"] = Json::array();
    for (const Flags &flags : after.flagStack)
      stack.push_back(Json::array({flags.enabled, printList(flags.lanes)}));
  }
  if (after.counter != before.counter)
    changes["rwc_dst"] = after.counter;
  if (after.savedCounter != before.savedCounter)
    changes["rwc_dst_cr"] = after.savedCounter;
  return changes;
}

} // namespace lanewise::tensix
