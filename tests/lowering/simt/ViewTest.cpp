// Every kind of view, in every layout, against loops written from Signature.h.
// Each tensor ends at a page that cannot be read, and the gaps between its rows
// are compared too.

#include "lanewise/emit/Compile.h"
#include "lanewise/support/Tensor.h"
#include "tests/NamedLaunch.h"
#include "tests/StatusMatchers.h"

#include <cmath>
#include <cstring>
#include <sys/mman.h>

using namespace lanewise;
using std::to_string;

namespace {

/// A copy of a tensor's bytes that ends where readable memory does.
class GuardedCopy {
public:
  explicit GuardedCopy(const Tensor &tensor)
      : size(tensor.bytes().size()), mapped((size / page + 2) * page),
        start(static_cast<std::byte *>(
            mmap(nullptr, mapped, PROT_READ | PROT_WRITE,
                 MAP_PRIVATE | MAP_ANONYMOUS, -1, 0))) {
    mprotect(start + mapped - page, page, PROT_NONE);
    std::ranges::copy(tensor.bytes(), data());
  }
  GuardedCopy(const GuardedCopy &) = delete;
  ~GuardedCopy() { munmap(start, mapped); }

  std::byte *data() const { return start + mapped - page - size; }

private:
  static constexpr size_t page = 4096;
  size_t size, mapped;
  std::byte *start;
};

struct Geometry {
  int64_t rows = 3;
  int64_t width = 0;
  /// Elements between rows, and between heads.
  int64_t gap = 0;
  std::array<int64_t, 2> heads = {3, 1};
  /// Rows lie from the last to the first.
  bool isReversed = false;
};

constexpr int64_t tableRows = 5;

/// Each stored part is a sum of all loaded parts, with weights of its own.
int weight(int stored, int loaded) { return 1 + (stored + 2 * loaded) % 5; }

Kernel kernelWith(const std::vector<std::string> &views,
                  const std::string &attributes) {
  std::string header, loads, stores;
  int loaded = 0, stored = 0;
  auto forEachPart = [&](std::string_view skipped, auto action) {
    for (const std::string &view : views) {
      std::string name = view.substr(view.find('"'), 3);
      bool isPair = view.find("halves") != std::string::npos ||
                    view.find("adjacent") != std::string::npos;
      if (!view.starts_with(skipped) && !view.ends_with("position"))
        for (int part = 0; part <= isPair; ++part)
          action(name + "[" + to_string(part) + "]");
    }
  };
  forEachPart("output", [&](const std::string &part) {
    loads += "%x" + to_string(loaded++) + " = lw.load " + part + " : f32\n";
  });
  forEachPart("input", [&](const std::string &part) {
    std::string sum = "%zero";
    for (int index = 0; index < loaded; ++index) {
      std::string id = to_string(stored) + "_" + to_string(index);
      stores += "%w" + id + " = arith.constant " +
                to_string(weight(stored, index)) + ".0 : f32\n%s" + id +
                " = math.fma %w" + id + ", %x" + to_string(index) + ", " + sum +
                " : f32\n";
      sum = "%s" + id;
    }
    stores += "lw.store " + sum + ", " + part + " : f32\n";
    ++stored;
  });
  for (const std::string &view : views)
    header += (header.empty() ? "" : ", ") + view;
  return valueOf(Kernel::parse(
      "lw.kernel @k(" + header + ") attributes {" + attributes +
      "} {\n%zero = arith.constant 0.0 : f32\n" + loads + stores + "}"));
}

/// The tensors of one launch, and what it should make of them.
class Problem {
public:
  Problem(const Signature &signature, const Geometry &geometry)
      : signature(signature), geometry(geometry),
        launch{.rows = geometry.rows, .width = geometry.width} {
    for (const View &view : signature.views) {
      if (view.heads.empty())
        allocate(view, view.name, view.parts() * geometry.width, 0);
      for (size_t group = 0; group < view.heads.size(); ++group)
        allocate(view, view.heads[group].name, view.heads[group].headDim,
                 geometry.heads[group]);
    }
  }

