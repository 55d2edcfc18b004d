#include <algorithm>
#include <optional>

#include "compute/rows.hpp"
#include "data/align.hpp"
#include "read/table/survey.hpp"

// Finds the columns of a trained model in a later table.
namespace twinplane {
namespace {

// Where a table has the columns of a model.
struct Placement {
  std::vector<Index> features;
  Index label = -1;
};

// A column that is no feature, and is plainly the label under another name; or -1.
Index renamed_label(const Table& table, const Schema& schema, std::span<const Index> features) {
  std::vector<bool> spare(table.width, true);
  for (const Index column : features) spare[column] = false;
  // Beside a label named "species", "class" may be a column that training ignored.
  const bool named_otherwise = schema.label.position >= 0 && !is_label_name(schema.label.name);
  if (std::ranges::count(spare, true) > 1 && named_otherwise) return -1;
  Index found = -1;
  for (Index column = 0; column < table.width; ++column) {
    if (!spare[column] || !is_label_name(table.name_of(column))) continue;
    if (found >= 0) return -1;
    found = column;
  }
  return found;
}

// A table of `width` columns is laid out as the training file was, with or without its label; or it
// has the features alone, with or without a label after them. `label` is its label column, if
// known.
std::optional<Placement> place_by_position(const Schema& schema, Index features, Index width,
                                           Index label) {
  // A file without labels is laid out as one whose last column is absent.
  const bool had_label = schema.label.position >= 0;
  const Index label_position = had_label ? schema.label.position : schema.source_columns;
  const Index columns = schema.source_columns + (had_label ? 0 : 1);
  const bool as_trained = width == columns && (label < 0 || label == label_position);
  const bool unlabelled = width == columns - 1 && label < 0;
  if (!schema.columns.empty() && schema.source_columns > 0 && schema.first_index == 1 &&
      (as_trained || unlabelled)) {
    Placement placement{{}, as_trained ? label_position : -1};
    for (const Column& column : schema.columns) {
      const bool moved = unlabelled && column.position > label_position;
      placement.features.push_back(column.position - (moved ? 1 : 0));
      if (placement.features.back() < 0 || placement.features.back() >= width) return std::nullopt;
    }
    return placement;
  }
  if (width == features && label < 0) return Placement{index_range(0, width)};
  if (width != features + 1 || label >= width) return std::nullopt;
  Placement placement{index_range(0, width), label < 0 ? width - 1 : label};
  std::erase(placement.features, placement.label);
  return placement;
}

Placement place_columns(Table& table, const Schema& schema, Index features) {
  if (table.is_frame) return {index_range(0, features)};
  // The option that named the label in training does not ask that this file have one.
  const std::string& given = table.options.label;
  const bool as_trained =
      is_among(given, {"", "last", std::to_string(schema.label.position + 1)}) ||
      fold(given) == fold(schema.label.name);
  const Index label = as_trained ? -1 : table.find(given, "label");
  // A MATLAB file names only its labels.
  const bool named =
      std::ssize(table.names) - std::ranges::count(table.names, "") > (table.label < 0 ? 0 : 1);
  if (named && has_names(schema.columns)) {
    std::vector<Column> columns = schema.columns;
    if (!schema.label.name.empty()) columns.push_back(schema.label);
    Placement placement{match_names(columns, table.names), label};
    if (label < 0 && !schema.label.name.empty()) placement.label = placement.features.back();
    placement.features.resize(schema.columns.size());
    require_matched(schema.columns, placement.features, table.file);
    if (placement.label >= 0) return placement;
    placement.label = renamed_label(table, schema, placement.features);
    if (placement.label >= 0) {
      table.notes.emplace_back(
          fmt::format("took {} as the label", table.describe(placement.label)));
    }
    return placement;
  }
  const Index known = label >= 0 ? label : table.label;
  const auto placed = place_by_position(schema, features, table.width, known);
  const auto trimmed = place_by_position(schema, features, table.filled_width, known);
  if (placed && trimmed && placed->features != trimmed->features) {
    throw DataError(fmt::format(
        "{}: the last column is empty, so it is not clear whether the label column is "
        "there; remove the delimiter at the end of each row, or write ? for a missing value",
        table.file));
  }
  if (placed || trimmed) return placed ? *placed : *trimmed;
  throw DataError(fmt::format("{} has {}, but the model was trained on {}{}", table.file,
                              counted(table.filled_width, "column"),
                              counted(features, "feature column"),
                              schema.columns.empty() || schema.source_columns == 0
                                  ? ""
                                  : fmt::format(" in a file of {}", schema.source_columns)));
}

// A sparse file does not say where it counts from, and a wrong guess would shift every feature. So
// it is read until its indices rule out one of the two ways to number `features`.
Index find_first_index(Table& table, const Schema& schema, Index features) {
  if (table.options.first_index) return *table.options.first_index;
  bool uses_zero = false;
  Index width = 0;
  const auto fits = [&](Index first) {
    return width <= features + first && (first == 0 || !uses_zero);
  };
  // Only a model that was trained on such a file knows how that one counted.
  const bool is_known = is_numbered(schema);
  const Index trained = schema.first_index;
  const auto is_settled = [&] { return is_known ? !fits(1 - trained) : !fits(0) || !fits(1); };
  table.scan("reading", {}, [&](std::span<Chunk> chunks) {
    for (const Chunk& chunk : chunks) {
      uses_zero = uses_zero || chunk.uses_zero;
      width = std::max(width, chunk.entries.width);
    }
    return !is_settled();
  });
  if (is_known && (is_settled() || fits(trained))) return trained;
  if (is_known) {
    throw DataError(
        message("{} seems to count its features from {}, but the training file was read from {}; "
                "give {} if the two are numbered alike, and else {}",
                table.file, 1 - trained, trained, option("first_index", std::to_string(trained)),
                option("first_index", std::to_string(1 - trained))));
  }
  // A precomputed kernel has its rows' numbers at index 0.
  if (is_settled() || width == 0)
    return uses_zero && (fits(0) || !table.options.precomputed) ? 0 : 1;
  throw DataError(
      message("{} uses neither the index 0 nor {}, so it does not show how it numbers the model's "
              "features; give {} if it counts from 0, as scikit-learn writes it, or {} if from 1, "
              "as LIBSVM does",
              table.file, features, option("first_index", "0"), option("first_index", "1")));
}

void match_entries(Table& table, Recipe& recipe) {
  const Schema& schema = recipe.schema;
  if (std::ranges::any_of(schema.columns, &Column::is_text)) {
    throw DataError(fmt::format(
        "the model has text columns, which the sparse rows of {} cannot hold", table.file));
  }
  if (table.stated_features >= 0) {
    if (table.stated_features == recipe.features) return;
    throw DataError(fmt::format("{} has {}, but the model was trained on {}", table.file,
                                counted(table.stated_features, "feature"), recipe.features));
  }
  if (schema.columns.empty() || schema.first_index == 1) {
    recipe.first_index = find_first_index(table, schema, recipe.features);
    return;
  }
  // The columns of a precomputed kernel have their indices as positions.
  const Index first = find_first_index(table, schema, schema.source_columns - 1);
  for (const Column& column : schema.columns) {
    recipe.columns.push_back(std::max<Index>(column.position, 1) - 1 + first);
  }
}

// Lets a column of numbers follow the decimal mark and the unit that it had in training. Numbers
// that were plain there may have gained a unit.
void expect_style(Table& table, Index at, const NumberStyle& trained) {
  TableColumn& column = table.columns[at];
  NumberStyle& style = column.style;
  if (trained.unit_is_known) {
    // These may change the number, as in 15%, 2K and 1O.
    const bool scales = style.unit == "%" || (style.unit.size() == 1 && is_letter(style.unit[0]));
    if (!trained.unit.empty() || scales) style.unit = trained.unit;
    style.unit_is_known = true;
    style.proportions = trained.proportions;
    if (style.unit != trained.unit) {
      table.notes.emplace_back(fmt::format("{} is in {}; training did not name its unit",
                                           table.describe(at), excerpt(style.unit)));
    }
  }
  if (column.clarity == Clarity::shown || trained.mark == Mark::unknown) return;
  style.mark = trained.mark;
  if (trained.mark == Mark::comma && table.usual_mark == Mark::point) {
    style.mark = Mark::either;
    column.clarity = Clarity::disputed;
  } else if (trained.mark != Mark::either) {
    // Between semicolons, 1,234 may have a decimal comma although training had points.
    if (trained.mark == Mark::point && table.usual_mark == Mark::either) style.mark = Mark::unknown;
    column.clarity = Clarity::shown;
  }
}

// Returns the label's column, or -1.
Index match_columns(Table& table, Recipe& recipe) {
  const Schema& schema = recipe.schema;
  const Placement placement = place_columns(table, schema, recipe.features);
  recipe.columns = placement.features;
  const auto is_feature = [&](Index column) {
    return std::ranges::count(recipe.columns, column) > 0;
  };
  if (is_feature(placement.label)) {
    throw OptionError(message("{} names {}, which is a feature of the model", option("label"),
                              table.describe(placement.label)));
  }
  for (Index feature = 0; feature < recipe.features; ++feature) {
    const Index column = recipe.columns[feature];
    const bool text = !schema.columns.empty() && schema.columns[feature].is_text();
    if (!text && !schema.columns.empty())
      expect_style(table, column, schema.columns[feature].style);
    if (text || table.is_dense() || !table.columns[column].number) {
      recipe.selection.add_slot(column, text);
    }
  }
  const std::string& given = table.options.weight;
  const Index weight = given.empty() ? table.weight : table.find(given);
  if (weight >= 0 && weight != placement.label && !is_feature(weight)) {
    recipe.selection.weight = recipe.selection.add_slot(weight);
  } else if (!given.empty()) {
    table.notes.emplace_back(fmt::format("{} has no column {} of weights, so its rows count alike",
                                         table.file, excerpt(given)));
  }
  return placement.label;
}

}  // namespace

Recipe match_features(Table& table, const Schema& schema, Index features) {
  Recipe recipe{schema, features};
  if (table.is_numbered()) match_entries(table, recipe);
  const Index label = table.is_numbered() ? 0 : match_columns(table, recipe);
  if (label >= 0 && table.options.task == Task::regress) {
    recipe.selection.target = recipe.selection.add_slot(label);
    expect_style(table, label, schema.label.style);
  } else {
    recipe.selection.label = label;
  }
  return recipe;
}

}  // namespace twinplane
