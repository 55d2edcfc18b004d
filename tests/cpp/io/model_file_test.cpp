#include "twinplane/model_file.hpp"

#include <gtest/gtest.h>

#include "io/scratch.hpp"
#include "models/model_data.hpp"
#include "support/data.hpp"
#include "twinplane/twinplane.hpp"

namespace twinplane::testing {
namespace {

using ::testing::HasSubstr;
using ModelFile = ScratchTest;

Model small_model() { return fit(blobs(12, 2, 3, 1), Settings("svm", {{"kernel", "rbf"}})); }

TEST_F(ModelFile, KeepsEveryBit) {
  const Dataset dense = blobs(45, 3, 3, 1);
  Dataset sparse = dense;
  const SparseMatrix rows = to_sparse(matrix_of(dense));
  sparse.x = rows;
  const Settings all_settings[] = {
      Settings("twin", {{"kernel", "rbf"}, {"gamma", 1.0 / 3}, {"calibrate", true}}),
      Settings("im-avo-mlstsvm", {{"kernel", "rbf"}, {"sigma", 2}, {"class_weight[1]", 3}}),
      Settings("svm", {{"kernel", "poly"}}), Settings("perceptron")};
  for (const Settings& settings : all_settings) {
    for (const Dataset& data : {dense, sparse}) {
      const Model model = fit(data, settings);
      save(model, folder / "model");
      const Model loaded = load(folder / "model");
      EXPECT_EQ(loaded.evaluate(data.x).scores, model.evaluate(data.x).scores);
      EXPECT_EQ(loaded.settings().options(), settings.options());
      EXPECT_EQ(loaded.report().choices, model.report().choices);
      EXPECT_TRUE(to_bytes(loaded) == contents(folder / "model"));
    }
  }
}

TEST_F(ModelFile, AnyCutOrChangeIsRefused) {
  const std::string bytes = to_bytes(small_model());
  for (std::size_t at = 0; at < bytes.size(); ++at) {
    EXPECT_THROW(from_bytes(bytes.substr(0, at)), DataError) << at;
    std::string changed = bytes;
    changed[at] ^= static_cast<char>(1U << (at % 8));
    EXPECT_THROW(from_bytes(changed), DataError) << at;
  }
  EXPECT_THROW(from_bytes(bytes + '\n'), DataError);
  EXPECT_TRUE(is_model_file(file(bytes.substr(0, 5))));
  EXPECT_FALSE(is_model_file(file("x,y,label\n1,2,3\n")));
  EXPECT_THAT(refusal([&] { load(file("x,y,label\n")); }), HasSubstr("not a twinplane model"));
  EXPECT_THAT(refusal([&] { read(file(bytes)); }), HasSubstr("a twinplane model, not data"));
}

TEST_F(ModelFile, OfALaterFormatAsksForANewerRelease) {
  std::string bytes = to_bytes(small_model());
  bytes.resize(bytes.size() - 4);
  ++bytes[kModelSignature.size()];
  std::uint32_t crc = ~0U;
  for (const unsigned char byte : bytes) {
    crc ^= byte;
    for (int bit = 0; bit < 8; ++bit) crc = (crc >> 1U) ^ ((crc & 1U) * 0xEDB88320U);
  }
  for (unsigned shift = 0; shift < 32; shift += 8) bytes += static_cast<char>(~crc >> shift);
  EXPECT_THAT(refusal([&] { from_bytes(bytes); }), HasSubstr("install a newer release"));
}

TEST_F(ModelFile, ARightChecksumDoesNotExcuseWrongSizes) {
  const Model model = small_model();
  const std::function<void(ModelData&)> faults[] = {
      [](ModelData& m) { m.classes.pop_back(); },
      [](ModelData& m) { m.trained_classes.back() = 3; },
      [](ModelData& m) { m.preprocessor.factors.pop_back(); },
      [](ModelData& m) { m.preprocessor.inputs = 3; },
      [](ModelData& m) { m.schema.columns.resize(1); },
      [](ModelData& m) { m.fit.planes.basis = Matrix(1, 2, 0); },
      [](ModelData& m) { m.fit.planes.bias.pop_back(); },
      [](ModelData& m) { m.fit.planes.blocks[0].planes[0] = -1; },
      [](ModelData& m) { m.fit.planes.blocks.back().first += 1; },
      [](ModelData& m) { m.fit.rule.distances.resize(2); },
      [](ModelData& m) { m.fit.support.planes[0].support[0] = 99; },
      [](ModelData& m) { m.sigmoids.resize(2); }};
  for (const auto& fault : faults) {
    ModelData broken = model.data();
    fault(broken);
    const std::string bytes = to_bytes(Model(broken));
    EXPECT_THAT(refusal([&] { from_bytes(bytes); }), HasSubstr("damaged")) << &fault - faults;
  }
}

}  // namespace
}  // namespace twinplane::testing
