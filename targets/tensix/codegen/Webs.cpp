#include "targets/tensix/codegen/Webs.h"

#include "targets/tensix/codegen/Splats.h"
#include "targets/tensix/isa/InstructionTable.h"

namespace lanewise::tensix {

/// VD comes last, since it may be written with what the others hold.
void forEachRegister(Instruction &instruction,
                     llvm::function_ref<void(int &, bool, bool)> visit) {
  const Form &form = formOf(instruction);
  for (auto [field, operand] :
       {std::pair(&instruction.va, kVA), std::pair(&instruction.vb, kVB),
        std::pair(&instruction.vc, kVC), std::pair(&instruction.vd, kVD)})
    if ((form.reads | form.writes) & operand)
      visit(*field, form.reads & operand, form.writes & operand);
}

bool mustWait(const Task &task, const Task &next) {
  const Instruction &last = task.back().instruction;
  return formOf(last).timing == Timing::MultiplyAdd &&
         readsRegister(next.front().instruction, last.vd);
}

static void measureWebs(Chain &chain) {
  chain.webs.assign(chain.webs.size(), {INT_MAX, 0});
  for (int place = 0; place < std::ssize(chain.tasks); ++place)
    for (Issued &issued : chain.tasks[place])
      forEachRegister(issued.instruction, [&](int &reg, bool, bool) {
        if (reg < kRegisterCount)
          return;
        Web &web = chain.webs[reg - kRegisterCount];
        web = {std::min(web.first, place), place};
      });
}

Chain findWebs(const Stream &stream, RegisterSet working) {
  Chain chain;
  std::array<int, kGeneralRegisterCount> current = {};
  bool isUnderFlags = false;
  for (Issued issued : stream.instructions()) {
    Instruction &instruction = issued.instruction;
    if (instruction.opcode == Opcode::SFPNOP)
      continue;
    bool setsFlags = formOf(instruction).has(kWritesFlags);
    // Disabled lanes keep the old value. A test's own result is never used.
    bool keepsSome = isUnderFlags && !setsFlags;
    forEachRegister(instruction, [&](int &reg, bool isRead, bool) {
      if (!isGeneral(reg) || !working[reg])
        return;
      if (!isRead && !keepsSome) {
        current[reg] = kRegisterCount + chain.webs.size();
        chain.webs.emplace_back();
      }
      reg = current[reg];
    });
    (isUnderFlags ? chain.tasks.back() : chain.tasks.emplace_back())
        .push_back(issued);
    if (setsFlags)
      isUnderFlags = instruction.opcode != Opcode::SFPENCC;
  }
  measureWebs(chain);
  return chain;
}

Chain splitLongestWeb(Chain chain) {
  auto longest = llvm::max_element(chain.webs, [](Web a, Web b) {
    return a.last - a.first < b.last - b.first;
  });
  int before = kRegisterCount + (longest - chain.webs.begin());
  int after = kRegisterCount + chain.webs.size();
  int middle = (longest->first + longest->last) / 2 + 1;
  for (Task &task : llvm::drop_begin(chain.tasks, middle))
    for (Issued &issued : task)
      forEachRegister(issued.instruction, [&](int &reg, bool, bool) {
        reg = reg == before ? after : reg;
      });
  chain.tasks.insert(chain.tasks.begin() + middle,
                     {{{.opcode = Opcode::SFPMOV, .vd = after, .vc = before},
                       {},
                       "make way for the next vector"}});
  chain.webs.emplace_back();
  measureWebs(chain);
  return chain;
}

} // namespace lanewise::tensix
