#include <algorithm>
#include <cmath>

#include "data/compressed_columns.hpp"
#include "read/formats/formats.hpp"
#include "read/module/mat_file.hpp"

// Chooses the variables of a MATLAB file that hold the samples and their labels, and reads them.
namespace twinplane {
namespace {

class VariableChoice {
 public:
  VariableChoice(std::span<const MatEntry> entries, const Source& source)
      : transposed(source.options.transpose), entries_(entries), file_(source.input.name()) {
    const ReadOptions& options = source.options;
    for (const std::string& name : options.x) x.push_back(&find(name, "x"));
    if (!options.y.empty()) y = &find(options.y, "y");
    const bool labels_are_named = has_labels() || !options.label.empty();
    if (x.empty() || (!labels_are_named && source.trained == nullptr))
      choose_alone(!labels_are_named || source.trained != nullptr);
    if (!labels_are_named && source.trained == nullptr && options.task != Task::novelty)
      require_all_read();
    for (const MatEntry* matrix : x) {
      if (!matrix->is_numeric()) fail(fmt::format("{} holds no numbers", matrix->describe()));
    }
    if (y != nullptr) fit_to_labels();
    for (const MatEntry* matrix : x) {
      if ((transposed ? matrix->rows != x[0]->rows : matrix->cols != x[0]->cols) ||
          matrix->kind != x[0]->kind) {
        fail(message("{} and {} differ in their features or storage; {} {} if samples are {}",
                     x[0]->describe(), matrix->describe(), transposed ? "leave out" : "give",
                     option("transpose"), transposed ? "rows" : "columns"));
      }
    }
  }

  std::vector<const MatEntry*> x;
  const MatEntry* y = nullptr;
  bool transposed;

  bool has_labels() const { return y != nullptr || x.size() > 1; }

 private:
  std::string list() const {
    std::vector<std::string> described;
    for (const MatEntry& entry : entries_) described.push_back(entry.describe());
    described.erase(std::unique(described.begin(), described.end()), described.end());
    return join_words(described, "and");
  }

  const MatEntry& find(const std::string& name, std::string_view option_name) const {
    const auto found = std::ranges::find(entries_, name, &MatEntry::name);
    if (found != entries_.end()) return *found;
    throw OptionError(message("{}: {} has no variable {} that can be read; it has {}",
                              option(option_name), file_, excerpt(name), list()));
  }

  static bool has_label_for_each(const MatEntry& matrix, const MatEntry& labels) {
    return labels.is_vector() &&
           (matrix.rows == labels.rows * labels.cols || matrix.cols == labels.rows * labels.cols);
  }

  void choose_alone(bool also_labels) {
    const bool is_named = !x.empty();
    std::vector<const MatEntry*> vectors;
    for (const MatEntry& entry : entries_) {
      if (entry.is_matrix() && !is_named) x.push_back(&entry);
      if (&entry == y || (is_named && (&entry == x[0] || !has_label_for_each(*x[0], entry))))
        continue;
      if (entry.is_vector()) vectors.push_back(&entry);
    }
    // One sample, or one feature.
    if (x.empty() && vectors.size() == 1) x.swap(vectors);
    if (y != nullptr || !also_labels) vectors.clear();
    if (x.size() != 1 || vectors.size() > 1) ask_for_variables();
    if (!vectors.empty()) y = vectors[0];
  }

  // What cannot be read may be the labels, whose place a feature or other vector would then take.
  void require_all_read() const {
    for (const MatEntry& entry : entries_) {
      if (entry.kind != MatEntry::Kind::object &&
          (entry.kind != MatEntry::Kind::other || y != nullptr))
        continue;
      fail(
          message("it has {}, which cannot be read; if that holds the labels, save them as numbers "
                  "or with cellstr. "
                  "If they are in {}, give {}",
                  entry.describe(), y != nullptr ? y->name : "the last column of " + x[0]->name,
                  y != nullptr ? option("y", y->name) : option("label", "last")));
    }
  }