  void expectFrom(Executable &executable) {
    std::map<std::string, GuardedCopy> copies;
    for (auto &[name, tensor] : tensors)
      launch.buffers[name].data =
          copies.try_emplace(name, tensor).first->second.data() +
          origins[name] * byteSize(tensor.type());
    ASSERT_THAT(executable.run(launch.of(signature)), IsOk());
    for (const auto &[name, expected] : computeExpected()) {
      Tensor actual = expected;
      std::copy_n(copies.at(name).data(), actual.bytes().size(),
                  actual.bytes().data());
      if (actual == expected)
        continue;
      for (size_t index = 0; index < actual.size(); ++index)
        if (!std::isnan(actual.get(index)) || !std::isnan(expected.get(index)))
          ASSERT_EQ(actual.getBits(index), expected.getBits(index))
              << name << "[" << index << "]";
    }
  }

private:
  void allocate(const View &view, const std::string &name, int64_t length,
                int64_t heads) {
    using enum Indexing;
    Buffer &buffer = launch.buffers[name];
    int64_t rows = geometry.rows;
    if (view.indexing == Row || view.indexing == Single)
      length = 1;
    if (view.indexing == Table)
      rows = buffer.tableRows = tableRows;
    if (view.indexing == Position)
      length = std::exchange(rows, 3);
    if (view.indexing == Column || view.indexing == Single)
      rows = 1;
    if (!view.rowMap.empty())
      rows = view.rowMap[0].extent.factor * view.rowMap[1].extent.factor;
    if (!view.heads.empty()) {
      buffer.heads = heads;
      buffer.headStride = length + geometry.gap;
      length += (heads - 1) * buffer.headStride;
    }
    buffer.rowStride = length + geometry.gap;
    int64_t last = (rows - 1) * buffer.rowStride;
    if (geometry.isReversed) {
      origins[name] = last;
      buffer.rowStride = -buffer.rowStride;
    }
    Tensor &tensor = tensors[name] =
        Tensor(view.type, {std::max<int64_t>(last + length, 0)});
    // Huge gaps stay zero.
    int64_t filled = std::min<int64_t>(std::abs(buffer.rowStride), length + 64);
    for (int64_t row = 0; row < rows; ++row)
      for (int64_t at = 0; at < (row + 1 < rows ? filled : length); ++at)
        tensor.set(row * std::abs(buffer.rowStride) + at, draw(view));
  }

  /// One position in eight is outside the table, on either side.
  double draw(const View &view) {
    state = state * 6364136223846793005u + 1442695040888963407u;
    int number = state >> 56;
    if (view.indexing != Indexing::Position)
      return number % 16;
    return number < 16 ? -1 : number < 32 ? tableRows : number % tableRows;
  }

  int64_t rowStart(const std::string &name, int64_t row) {
    return origins[name] + row * launch.buffers[name].rowStride;
  }

  int64_t position(int64_t axis, int64_t row) {
    const std::string &name = signature.findView(Indexing::Position)->name;
    return tensors[name].getInteger(rowStart(name, axis) + row);
  }

  bool hasPosition(int64_t row, int64_t wanted) {
    const View *table = signature.findView(Indexing::Table);
    auto matches = [&](int64_t axis) { return position(axis, row) == wanted; };
    return table &&
           (table->axes.empty() ? matches(0)
                                : std::ranges::any_of(table->axes, matches));
  }

  struct Place {
    int64_t row, column;
    size_t group;
    int64_t head;
  };

  std::pair<std::string, int64_t> locate(const View &view, int part, Place at) {
    using enum Indexing;
    int64_t column = view.access == Access::Adjacent
                         ? 2 * at.column + part
                         : part * geometry.width + at.column;
    if (view.indexing == Row || view.indexing == Single)
      column = 0;
    int64_t row = view.rowMap.empty() ? at.row : 0;
    for (const RowTerm &term : view.rowMap)
      row = row * term.extent.factor +
            at.row / term.divisor.factor % term.extent.factor;
    if (view.indexing == Column || view.indexing == Single)
      row = 0;
    if (view.indexing == Table)
      row = position(view.axes.empty() ? 0 : view.axes[at.column], at.row);
    if (view.heads.empty())
      return {view.name, rowStart(view.name, row) + column};
    const HeadGroup &group = view.heads[at.group];
    return {group.name, rowStart(group.name, row) + group.offset + column +
                            at.head * launch.buffers[group.name].headStride};
  }

  void computeAt(Place at, TensorMap &results) {
    std::vector<double> loaded;
    for (const View &view : signature.views)
      if (view.isRead() && view.indexing != Indexing::Position)
        for (unsigned part = 0; part < view.parts(); ++part) {
          auto [name, index] = locate(view, part, at);
          bool isPastEnd = view.indexing == Indexing::Table &&
                           hasPosition(at.row, tableRows);
          loaded.push_back(isPastEnd ? NAN : tensors[name].get(index));
        }
    int stored = 0;
    for (const View &view : signature.views)
      for (unsigned part = 0; view.isWritten() && part < view.parts(); ++part) {
        double sum = 0;
        for (size_t index = 0; index < loaded.size(); ++index)
          sum += weight(stored, index) * loaded[index];
        auto [name, index] = locate(view, part, at);
        results[name].set(index, sum);
        ++stored;
      }
  }

  TensorMap computeExpected() {
    TensorMap results = tensors;
    size_t groups = signature.views.front().heads.size();
    for (int64_t row = 0; row < geometry.rows; ++row)
      for (size_t group = 0; group < std::max<size_t>(groups, 1); ++group)
        for (int64_t head = 0; head < (groups ? geometry.heads[group] : 1);
             ++head)
          for (int64_t column = 0; column < geometry.width; ++column)
            if (!hasPosition(row, -1))
              computeAt({row, column, group, head}, results);
    return results;
  }

