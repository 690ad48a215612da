#include <cstdint>

// The run-time arguments that all cores share, in order.
struct Arguments {
  uint32_t taken = 0;

  uint32_t operator()() { return get_common_arg_val<uint32_t>(taken++); }
};

// This core's share of the calls, as an index into nested loops.
struct Walk {
  uint32_t left = get_arg_val<uint32_t>(1);
  uint32_t extent[kLoops];
  uint32_t index[kLoops];

  explicit Walk(Arguments &next) {
    for (uint32_t &each : extent)
      each = next();
    uint32_t first = get_arg_val<uint32_t>(0);
    for (uint32_t loop = kLoops; loop-- > 0; first /= extent[loop])
      index[loop] = first % extent[loop];
  }

  void step() {
    --left;
    for (uint32_t loop = kLoops; loop-- > 0 && ++index[loop] == extent[loop];)
      index[loop] = 0;
  }
};

// A number that grows evenly with each loop's index. It stays among the
// arguments, since a core has only a few KiB of stack.
struct Affine {
  uint32_t place;

  explicit Affine(Arguments &next) : place(next.taken) {
    next.taken += 1 + kLoops;
  }

  uint32_t at(const Walk &walk) const {
    Arguments next{place};
    uint32_t sum = next();
    for (uint32_t index : walk.index)
      sum += index * next();
    return sum;
  }
};
