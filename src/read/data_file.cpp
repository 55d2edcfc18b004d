#include "twinplane/data_file.hpp"

#include <algorithm>
#include <cmath>
#include <optional>

#include "data/align.hpp"
#include "read/formats/formats.hpp"
#include "read/table/survey.hpp"
#include "twinplane/libsvm.hpp"

namespace twinplane {
namespace {

// Of the memory budget. A fit may take one more copy of the rows.
constexpr double kTrainingShare = 0.5;
constexpr double kTestShare = 0.2;

// Leaves out labels or targets that are not in every row.
void drop_incomplete(Dataset& data, std::vector<Message>& notes) {
  const Index blanks = std::ranges::count(data.labels.codes, -1) +
                       std::ranges::count_if(data.targets, [](double y) { return std::isnan(y); });
  if (blanks == 0) return;
  if (blanks < data.x.rows()) {
    notes.emplace_back(fmt::format("the {} are not used, as they are missing in {}",
                                   data.targets.empty() ? "labels" : "targets",
                                   counted(blanks, "row")));
  }
  data.labels = {};
  data.targets = {};
}

Index count_texts(const Chunk& chunk) {
  Index texts = 0;
  for (const Dictionary& dictionary : chunk.dictionaries) texts += dictionary.size();
  return texts;
}

}  // namespace

// A survey of the table or a model's schema gives the recipe, and then both are read alike.
class DataFile::Reader {
 public:
  using Keep = RowStore::Keep;

  Reader(Context* outer, const RunOptions& run, ReadOptions given)
      : context(outer != nullptr ? *outer : own_context.emplace(run)), options(std::move(given)) {}

  std::unique_ptr<Table> open(const Schema* trained) {
    return input ? open_table({context, *input, options, trained})
                 : open_frame(context, frame, options);
  }

  // Opened on first use, when its purpose is known.
  Table& table() {
    if (!opened) opened = open(nullptr);
    return *opened;
  }

  void run_survey(Survey::Extra extra) {
    Survey survey(table(), extra);
    recipe = settle_features(survey);
    const std::vector<ColumnStats> stats = survey.statistics().columns;
    for_model = false;
    survey_notes = std::move(survey.notes);
    store = std::move(survey.found);
    classes = survey.classes.labels;
    outline = {store->rows,
               recipe.features,
               recipe.schema,
               {classes.classes, classes.kind, {}},
               survey.classes.rows,
               store->dictionaries[kGroups].size(),
               notes()};
    if (extra != Survey::Extra::measure) return;
    const auto summary = [&](Index slot) {
      ColumnSummary column{store->missing[slot], stats[slot].low, stats[slot].mean,
                           stats[slot].high};
      if (const int texts = recipe.selection.slots[slot].dictionary; texts >= 0) {
        for (const Cell& cell : store->dictionaries[texts].entries())
          column.missing += opened->missing.contains(cell.text) ? cell.count : 0;
      }
      return column;
    };
    if (recipe.selection.target >= 0) outline.target = summary(recipe.selection.target);
    if (!opened->is_dense()) return describe_entries();
    for (const Index slot : survey.features) outline.columns.push_back(summary(slot));
  }

  void describe_entries() {
    if (recipe.features > opened->estimated_entries && recipe.columns.empty()) return;
    outline.columns.assign(recipe.features, {0, HUGE_VAL, 0, -HUGE_VAL});
    std::vector<Index> zeros(recipe.features, outline.rows);
    const auto add = [](ColumnSummary& to, double value) {
      to = {to.missing, std::min(to.least, value), to.mean + value, std::max(to.greatest, value)};
    };
    for_each_batch("measuring", [&](const Batch& batch) {
      const auto& x = std::get<CsrView<double>>(batch.data.x.layout());
      for (Index at = 0; at < x.row_starts[x.rows]; ++at) {
        --zeros[x.columns[at]];
        ColumnSummary& column = outline.columns[x.columns[at]];
        if (std::isnan(x.values[at])) {
          ++column.missing;
        } else {
          add(column, x.values[at]);
        }
      }
    });
    for (Index at = 0; ColumnSummary & column : outline.columns) {
      if (zeros[at++] > 0) add(column, 0);
      column.mean /= std::max<Index>(1, outline.rows - column.missing);
    }
  }

