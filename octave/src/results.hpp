#pragma once

#include "arrays.hpp"
#include "twinplane/plot.hpp"
#include "twinplane/selection.hpp"

// What the library returns, as the structs that docs/octave.md describes.
namespace twinplane::mex {

/// Its field `bytes` is the model file; the others are there to be read.
mxArray* make_model(const Model& model, mxArray* classes, mxArray* support_vectors);
/// How the best setting of a search, or the only one, did. A tuned `model` adds what was searched.
mxArray* make_search(const Search& search, mxArray* classes, mxArray* model);
mxArray* make_geometry(const PlotGeometry& geometry);

}  // namespace twinplane::mex
