// The columns of a data frame, as a table.
#include <algorithm>

#include "read/formats/formats.hpp"

namespace twinplane {
namespace {

const auto& cell_of(const FrameColumn& column, Index row) {
  return column.cells.at(static_cast<std::size_t>(column.values[row]));
}

class FrameTable final : public HeldTable {
 public:
  FrameTable(Context& call, std::span<const FrameColumn> frame, const ReadOptions& given)
      : HeldTable(call, "X", given), frame_(frame) {
    using enum FrameColumn::Kind;
    row_word = "row";
    is_frame = true;
    estimated_rows = static_cast<double>(frame.front().values.size());
    for (const FrameColumn& column : frame) {
      const NumberStyle style = style_of(column);
      names.push_back(column.name);
      columns.push_back({.style = style,
                         .clarity = style.mark == Mark::unknown ? Clarity::assumed : Clarity::shown,
                         .number = column.kind == whole || column.kind == measured,
                         .text = column.kind == categorical,
                         .wanted = column.kind == measured});
    }
    set_width(std::ssize(frame));
  }

 private:
  NumberStyle style_of(const FrameColumn& column) const {
    constexpr Index kSampleRows = 1000;
    const Index rows = column.cells.empty() ? 0 : std::min(std::ssize(column.values), kSampleRows);
    StyleEvidence evidence;
    for (Index row = 0; row < rows; ++row) {
      const auto* text = std::get_if<std::string>(&cell_of(column, row));
      // A number counts against a unit, and shows no mark.
      const std::string_view cell = text != nullptr ? trim(*text) : "0";
      if (!missing.contains(cell)) evidence.add(cell);
    }
    return {evidence.mark(Mark::unknown), evidence.unit()};
  }

  void fill(ChunkWriter& writer, std::span<const Index> wanted, Index first,
            Index count) const override {
    for (const Index at : wanted) {
      const FrameColumn& column = frame_[at];
      for (Index row = 0; row < count; ++row) {
        writer.go_to_row(row);
        if (column.cells.empty()) {
          writer.put(at, column.values[first + row]);
        } else {
          std::visit([&](const auto& cell) { writer.put(at, cell); }, cell_of(column, first + row));
        }
      }
    }
  }

  std::span<const FrameColumn> frame_;
};

}  // namespace

std::unique_ptr<Table> open_frame(Context& context, std::span<const FrameColumn> frame,
                                  const ReadOptions& options) {
  const auto differs = [&](const FrameColumn& column) {
    return column.values.size() != frame.front().values.size();
  };
  if (frame.empty() || std::ranges::any_of(frame, differs)) {
    throw DataError("a frame needs columns, and all of one length");
  }
  return std::make_unique<FrameTable>(context, frame, options);
}

}  // namespace twinplane
