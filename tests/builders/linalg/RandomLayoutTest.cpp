// Random TOSA programs that move elements about. Each is evaluated eagerly on
// whole tensors while it is written, then lowered by upstream's passes,
// imported and run. The importer may refuse it, but what imports must take its
// tensors in their own shapes, and give the same result.

#include "lanewise/builders/MlirInput.h"
#include "lanewise/verify/run/Run.h"
#include "support/Text.h"
#include "tests/StatusMatchers.h"
#include "tests/builders/linalg/HostPasses.h"
#include "llvm/ADT/StringExtras.h"

#include <numeric>
#include <random>

using namespace lanewise;

namespace {

struct Node {
  std::string name;
  Tensor value;
};

/// The element at `index`, where a dimension of 1 is broadcast.
double at(const Tensor &tensor, const Shape &index) {
  size_t flat = 0;
  for (auto [extent, i] : llvm::zip_equal(tensor.shape(), index))
    flat = flat * extent + i % extent;
  return tensor.get(flat);
}

Tensor tabulate(const Shape &shape, llvm::function_ref<double(Shape)> element) {
  Tensor tensor(ElementType::F32, shape);
  for (size_t flat = 0; flat < tensor.size(); ++flat) {
    Shape index(shape.size());
    for (size_t dim = shape.size(), rest = flat; dim-- > 0; rest /= shape[dim])
      index[dim] = rest % shape[dim];
    tensor.set(flat, element(index));
  }
  return tensor;
}

class Program {
public:
  explicit Program(unsigned seed) : random(seed), hasDynamicDims(pick(2) == 0) {
    Shape shape(1 + pick(4));
    for (int64_t &extent : shape)
      extent = Shape{
          1, 2, 3, 4, 5, 6, 7, 7, 10, 35}[pick(shape.size() < 4 ? 10 : 8)];
    Node result = generate(shape, 3);
    expected = result.value;
    if (splitsByConstants)
      inputs["y"] = Tensor(ElementType::F32, shape);
    text = formatText("func.func @f({0}) -> {1} {{\n{2}return {3} : {1}\n}\n",
                      llvm::join(arguments, ", "), typeOf(shape), body,
                      result.name);
  }

  std::string text;
  TensorMap inputs;
  Tensor expected;

private:
  size_t pick(size_t count) { return random() % count; }
  bool isDynamic(int64_t extent) const {
    return hasDynamicDims && (extent % 7 == 0 || extent % 5 == 0);
  }
  size_t countDynamic(const Shape &shape) const {
    return llvm::count_if(shape, [&](int64_t n) { return isDynamic(n); });
  }
  std::string typeOf(const Shape &shape) const {
    std::string type = "tensor<";
    for (int64_t extent : shape)
      type += (isDynamic(extent) ? "?" : std::to_string(extent)) + "x";
    return type + "f32>";
  }
  std::string typeOf(const Node &node) const {
    return typeOf(node.value.shape());
  }
  std::string define(const std::string &op) {
    body += formatText("%{0} = {1}\n", values, op);
    return "%" + std::to_string(values++);
  }
  std::string defineShape(Shape shape) {
    for (int64_t &extent : shape)
      extent = extent > 0 && isDynamic(extent) ? -1 : extent;
    return define(formatText("tosa.const_shape {{values = dense<{0}> : "
                             "tensor<{1}xindex>} : () -> !tosa.shape<{1}>",
                             formatShape(shape), shape.size()));
  }

  Node argument(const Shape &shape) {
    std::string name = formatText("in{0}", inputs.size());
    arguments.push_back(
        formatText("%{0}: {1} {{lw.name = \"{0}\"}", name, typeOf(shape)));
    inputs[name] = tabulate(shape, [&](const Shape &) { return pick(10000); });
    return {"%" + name, inputs[name]};
  }

  Node subtract(const Node &a, const Node &b) {
    return {define(formatText("tosa.sub {0}, {1} : ({2}, {3}) -> {2}", a.name,
                              b.name, typeOf(a), typeOf(b))),
            tabulate(a.value.shape(), [&](const Shape &index) {
              return at(a.value, index) - at(b.value, index);
            })};
  }