  // Adds each round of chunks to the store, and then calls `visit`. After a survey the store knows
  // every text already.
  void pass(std::string_view stage, Keep keep, const std::function<void()>& visit) {
    if (for_model) store = std::make_unique<RowStore>(*opened, recipe.selection, false);
    store->clear_rows();
    const Index texts = count_texts(*store);
    Index rows = 0;
    opened->scan(stage, recipe.selection, [&](std::span<Chunk> chunks) {
      store->require_clear_points(chunks);
      store->append(chunks, keep);
      for (const Chunk& chunk : chunks) {
        rows += chunk.rows;
        for (const auto& [slot, strays] : chunk.strays) refuse_strays(slot, strays);
      }
      if (!for_model && (rows > outline.rows || count_texts(*store) != texts)) file_changed();
      visit();
      return true;
    });
    if (!for_model && rows != outline.rows) file_changed();
  }

  void for_each_batch(std::string_view stage, const std::function<void(const Batch&)>& visit) {
    if (!for_model && !store) run_survey(Survey::Extra::nothing);
    Batch batch{{.schema = recipe.schema}};
    pass(stage, Keep::batch, [&] {
      deal_out(batch.data);
      batch.kept.swap(store->kept);
      if (store->rows > 0) visit(batch);
      store->clear_rows();
      if (for_model) store->forget_texts();
    });
  }

  void deal_out(Dataset& data) {
    store->deal_out(recipe, data);
    const Index column = recipe.selection.label;
    if (column < 0) return;
    if (for_model) {
      const Dictionary& cells = store->dictionaries[kLabels];
      classes = ClassList(*opened, column, cells, recipe.schema.label.categories).labels;
    }
    for (int& code : data.labels.codes) code = classes.codes[code];
    data.labels.classes = classes.classes;
    data.labels.kind = classes.kind;
  }

  std::vector<std::string> notes() {
    std::vector<Message> all = table().notes;
    all.insert(all.end(), survey_notes.begin(), survey_notes.end());
    if (for_model && store) store->tell(all);
    if (for_model && store && store->left_out > 0 && !options.precomputed) {
      all.emplace_back(fmt::format("left out {} of features that training did not have",
                                   counted(store->left_out, "value")));
    }
    std::vector<std::string> texts;
    for (const Message& note : all) texts.push_back(context.spell(note));
    return texts;
  }

  [[noreturn]] void refuse_strays(Index slot, const Strays& strays) const {
    if (!for_model) file_changed();
    const Index column = recipe.selection.slots[slot].column;
    const Index feature = std::ranges::find(recipe.columns, column) - recipe.columns.begin();
    const Column* trained = slot == recipe.selection.target ? &recipe.schema.label
                            : feature < std::ssize(recipe.schema.columns)
                                ? &recipe.schema.columns[feature]
                                : nullptr;
    const NumberStyle& style = opened->columns[column].style;
    if (trained != nullptr && style.unit_is_known && style.unit == trained->style.unit) {
      opened->refuse_strays(column, strays, {}, "training");
    }
    opened->refuse_strays(column, strays);
  }

  [[noreturn]] void file_changed() const {
    throw DataError(fmt::format("{} changed while it was being read", opened->file));
  }

