#include "targets/llvm/Lockstep.h"

#include "lanewise/runtime/Schedule.h"

#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Module.h"
#include "llvm/Transforms/Utils/Local.h"

using namespace llvm;
using namespace lanewise;
using simt::waveThreads;

namespace {
/// The 32-bit words that start a frame.
enum StateWord { StopWord, PartnerWord, ValueWord, FirstLocalWord };
/// Any other stop is the number of a meeting, from 1.
constexpr uint32_t atStart = 0, finished = UINT32_MAX;
} // namespace

static bool leavesItsBlock(Instruction &instruction) {
  return any_of(instruction.users(), [&](User *user) {
    return isa<PHINode>(user) ||
           cast<Instruction>(user)->getParent() != instruction.getParent();
  });
}

/// The slots are put in the entry block, whose own values stay as they are.
static void moveValuesToMemory(Function &function) {
  SmallVector<Instruction *> values;
  SmallVector<PHINode *> phis;
  for (BasicBlock &block : drop_begin(function)) {
    append_range(phis, make_pointer_range(block.phis()));
    for (Instruction &instruction : block)
      if (leavesItsBlock(instruction))
        values.push_back(&instruction);
  }
  for (Instruction *value : values)
    DemoteRegToStack(*value);
  for (PHINode *phi : phis)
    DemotePHIToStack(phi);
}

size_t lanewise::makeResumable(Function &function, ArrayRef<Meeting> meetings,
                               unsigned frameWord) {
  BasicBlock *start = &function.getEntryBlock();
  IRBuilder<> builder(
      BasicBlock::Create(function.getContext(), "", &function, start));
  Type *word = builder.getInt32Ty();
  Value *frame = builder.CreateLoad(
      builder.getPtrTy(),
      builder.CreateConstGEP1_32(builder.getInt64Ty(), function.getArg(0),
                                 frameWord));
  auto locate = [&](size_t index) {
    return builder.CreateConstGEP1_64(word, frame, index);
  };
  Value *stop = builder.CreateLoad(word, locate(StopWord));
  builder.CreateStore(builder.getInt32(finished), locate(StopWord));
  SwitchInst *dispatch = builder.CreateSwitch(stop, start);

  SmallVector<Instruction *> exits;
  for (auto [index, meeting] : enumerate(meetings)) {
    builder.SetInsertPoint(meeting.call);
    builder.CreateStore(builder.getInt32(index + 1), locate(StopWord));
    builder.CreateStore(builder.getInt32(meeting.partnerMask),
                        locate(PartnerWord));
    if (meeting.value)
      builder.CreateStore(meeting.value->get(), locate(ValueWord));
    BasicBlock *before = meeting.call->getParent();
    before->splitBasicBlock(meeting.call);
    exits.push_back(before->getTerminator());
    builder.SetInsertPoint(meeting.call);
    if (meeting.value)
      meeting.call->replaceAllUsesWith(
          builder.CreateLoad(word, locate(ValueWord)));
    meeting.call->eraseFromParent();
  }
  moveValuesToMemory(function);
  for (auto [index, exit] : enumerate(exits)) {
    dispatch->addCase(builder.getInt32(index + 1), exit->getSuccessor(0));
    builder.SetInsertPoint(exit);
    builder.CreateRetVoid();
    exit->eraseFromParent();
  }

  size_t words = FirstLocalWord;
  builder.SetInsertPoint(dispatch);
  for (Instruction &instruction :
       make_early_inc_range(function.getEntryBlock())) {
    auto *slot = dyn_cast<AllocaInst>(&instruction);
    if (!slot)
      continue;
    for (User *access : slot->users())
      setLoadStoreAlignment(cast<Instruction>(access), Align(1));
    slot->replaceAllUsesWith(locate(words));
    words += divideCeil(
        function.getDataLayout().getTypeAllocSize(slot->getAllocatedType()), 4);
    slot->eraseFromParent();
  }
  return words;
}

namespace {
class Block {
public:
  Block(unsigned threads, size_t frameWords,
        function_ref<void(unsigned, uint32_t *)> resume)
      : threads(threads), frameWords(frameWords),
        frames(threads * frameWords, atStart), resume(resume) {}

  Status run() {
    for (;;) {
      for (unsigned first = 0; first < threads; first += waveThreads)
        LW_TRY(runWave(first));
      for (unsigned thread : seq(threads))
        if (frameOf(thread)[StopWord] != frameOf(0)[StopWord])
          return internalError("only some threads of a block reach a barrier");
      if (!isRunning(0))
        return {};
    }
  }

private:
  uint32_t *frameOf(unsigned thread) { return &frames[thread * frameWords]; }
  bool isRunning(unsigned thread) {
    return frameOf(thread)[StopWord] != finished;
  }

  /// Up to the next barrier.
  Status runWave(unsigned first) {
    auto wave = seq(first, first + waveThreads);
    for (;;) {
      uint32_t *exchange = nullptr;
      for (unsigned thread : wave) {
        if (isRunning(thread))
          resume(thread, frameOf(thread));
        if (isRunning(thread) && frameOf(thread)[PartnerWord] != 0)
          exchange = frameOf(thread);
      }
      if (!exchange)
        return {};
      for (unsigned thread : wave) {
        unsigned partner = thread ^ exchange[PartnerWord];
        if (isRunning(thread) &&
            (frameOf(thread)[StopWord] != exchange[StopWord] ||
             !isRunning(partner)))
          return internalError("only some threads of a wave reach a shuffle");
        if (thread < partner)
          std::swap(frameOf(thread)[ValueWord], frameOf(partner)[ValueWord]);
      }
    }
  }

  unsigned threads;
  size_t frameWords;
  std::vector<uint32_t> frames;
  function_ref<void(unsigned, uint32_t *)> resume;
};
} // namespace

Status lanewise::runInStep(unsigned threads, size_t frameWords,
                           function_ref<void(unsigned, uint32_t *)> resume) {
  return Block(threads, frameWords, resume).run();
}
