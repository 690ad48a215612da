// Builds StarReLU, scale * relu(x)^2 + bias, and writes it to the current
// folder for an AMD GPU and for a Tenstorrent chip.

#include <lanewise/builders/Builder.h>
#include <lanewise/emit/Compile.h>

#include <fstream>
#include <iostream>

using namespace lanewise;

static Result<Kernel> buildStarRelu() {
  Builder b("star_relu");
  ViewRef x = b.input("x", ElementType::BF16);
  ViewRef y = b.output("y", ElementType::BF16);
  Value relu = b.max(b.load(x), 0.0);
  b.store(y, b.fma(b.scalar({"scale"}), b.mul(relu, relu), b.scalar({"bias"})));
  return b.finish(); // Gives the first error of any call above, with its line.
}

static Status save(const Result<std::string> &bytes, const std::string &path) {
  LW_TRY(bytes.status());
  std::ofstream file(path, std::ios::binary);
  file << *bytes << std::flush;
  return file ? Status() : Status(StatusCode::IoError, "cannot write " + path);
}

static Status run() {
  LW_ASSIGN(Kernel kernel, buildStarRelu());
  LW_TRY(save(kernel.ir(), "star_relu.mlir"));
  LW_TRY(save(emit(kernel, Format::Hsaco, "gfx942"), "star_relu.hsaco"));
  return save(emit(kernel, Format::Header, "wormhole"),
              "ckernel_sfpu_star_relu.h");
}

int main() {
  Status status = run();
  if (!status.ok())
    std::cerr << status.toString() << '\n';
  return status.ok() ? 0 : 1;
}