  std::optional<Context> own_context;
  Context& context;
  ReadOptions options;
  std::optional<InputFile> input;  // Or else the frame.
  std::span<const FrameColumn> frame;
  std::unique_ptr<Table> opened;
  bool for_model = false;
  Recipe recipe;
  std::unique_ptr<RowStore> store;  // Of the survey, or of the last pass for a model.
  Labels classes;                   // Of the entries of its dictionary of labels.
  std::vector<Message> survey_notes;
  Outline outline;
};

DataFile::DataFile(const std::filesystem::path& path, const ReadOptions& options,
                   const RunOptions& run)
    : reader_(std::make_unique<Reader>(nullptr, run, options)) {
  reader_->input.emplace(path, [this] { reader_->context.checkpoint(); });
}

DataFile::DataFile(Context& context, const std::filesystem::path& path, const ReadOptions& options)
    : reader_(std::make_unique<Reader>(&context, RunOptions(), options)) {
  reader_->input.emplace(path, [&] { context.checkpoint(); });
}

DataFile::DataFile(std::span<const FrameColumn> frame, const RunOptions& run)
    : reader_(std::make_unique<Reader>(nullptr, run, ReadOptions{.task = Task::novelty})) {
  reader_->frame = frame;
}

DataFile::~DataFile() = default;

std::string DataFile::format() const { return reader_->table().format; }

double DataFile::bytes_if_loaded() const {
  const Table& table = reader_->table();
  const Index slots = reader_->for_model ? std::ssize(reader_->recipe.selection.slots)
                      : table.is_dense()
                          ? table.width
                          : 1 + std::ranges::count(table.columns, true, &TableColumn::text);
  return table.estimated_rows * (sizeof(double) * slots + sizeof(int)) +
         table.estimated_entries * (sizeof(double) + sizeof(std::int32_t));
}

bool DataFile::should_load(const std::function<void()>& require_passes_serve) const {
  const Context& context = reader_->context;
  if (bytes_if_loaded() <= kTrainingShare * context.memory_budget()) return true;
  try {
    require_passes_serve();
    return false;
  } catch (const OptionError& obstacle) {
    context.require_memory(bytes_if_loaded(), "loading " + reader_->table().file,
                           obstacle.message());
    return true;
  }
}

bool DataFile::fits_beside_training() const {
  return bytes_if_loaded() <= kTestShare * reader_->context.memory_budget();
}

Dataset DataFile::load() {
  if (reader_->for_model) {
    reader_->pass("reading", RowStore::Keep::all, [] {});
  } else {
    reader_->run_survey(Survey::Extra::keep_rows);
  }
  Dataset data{.schema = reader_->recipe.schema};
  reader_->deal_out(data);
  data.storage = reader_->store->release_features();
  drop_incomplete(data, reader_->table().notes);
  data.notes = notes();
  return data;
}

const Outline& DataFile::survey() {
  if (reader_->for_model || !reader_->store) reader_->run_survey(Survey::Extra::nothing);
  return reader_->outline;
}

const Outline& DataFile::describe() {
  reader_->run_survey(Survey::Extra::measure);
  return reader_->outline;
}

Model DataFile::adapt(const Model& model) const {
  // Only a distance sees the features that no support vector has.
  if (!is_from_libsvm(model) || model.settings().word("kernel") != "rbf") return model;
  const auto table = reader_->open(&model.schema());
  const bool is_open_ended = table->is_numbered() && table->stated_features < 0;
  return is_open_ended ? widen(model, kMaxSparseColumns) : model;
}

std::vector<std::string> DataFile::match(const Model& model, const std::vector<std::string>& keep) {
  reader_->options.suit(model.settings());
  return match(model.schema(), model.features(), keep);
}

std::vector<std::string> DataFile::match(const Schema& schema, Index features,
                                         const std::vector<std::string>& keep) {
  Reader& reader = *reader_;
  std::ranges::copy(schema.missing_values, std::back_inserter(reader.options.missing));
  reader.store.reset();
  reader.survey_notes.clear();
  Table& table = *(reader.opened = reader.open(&schema));
  reader.recipe = match_features(table, schema, features);
  reader.for_model = true;
  if (!keep.empty()) table.require_columns_for("keep");
  std::vector<std::string> names;
  for (const Index column : reader.recipe.selection.kept = table.find_all(keep, "keep")) {
    names.push_back(table.name_of(column).empty() ? table.describe(column) : table.names[column]);
  }
  return names;
}

void DataFile::for_each_batch(std::string_view stage,
                              const std::function<void(const Batch&)>& visit) {
  reader_->for_each_batch(stage, visit);
}

std::vector<std::string> DataFile::notes() const { return reader_->notes(); }

Dataset read(const std::filesystem::path& path, const ReadOptions& options, const RunOptions& run) {
  return DataFile(path, options, run).load();
}

Dataset read_for(const Model& model, const std::filesystem::path& path, const ReadOptions& options,
                 const RunOptions& run) {
  DataFile file(path, options, run);
  file.match(model);
  return file.load();
}

std::vector<Index> match_columns(const Model& model, std::span<const std::string> names,
                                 std::string_view source) {
  std::vector<Index> positions = match_names(model.schema().columns, names);
  require_matched(model.schema().columns, positions, source);
  return positions;
}

std::vector<TextRow> read_columns(const std::filesystem::path& path,
                                  std::span<const std::string> names, Index required,
                                  const RunOptions& run) {
  Context context(run);
  const InputFile input(path, [&] { context.checkpoint(); });
  const auto table = open_table({context, input, {.header = true}, nullptr});
  std::vector<Column> wanted;
  for (const std::string& name : names) wanted.push_back({name});
  const std::vector<Index> columns = match_names(wanted, table->names);
  if (const Index absent = std::ranges::find(columns, -1) - columns.begin(); absent < required) {
    throw DataError(fmt::format("{} has no column '{}'; its first line must name {}", table->file,
                                names[absent], join_words(names.first(required), "and")));
  }
  Selection selection{.kept = columns};
  std::erase(selection.kept, -1);
  std::vector<TextRow> rows;
  table->for_each_chunk("reading", selection, [&](const Chunk& chunk) {
    for (auto cell = chunk.kept.begin(); const Index line : chunk.lines) {
      rows.push_back({table->place(line), {}});
      for (const Index column : columns)
        rows.back().cells.emplace_back(column < 0 ? "" : trim(*cell++));
    }
  });
  return rows;
}

}  // namespace twinplane