  [[noreturn]] void ask_for_variables() const {
    Message example;
    for (const MatEntry& labels : entries_) {
      for (const MatEntry* matrix : x) {
        if (!example.parts().empty() || !has_label_for_each(*matrix, labels)) continue;
        example = message(", such as {} {}", option("x", matrix->name), option("y", labels.name));
      }
    }
    fail(message(
        "it has {}. Name the samples with {} and their labels with {}{}; or name one matrix "
        "for each class, as in {}. {} says that samples are columns, and {} and {} name a test set",
        list(), option("x"), option("y"), example, option("x", "A,B"), option("transpose"),
        option("test_x"), option("test_y")));
  }

  void fit_to_labels() {
    if (y->kind >= MatEntry::Kind::empty || (y->rows > 1 && y->cols > 1)) {
      fail(fmt::format("the labels {} must be a vector of numbers or a cell array of strings",
                       y->describe()));
    }
    Index rows = 0;
    Index cols = 0;
    for (const MatEntry* matrix : x) {
      rows += matrix->rows;
      cols += matrix->cols;
    }
    const Index labels = y->rows * y->cols;
    if (!transposed && rows != labels && cols == labels) transposed = true;
    if (const Index samples = transposed ? cols : rows; samples != labels) {
      fail(message("{} has {}, but {} has {}; name the variables with {} and {}", x[0]->describe(),
                   counted(samples, "sample"), y->describe(), counted(labels, "label"), option("x"),
                   option("y")));
    }
  }

  [[noreturn]] void fail(const Message& problem) const {
    throw DataError(message("{}: {}", file_, problem));
  }

  std::span<const MatEntry> entries_;
  const std::string& file_;
};

// Matrices of one width and one storage, one below another. Any labels are the last column.
class MatTable final : public HeldTable {
 public:
  MatTable(const Source& source, MatFile& mat, const VariableChoice& choice)
      : HeldTable(source.context, source.input.name(), source.options),
        transposed_(choice.transposed) {
    std::vector<std::string> variables;
    for (const MatEntry* entry : choice.x) {
      variables.push_back(entry->name);
      Part& part = parts_.emplace_back(Part{static_cast<Index>(estimated_rows), mat.read(*entry)});
      estimated_rows += transposed_ ? entry->cols : entry->rows;
      if (entry->kind == MatEntry::Kind::sparse)
        part.rows = rows_of(*std::exchange(part.dense, {}));
    }
    if (choice.y != nullptr) labels_ = mat.read_labels(*choice.y);
    row_word = "sample";
    format = fmt::format("MATLAB, with samples in the {} of {}{}", transposed_ ? "columns" : "rows",
                         join_words(variables, "and"),
                         choice.y != nullptr ? " and labels in " + choice.y->name : "");
    if (transposed_ && !options.transpose)
      notes.emplace_back("samples are read from columns, as there is a label for each");
    const Index features = transposed_ ? choice.x[0]->rows : choice.x[0]->cols;
    if (parts_[0].dense) {
      columns.assign(features, {.number = true});
      if (choice.has_labels()) label = features;
      set_width(std::max(features, label + 1));
    } else {
      number_entries();
      stated_features = features;
    }
    if (choice.y == nullptr) return;
    names.resize(width);
    names.back() = choice.y->name;
  }

 private:
  struct Part {
    Index first_sample;
    MatVariable dense;
    SparseMatrix rows{};  // Unless it is dense.
  };

  void fill(ChunkWriter& writer, std::span<const Index> wanted, Index first,
            Index count) const override {
    for (Index sample = first; sample < first + count; ++sample) {
      writer.go_to_row(sample - first);
      const Index number =
          std::ranges::upper_bound(parts_, sample, {}, &Part::first_sample) - parts_.begin();
      put_features(writer, wanted, parts_[number - 1], sample);
      if (label < 0) continue;
      writer.put(label, !labels_.empty()    ? labels_[sample]
                        : parts_.size() > 1 ? std::to_string(number)
                                            : "");
    }
  }

