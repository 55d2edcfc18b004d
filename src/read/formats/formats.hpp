#pragma once

#include <memory>

#include "read/table/table.hpp"
#include "read/text/text_file.hpp"
#include "twinplane/data_file.hpp"

namespace twinplane {

/// A file to be opened as a table.
struct Source {
  Context& context;
  const InputFile& input;
  const ReadOptions& options;
  const Schema* trained;  ///< Of the model that the rows are for; null for training.
};

/// Tells the format by the content.
std::unique_ptr<Table> open_table(const Source& source);

std::unique_ptr<Table> open_frame(Context& context, std::span<const FrameColumn> frame,
                                  const ReadOptions& options);

std::unique_ptr<Table> open_delimited(const Source& source, const TextFile& text);
/// This and the next are null if the text is in another format. ARFF includes KEEL's form of it.
std::unique_ptr<Table> open_arff(const Source& source, const TextFile& text);
std::unique_ptr<Table> open_libsvm(const Source& source, const TextFile& text);

/// The libraries for Excel and MATLAB files take longer to load than most commands take to run, so
/// these two live in a module beside the library that is loaded on first use.
std::unique_ptr<Table> open_workbook(const Source& source);
std::unique_ptr<Table> open_matlab(const Source& source);

struct FormatsModule {
  decltype(&open_workbook) workbook;
  decltype(&open_matlab) matlab;
};

}  // namespace twinplane
