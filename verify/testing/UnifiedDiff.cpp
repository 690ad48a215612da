#include "verify/testing/UnifiedDiff.h"

#include "support/Text.h"

#include <vector>

using namespace lanewise;
using llvm::ArrayRef;
using llvm::StringRef;

static constexpr size_t contextLines = 3;
/// Past this, the changed middle is shown as replaced whole: still a correct
/// diff, only not the shortest.
static constexpr size_t maxTableCells = size_t{1} << 24;

namespace {
struct Edit {
  /// ' ', '-' or '+'.
  char mark;
  StringRef line;
};
} // namespace

/// Each line keeps its newline.
static std::vector<StringRef> splitLines(StringRef text) {
  std::vector<StringRef> lines;
  while (!text.empty()) {
    lines.push_back(
        text.take_front(std::min(text.find('\n'), text.size()) + 1));
    text = text.drop_front(lines.back().size());
  }
  return lines;
}

static void append(std::vector<Edit> &edits, char mark,
                   ArrayRef<StringRef> lines) {
  for (StringRef line : lines)
    edits.push_back({mark, line});
}

/// Keeps a longest common subsequence, and marks the other lines.
static void appendChanges(std::vector<Edit> &edits, ArrayRef<StringRef> a,
                          ArrayRef<StringRef> b) {
  size_t i = 0, j = 0, width = b.size() + 1;
  if (size_t cells = (a.size() + 1) * width; cells <= maxTableCells) {
    std::vector<uint16_t> table(cells);
    auto common = [&](size_t fromA, size_t fromB) -> uint16_t & {
      return table[fromA * width + fromB];
    };
    for (size_t x = a.size(); x-- > 0;)
      for (size_t y = b.size(); y-- > 0;)
        common(x, y) = a[x] == b[y]
                           ? common(x + 1, y + 1) + 1
                           : std::max(common(x + 1, y), common(x, y + 1));
    while (i < a.size() && j < b.size()) {
      if (a[i] == b[j]) {
        edits.push_back({' ', a[i++]});
        ++j;
      } else if (common(i + 1, j) >= common(i, j + 1)) {
        edits.push_back({'-', a[i++]});
      } else {
        edits.push_back({'+', b[j++]});
      }
    }
  }
  append(edits, '-', a.drop_front(i));
  append(edits, '+', b.drop_front(j));
}

static std::vector<Edit> findEdits(ArrayRef<StringRef> a,
                                   ArrayRef<StringRef> b) {
  size_t shorter = std::min(a.size(), b.size()), head = 0, tail = 0;
  while (head < shorter && a[head] == b[head])
    ++head;
  while (head + tail < shorter && a.rbegin()[tail] == b.rbegin()[tail])
    ++tail;
  std::vector<Edit> edits;
  append(edits, ' ', a.take_front(head));
  appendChanges(edits, a.drop_front(head).drop_back(tail),
                b.drop_front(head).drop_back(tail));
  append(edits, ' ', a.take_back(tail));
  return edits;
}

/// The lines of one side: those not marked `otherSide`.
static size_t countLines(ArrayRef<Edit> edits, char otherSide) {
  return llvm::count_if(edits,
                        [&](Edit edit) { return edit.mark != otherSide; });
}

/// The first hunk in `edits`; empty if nothing changes.
static ArrayRef<Edit> nextHunk(ArrayRef<Edit> edits) {
  size_t first = llvm::find_if(edits, [](Edit e) { return e.mark != ' '; }) -
                 edits.begin();
  if (first == edits.size())
    return {};
  size_t last = first;
  for (size_t i = first; i < edits.size() && i <= last + 2 * contextLines + 1;
       ++i)
    if (edits[i].mark != ' ')
      last = i;
  return edits.take_front(last + 1 + contextLines)
      .drop_front(first - std::min(first, contextLines));
}

static std::string printHunk(ArrayRef<Edit> hunk, size_t oldLinesBefore,
                             size_t newLinesBefore) {
  auto range = [](size_t before, size_t count) {
    return formatText("{0},{1}", before + (count != 0), count);
  };
  std::string text = formatText("@@ -{0} +{1} @@\n",
                                range(oldLinesBefore, countLines(hunk, '+')),
                                range(newLinesBefore, countLines(hunk, '-')));
  for (Edit edit : hunk) {
    text += edit.mark + edit.line.str();
    if (!edit.line.ends_with("\n"))
      text += "\n\\ No newline at end of file\n";
  }
  return text;
}

std::string lanewise::unifiedDiff(std::string_view oldName,
                                  std::string_view oldText,
                                  std::string_view newName,
                                  std::string_view newText) {
  if (oldText == newText)
    return "";
  std::vector<Edit> edits = findEdits(splitLines(oldText), splitLines(newText));
  std::string text = formatText("--- {0}\n+++ {1}\n", oldName, newName);
  size_t oldLines = 0, newLines = 0;
  ArrayRef<Edit> rest = edits;
  for (ArrayRef<Edit> hunk; !(hunk = nextHunk(rest)).empty();) {
    size_t skipped = hunk.begin() - rest.begin();
    text += printHunk(hunk, oldLines + skipped, newLines + skipped);
    oldLines += skipped + countLines(hunk, '+');
    newLines += skipped + countLines(hunk, '-');
    rest = rest.drop_front(skipped + hunk.size());
  }
  return text;
}