  const Signature &signature;
  Geometry geometry;
  NamedLaunch launch;
  TensorMap tensors;
  std::map<std::string, int64_t> origins;
  uint64_t state = 1;
};

class SimtViews : public testing::TestWithParam<const char *> {
protected:
  void expectRight(const std::vector<std::string> &views,
                   const std::string &attributes,
                   const std::vector<Geometry> &geometries) {
    Kernel kernel = kernelWith(views, attributes);
    auto executable = valueOf(valueOf(compile(kernel, GetParam())).load());
    for (const Geometry &geometry : geometries) {
      SCOPED_TRACE(views.front() + " " + attributes + ", " +
                   to_string(geometry.rows) + " rows of " +
                   to_string(geometry.width) + ", gap " +
                   to_string(geometry.gap));
      Problem(kernel.signature(), geometry).expectFrom(*executable);
    }
  }

  static std::vector<Geometry> manyShapes() {
    std::vector<Geometry> shapes = {{.rows = 300, .width = 3},
                                    {.rows = 70, .width = 16},
                                    {.rows = 2, .width = 2056},
                                    {.rows = 2, .width = 2061, .gap = 3},
                                    {.width = 24, .isReversed = true}};
    for (int64_t width : {1, 7, 8, 9, 23, 64, 72, 135})
      for (int64_t gap : {int64_t{0}, int64_t{1}, 16 - width % 16})
        shapes.push_back({.width = width, .gap = gap});
    return shapes;
  }

  static std::vector<Geometry> headShapes(int64_t width) {
    return {{.rows = 12, .width = width},
            {.rows = 7, .width = width, .gap = 1, .heads = {2, 5}},
            {.rows = 7, .width = width, .gap = 8, .heads = {1, 0}},
            {.rows = 4, .width = width, .heads = {0, 2}, .isReversed = true},
            {.rows = 2, .width = width, .heads = {67, 3}}};
  }
};

TEST_P(SimtViews, PlainRowsOfAnyShape) {
  std::vector<Geometry> shapes = manyShapes();
  // Strides on both sides of the limit for several rows in a block.
  for (int64_t gap : {(1 << 19) - 8, (1 << 23) + 8})
    shapes.push_back({.width = 8, .gap = gap});
  expectRight({R"(input "x" : bf16)", R"(output "y" : bf16)"}, "", shapes);
}

TEST_P(SimtViews, PairsAndMixedTypes) {
  expectRight({R"(input "x" : bf16 halves)", R"(output "y" : f16 adjacent)"},
              "", manyShapes());
  expectRight({R"(in_place "x" : f32 adjacent)", R"(output "y" : e5m2 halves)"},
              "", manyShapes());
}

TEST_P(SimtViews, Broadcasts) {
  expectRight({R"(output "y" : f32)", R"(input "c" : f16 halves by column)",
               R"(input "r" : bf16 by row)", R"(input "s" : f32 by single)",
               R"(input "m" : f32 row_map [6 mod 3, 1 mod 2])"},
              "", manyShapes());
}

TEST_P(SimtViews, AlignedAndFixedWidths) {
  std::vector<std::string> views = {R"(input "x" : bf16 halves)",
                                    R"(output "y" : bf16)"};
  expectRight(views, "aligned",
              {{.width = 8}, {.width = 136, .gap = 8}, {.width = 4104}});
  expectRight(views, "width = 21", {{.width = 21}, {.width = 21, .gap = 3}});
}

TEST_P(SimtViews, NarrowRowsWithAndWithoutGaps) {
  expectRight({R"(input "x" : bf16)", R"(input "s" : f32 by single)",
               R"(output "y" : bf16)"},
              "width = 7",
              {{.rows = 1001, .width = 7},
               {.rows = 1, .width = 7},
               {.rows = 300, .width = 7, .gap = 1},
               {.width = 7, .isReversed = true}});
}

TEST_P(SimtViews, HeadsAndTables) {
  expectRight(
      {R"(in_place "v" : bf16 halves heads ["q" 64 at 0, "k" 80 at 16])",
       R"(input "t" : f32 halves by table)", R"(input "p" : i64 by position)"},
      "width = 24", headShapes(24));
  expectRight({R"(in_place "v" : f16 adjacent heads ["q" 33 at 2])",
               R"(input "t" : bf16 halves by table)", R"(input "r" : f32)",
               R"(input "p" : i32 by position)"},
              "width = 6", headShapes(6));
}

TEST_P(SimtViews, EachColumnFollowsItsAxis) {
  std::string axes = "2";
  for (int column = 1; column < 40; ++column)
    axes += ", " + to_string(column < 35 ? column % 3 : 0);
  expectRight({R"(in_place "v" : bf16 halves heads ["q" 80 at 0, "k" 80 at 0])",
               R"(input "t" : f32 halves by table axes [)" + axes + "]",
               R"(input "p" : i64 by position)"},
              "width = 40", headShapes(40));
}

TEST_P(SimtViews, TableWithoutHeads) {
  expectRight({R"(output "y" : bf16)", R"(input "t" : bf16 adjacent by table)",
               R"(input "p" : i32 by position)"},
              "", manyShapes());
}

INSTANTIATE_TEST_SUITE_P(, SimtViews, testing::Values("gfx942", "sm_90", "cpu"),
                         [](const auto &test) { return test.param; });

} // namespace