  Node broadcast(const Shape &shape, int depth) {
    Shape smaller = shape;
    for (int64_t &extent : smaller)
      extent = pick(2) == 0 ? 1 : extent;
    Node a = generate(shape, depth);
    return subtract(a, generate(smaller, depth));
  }

  Node reshape(const Shape &shape, int depth) {
    Shape other = shape;
    size_t dim = pick(other.size());
    if (dim + 1 < other.size() && pick(4) == 0 && countDynamic(shape) < 2) {
      std::swap(other[dim], other[dim + 1]);
    } else if (dim + 1 < other.size() && pick(2) == 0) {
      other[dim] *= other[dim + 1];
      other.erase(other.begin() + dim + 1);
    } else {
      int64_t factor = std::gcd(other[dim], Shape{2, 3, 5, 7}[pick(4)]);
      other[dim] /= factor;
      other.insert(other.begin() + dim + pick(2), factor);
    }
    Node source = generate(other, depth);
    Tensor result(ElementType::F32, shape);
    llvm::copy(source.value.bytes(), result.bytes().begin());
    // TOSA's reshape can infer one size only.
    if (countDynamic(shape) > 1)
      return {defineReassociation(source, shape, dim), result};
    return {define(formatText(
                "tosa.reshape {0}, {1} : ({2}, !tosa.shape<{3}>) -> {4}",
                source.name, defineShape(shape), typeOf(source), shape.size(),
                typeOf(shape))),
            result};
  }

  /// `source` has `dim` split in two, or joined with the next.
  std::string defineReassociation(const Node &source, const Shape &shape,
                                  size_t dim) {
    size_t rank = source.value.shape().size();
    std::vector<std::string> groups, sizes;
    for (size_t each = 0; each < std::min(rank, shape.size()); ++each)
      groups.push_back(each == dim ? formatText("[{0}, {1}]", dim, dim + 1)
                                   : formatText("[{0}]", each + (each > dim)));
    bool expands = rank < shape.size();
    splitsByConstants |=
        expands && isDynamic(shape[dim]) && isDynamic(shape[dim + 1]);
    for (int64_t extent : expands ? shape : Shape())
      sizes.push_back(
          isDynamic(extent)
              ? define(formatText("arith.constant {0} : index", extent))
              : std::to_string(extent));
    return define(formatText(
        "tensor.{0}_shape {1} [{2}] {3} : {4} into {5}",
        expands ? "expand" : "collapse", source.name, llvm::join(groups, ", "),
        expands ? "output_shape [" + llvm::join(sizes, ", ") + "]" : "",
        typeOf(source), typeOf(shape)));
  }

  Node transpose(const Shape &shape, int depth) {
    if (shape.size() < 2)
      return broadcast(shape, depth);
    auto swapped = [first = pick(shape.size() - 1)](Shape list) {
      std::swap(list[first], list[first + 1]);
      return list;
    };
    Shape order(shape.size());
    std::iota(order.begin(), order.end(), 0);
    order = swapped(order);
    Node source = generate(swapped(shape), depth);
    return {define(formatText(
                "tosa.transpose {0} {{perms = array<i32: {1:$[, ]}>} : ({2}) "
                "-> {3}",
                source.name, llvm::make_range(order.begin(), order.end()),
                typeOf(source), typeOf(shape))),
            tabulate(shape, [&](const Shape &index) {
              return at(source.value, swapped(index));
            })};
  }

  Node half(const Node &source, const Shape &shape, int64_t offset) {
    Shape starts(shape.size());
    starts.back() = offset;
    std::string start = defineShape(starts), size = defineShape(shape);
    return {define(formatText("tosa.slice {0}, {1}, {2} : ({3}, "
                              "!tosa.shape<{4}>, !tosa.shape<{4}>) -> {5}",
                              source.name, start, size, typeOf(source),
                              shape.size(), typeOf(shape))),
            tabulate(shape, [&](Shape index) {
              index.back() += offset;
              return at(source.value, index);
            })};
  }

