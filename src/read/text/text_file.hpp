#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "compute/context.hpp"
#include "platform/input_file.hpp"
#include "read/table/chunk.hpp"

namespace twinplane {

inline constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";

/// Whole rows of text. The last character is a line end.
struct TextBlock {
  /// Zero bytes follow the text, so that it can be read in whole vectors.
  static constexpr std::size_t kPadding = 64;

  std::string bytes;
  std::string_view text;
  Index first_line = 1;
  bool is_last = false;
};

/// Where the rows of a text file start, and how it may be cut into blocks.
struct RowExtent {
  std::size_t offset = 0;
  /// If set, a cell in double quotes, after this delimiter, may hold line ends.
  std::optional<char> delimiter{};
  Index block_lines = 0;  ///< If positive, the most that a block may have.
};

/// Hands the text of a file to parsers, block by block and on all threads.
class TextFile {
 public:
  TextFile(InputFile input, std::string encoding);

  const std::string& name() const { return input_.name(); }
  /// The first lines, enough to judge the layout by.
  std::string_view head() const { return head_; }
  /// Reads twice as far. False if the head holds the whole file, or is at its limit.
  bool extend_head();
  /// The file's size, in heads.
  double heads() const { return heads_; }

  /// Parses all rows in rounds of a few blocks a thread, and visits each round's chunks on this
  /// thread. The first round is one block. Blocks do not depend on the threads or the memory.
  void scan(Context& context, std::string_view stage, const RowExtent& extent,
            const std::function<void(const TextBlock&, Chunk&)>& parse,
            const ChunkVisitor& visit) const;

 private:
  InputFile input_;
  std::string encoding_;
  std::string head_;
  std::size_t head_bytes_ = 0;  // That were asked for.
  double heads_ = 0;
};

Index count_lines(std::string_view text);

/// Removes the first line from `text` and returns it, without its end.
std::string_view take_line(std::string_view& text);

}  // namespace twinplane
