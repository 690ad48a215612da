// The instruction table, through the encoder, decoder and disassembler.

#include "targets/tensix/isa/Encoding.h"

#include "tests/StatusMatchers.h"

#include <random>
#include <set>

namespace lanewise::tensix {
namespace {

using enum Opcode;
using enum Chip;

TEST(TensixEncoding, GivesTheWordsOfTheVendorsMacros) {
  std::pair<Instruction, uint32_t> words[] = {
      {{.opcode = SFPMAD, .vd = 4, .va = 1, .vb = 2, .vc = 3}, 0x84012340},
      {{.opcode = SFPLOADI, .vd = 2, .mod = 8, .imm = 0xabcd}, 0x7128abcd},
      {{.opcode = SFPMULI, .vd = 5, .imm = 0x3f80}, 0x743f8050},
      {{.opcode = SFPIADD, .vd = 1, .vc = 2, .mod = 5, .imm = -1}, 0x79fff215},
      {{.opcode = SFPSTOCHRND, .vd = 1, .vb = 3, .vc = 2, .mod = 1},
       0x8e003211},
      {{.opcode = SFPLUT, .vd = 7, .mod = 4}, 0x73740000},
      {{.opcode = SETRWC, .mod = 4, .imm = 8, .index = 4}, 0x37120004},
      {stepCounter(2), 0x38008000},
      {recordReplay(6, 5, /*execute=*/true), 0x04018053},
      {playReplay(0, 32), 0x04000200},
  };
  for (Chip chip : {Wormhole, Blackhole})
    for (const auto &[instruction, word] : words) {
      EXPECT_EQ(valueOf(encode(chip, instruction)), word);
      EXPECT_EQ(valueOf(decode(chip, word)), instruction) << formatWord(word);
    }
}

TEST(TensixEncoding, PlacesAddressingByChip) {
  auto store = [](Chip chip) {
    return valueOf(encode(chip, {.opcode = SFPSTORE,
                                 .vd = 1,
                                 .imm = 2,
                                 .addrMode = addressModeOfSlot(chip, 6)}));
  };
  EXPECT_EQ(store(Wormhole), 0x72108002U);
  EXPECT_EQ(store(Blackhole), 0x7210c002U);
  auto program = [](Chip chip) {
    return valueOf(encode(
        chip, programAddressSlot(chip, 6, {.increment = -2, .toSaved = true})));
  };
  EXPECT_EQ(program(Wormhole), 0xb21d13feU);
  EXPECT_EQ(program(Blackhole), 0xb22213feU);
}

TEST(TensixEncoding, EveryFormRoundTrips) {
  std::mt19937 random(1); // NOLINT(bugprone-random-generator-seed)
  std::set<const Form *> seen;
  for (const Form &form : instructionTable())
    for (int trial = 0; trial < 3000 && !seen.contains(&form); ++trial) {
      uint32_t word = static_cast<uint32_t>(form.opcode) << 24;
      for (const Argument &argument : form.arguments)
        if (random() % 4 != 0 && (argument.field != Field::Imm || trial % 2))
          word |= random() % (1U << argument.width) << argument.shift;
      Result<Instruction> instruction = decode(Blackhole, word);
      if (!instruction.ok())
        continue;
      EXPECT_EQ(valueOf(encode(Blackhole, *instruction)), word);
      seen.insert(&formOf(*instruction));
    }
  EXPECT_EQ(seen.size(), instructionTable().size());
}

TEST(TensixEncoding, NoModifierHasTwoForms) {
  for (const Form &form : instructionTable())
    for (int mod = 0; mod < 16; ++mod)
      if (form.modifiersOn(Blackhole) >> mod & 1) {
        EXPECT_EQ(findForm(Blackhole, form.opcode, mod), &form) << form.name;
      }
}

TEST(TensixEncoding, RefusesWhatTheChipLacks) {
  std::pair<Instruction, const char *> refused[] = {
      {{.opcode = SFPARECIP}, "wormhole has no SFPARECIP"},
      {{.opcode = SFPSHFT, .mod = 5},
       "mod=5 is not supported; valid on wormhole: 0, 1"},
      {{.opcode = SFPIADD, .mod = 5, .imm = 2048}, "valid: -2048 to 2047"},
      {{.opcode = SFPMOV, .vd = 12}, "vd=12"},
      {{.opcode = SFPMOV, .va = 1}, "va=1 is not supported; it must be 0"},
      {{.opcode = SFPMUL, .vc = 1}, "vc=1 is not supported; valid: 9"},
      {{.opcode = SFPADD, .va = 1, .vb = 2}, "va or vb must be 10"},
      {{.opcode = SFPLOAD, .addrMode = 7}, "valid: 0 to 3"},
      {{.opcode = SFPLOAD, .imm = 1}, "addresses are even"},
      {{.opcode = SFPCONFIG, .vd = 12, .mod = 1}, "valid: 11, 15"},
      {playReplay(0, 33), "valid: 1 to 32"},
      {stepCounter(16), "valid: 0 to 15"},
  };
  for (const auto &[instruction, message] : refused)
    EXPECT_THAT(encode(Wormhole, instruction), FailsWith(message));
}

TEST(TensixEncoding, RefusesWordsThatAreNotModelled) {
  EXPECT_THAT(decode(Blackhole, 0x93000000), FailsWith("opcode 0x93"));
  // Stochastic rounding, and a step of the matrix unit's counter.
  EXPECT_THAT(decode(Blackhole, 0x8e200001), FailsWith("bits 00200000"));
  EXPECT_THAT(decode(Blackhole, 0x38000040), FailsWith("bits 00000040"));
  EXPECT_THAT(decode(Wormhole, 0x70002000), FailsWith("bits 00002000"));
}

TEST(TensixEncoding, Disassembles) {
  auto text = [](uint32_t word) {
    return disassemble(valueOf(decode(Blackhole, word)));
  };
  EXPECT_EQ(text(0x84012341), "SFPMAD va=L1 vb=L2 vc=L3 vd=L4 mod=1");
  EXPECT_EQ(text(0x79fff215), "SFPIADD imm=-1 vc=L2 vd=L1 mod=5");
  EXPECT_EQ(text(0x71003f80), "SFPLOADI vd=L0 imm=0x3f80");
  EXPECT_EQ(text(0x8f000000), "SFPNOP");
}

TEST(TensixEncoding, KnowsImplicitAndConstantRegisters) {
  Instruction lut = {.opcode = SFPLUT, .vd = 5, .mod = mod::kLutKeepSign};
  EXPECT_TRUE(readsRegister(lut, 3));
  EXPECT_FALSE(readsRegister(lut, 5));
  EXPECT_TRUE(writesRegister(lut, 5));
  Instruction clamp = {.opcode = SFPSWAP, .vd = 1, .vc = 12, .mod = 1};
  EXPECT_TRUE(writesRegister(clamp, 1));
  EXPECT_FALSE(writesRegister(clamp, 12));
  EXPECT_TRUE(writesRegister({.opcode = SFPCONFIG, .vd = 12}, 12));
}

} // namespace
} // namespace lanewise::tensix