  Node halves(const Shape &shape, int depth) {
    if (isDynamic(shape.back()))
      return broadcast(shape, depth);
    Shape wider = shape;
    wider.back() *= 2;
    Node source = generate(wider, depth), gate = half(source, shape, 0);
    return subtract(gate, half(source, shape, shape.back()));
  }

  Node generate(const Shape &shape, int depth) {
    if (depth-- == 0)
      return argument(shape);
    switch (pick(8)) {
    case 0:
    case 1:
      return reshape(shape, depth);
    case 2:
      return transpose(shape, depth);
    case 3:
      return halves(shape, 0);
    default:
      return broadcast(shape, depth);
    }
  }

  std::mt19937 random;
  bool hasDynamicDims;
  /// Then only the output need have the sizes.
  bool splitsByConstants = false;
  std::vector<std::string> arguments;
  std::string body;
  unsigned values = 0;
};

TEST(ImportLinalg, RandomLayoutsGiveTheEagerResult) {
  const char *wanted = std::getenv("LANEWISE_RANDOM_LAYOUTS");
  unsigned count = parseUnsigned(wanted ? wanted : "").value_or(60), ran = 0;
  for (unsigned seed = 0; seed < count; ++seed) {
    Program program(seed);
    const std::string &pipeline =
        hostPipelines()[seed % hostPipelines().size()];
    SCOPED_TRACE(
        formatText("seed {0}, {1}\n{2}", seed, pipeline, program.text));
    Result<Kernel> kernel = readMlirKernel(
        valueOf(runHostPipeline(program.text, pipeline)), "host.mlir");
    if (!kernel.ok()) {
      if (wanted)
        llvm::errs() << "REFUSED " << seed << " " << kernel.status().message()
                     << "\n";
      EXPECT_EQ(kernel.status().code(), StatusCode::Unsupported);
      continue;
    }
    SCOPED_TRACE(kernel->ir());
    const char *targets[] = {"cpu", "cpu", "cpu",   "wormhole",
                             "cpu", "cpu", "gfx942"};
    Result<TensorMap> outputs =
        runKernel(*kernel, targets[seed % std::size(targets)], program.inputs);
    if (testing::Value(outputs, FailsWith("Dst holds")))
      continue;
    EXPECT_THAT(outputs, IsOk());
    EXPECT_TRUE(outputs.ok() && outputs->at("y") == program.expected);
    ++ran;
  }
  EXPECT_GE(ran, count * 7 / 8);
}

TEST(ImportLinalg, ADynamicTensorMayComeAsRowsByColumns) {
  Kernel kernel = valueOf(readMlirKernel(R"(
    func.func @f(%x: tensor<?x2x2xf32>, %b: tensor<4xf32>) -> tensor<?x4xf32> {
      %rows = tensor.collapse_shape %x [[0], [1, 2]]
        : tensor<?x2x2xf32> into tensor<?x4xf32>
      %bias = linalg.broadcast ins(%b : tensor<4xf32>)
        outs(%rows : tensor<?x4xf32>) dimensions = [0]
      %y = arith.addf %rows, %bias : tensor<?x4xf32>
      return %y : tensor<?x4xf32>
    })",
                                         "host.mlir"));
  auto run = [&](const Shape &shape) {
    return runKernel(
        kernel, "cpu",
        {{"arg0", Tensor(ElementType::F32, shape, {1, 2, 3, 4, 5, 6})},
         {"arg1", Tensor(ElementType::F32, {4}, {10, 20, 30, 40})}});
  };
  Tensor expected(ElementType::F32, {2, 4}, {11, 22, 33, 44, 15, 26, 30, 40});
  EXPECT_EQ(valueOf(run({2, 2, 2})).at("y"), expected);
  EXPECT_EQ(valueOf(run({2, 4})).at("y"), expected);
  EXPECT_THAT(run({2, 3}), FailsWith("'arg0' has shape [2, 3]"));
}

} // namespace
