#pragma once

#include "arrays.hpp"
#include "twinplane/model.hpp"

namespace twinplane::mex {

/// The name of a file, with `~` for the home folder as in the host's own functions.
std::string to_path(const mxArray* name);

/// Unlabelled rows. Full doubles and singles are viewed in place.
Dataset to_rows(const mxArray* x, const RunOptions& run);

/// The rows of a matrix, or of the data file that `x` names, for a model to predict.
Dataset to_rows_for(const Model& model, const mxArray* x, const RunOptions& run);

/// Gives `data` the labels or the targets in `y`. A one-class model needs none.
void add_answers(const mxArray* y, Task task, Dataset& data);

/// One label for each of `rows`. `what` names the array in messages.
Labels to_labels(const mxArray* y, Index rows, std::string_view what);

/// One label, as `to_labels` would spell it.
std::string to_label(const mxArray* label, std::string_view what);

/// A column of the classes that `to_labels` found in `y`, in the type of `y`.
mxArray* make_classes(const mxArray* y, const Labels& labels);

/// A column of the classes of a model file: doubles, logicals or cells of text.
mxArray* make_classes(const Model& model);

}  // namespace twinplane::mex
