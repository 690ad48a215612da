// An f32 that is held as its bits, so that no fast-math flag applies to it.
struct Real {
  Real() = default;
  __device__ Real(float number) { __builtin_memcpy(&bits, &number, 4); }
  __device__ float number() const {
    float value;
    __builtin_memcpy(&value, &bits, 4);
    return value;
  }
  unsigned bits;
};
__device__ inline unsigned bits_of(Real x) { return x.bits; }
__device__ inline Real from_bits(unsigned bits) {
  Real x;
  x.bits = bits;
  return x;
}