  void put_features(ChunkWriter& writer, std::span<const Index> wanted, const Part& part,
                    Index sample) const {
    const Index row = sample - part.first_sample;
    if (!part.dense) {
      for (Index at = part.rows.row_starts[row]; at < part.rows.row_starts[row + 1]; ++at)
        writer.put_entry(part.rows.columns[at], part.rows.values[at]);
      return writer.end_entries();
    }
    const auto height = static_cast<Index>(part.dense->dims[0]);
    with_elements(*part.dense, [&](const auto* elements) {
      for (const Index column : wanted) {
        const Index at = transposed_ ? row * height + column : column * height + row;
        if (column != label) writer.put(column, static_cast<double>(elements[at]));
      }
    });
  }

  SparseMatrix rows_of(const matvar_t& matrix) {
    const auto& sparse = *static_cast<const mat_sparse_t*>(matrix.data);
    estimated_entries += sparse.ndata;
    context.require_memory(24 * estimated_rows + 12 * estimated_entries,
                           "loading the sparse matrix",
                           message("allow more with {}", option("memory")));
    const std::span<const mat_uint32_t> starts(sparse.jc, sparse.njc);
    const auto height = static_cast<Index>(matrix.dims[0]);
    SparseMatrix rows;
    with_elements(matrix, [&](const auto* elements) {
      // MATLAB compresses columns, which are the samples of a transposed matrix.
      rows = transposed_ ? SparseMatrix{height,
                                        {starts.begin(), starts.end()},
                                        {sparse.ir, sparse.ir + starts.back()},
                                        {elements, elements + starts.back()}}
                         : rows_from_columns(context, height, starts, sparse.ir, elements);
    });
    const auto bad =
        std::ranges::find_if(rows.values, [](double value) { return !std::isfinite(value); });
    if (bad == rows.values.end()) return rows;
    const Index at = bad - rows.values.begin();
    const Index sample = std::ranges::upper_bound(rows.row_starts, at) - rows.row_starts.begin();
    throw DataError(fmt::format("{}: sample {}, feature {} of the sparse matrix {} is {}", file,
                                sample, rows.columns[at] + 1, matrix.name, *bad));
  }

  bool transposed_;  // Samples are columns.
  std::vector<Part> parts_;
  std::vector<std::string> labels_;  // One a sample, or none.
};

}  // namespace

std::unique_ptr<Table> open_matlab(const Source& source) {
  const auto& [context, input, options, trained] = source;
  MatFile file(context, input);
  const VariableChoice choice(file.entries(), source);
  const MatEntry& first = *choice.x[0];
  const bool sparse = first.kind == MatEntry::Kind::sparse;
  if (const Index limit = sparse ? kMaxSparseColumns : kMaxColumns;
      (choice.transposed ? first.rows : first.cols) > limit) {
    throw DataError(
        message("{}: {} has more features than the limit of {}; give {} if samples are columns",
                input.name(), first.describe(), limit, option("transpose")));
  }
  if (trained != nullptr) return std::make_unique<MatTable>(source, file, choice);
  if (sparse && !choice.has_labels() && options.task != Task::novelty) {
    throw DataError(message("{}: the sparse matrix {} needs a vector of labels, named by {}",
                            input.name(), excerpt(first.name), option("y")));
  }
  if (choice.has_labels() && !options.label.empty()) {
    throw OptionError(message(
        "{} names a column of one matrix, but these labels are a variable, or the matrices of {}",
        option("label"), option("x")));
  }
  if (choice.y == nullptr && choice.has_labels() && options.task == Task::regress) {
    throw OptionError(message(
        "several matrices stand for classes; a regression needs its targets in {}", option("y")));
  }
  return std::make_unique<MatTable>(source, file, choice);
}

}  // namespace twinplane

extern "C" const twinplane::FormatsModule twinplane_formats{twinplane::open_workbook,
                                                            twinplane::open_matlab};
