// IDX and safetensors files: sound, foreign, damaged and fuzzed.
#include <zlib.h>

#include <filesystem>
#include <fstream>

#include "idx_files.hpp"

namespace gimbal::ml {
namespace {

/// Cuts, overwrites and repeats bytes.
std::string mutated(std::string bytes, std::mt19937& engine) {
  for (unsigned edits = 1 + engine() % 3; edits > 0 && !bytes.empty(); --edits) {
    const std::size_t at = engine() % bytes.size();
    const unsigned kind = engine() % 8;
    if (kind == 0) bytes.resize(at);
    if (kind == 1) bytes.insert(at, bytes.substr(at, engine() % 12));
    if (kind == 2) bytes[at] = static_cast<char>(engine());
    if (kind > 2) bytes[at] = "0123456789-e.,:[]{}\""[engine() % 20];
  }
  return bytes;
}

/// Every mutation must read, or be refused with the file's name. Returns how many were refused.
int fuzz(const std::string& path, const std::function<void()>& read) {
  const std::string original = file_bytes(path);
  std::mt19937 engine(1);
  int refused = 0;
  for (int round = 0; round < 2000; ++round) {
    std::ofstream(path, std::ios::binary) << mutated(original, engine);
    try {
      read();
    } catch (const Error& error) {
      ++refused;
      EXPECT_NE(std::string(error.what()).find(path), std::string::npos) << error.what();
    }
  }
  return refused;
}

class Idx : public testing::Test {
protected:
  void SetUp() override {
    put_file(images, idx_bytes({2, 1, 2}, {0, 51, '\xFF', 102}));
    put_file(labels, idx_bytes({2}, {9, 0}));
  }
  testing::AssertionResult refused(const std::string& words, ErrorCode code = ErrorCode::bad_file) const {
    return fails_with(code, words, [&] { read_idx(folder.path(), "train"); });
  }
  static std::string gzip(const std::string& path) {
    const std::string bytes = file_bytes(path);
    gzFile file = gzopen((path + ".gz").c_str(), "wb");
    gzwrite(file, bytes.data(), static_cast<unsigned>(bytes.size()));
    gzclose(file);
    std::filesystem::remove(path);
    return path + ".gz";
  }

  test::TemporaryFolder folder;
  std::string images = folder / "train-images-idx3-ubyte";
  std::string labels = folder / "train-labels.idx1-ubyte";
};

TEST_F(Idx, ReadsEitherSpellingGzippedOrNot) {
  const auto expect_values = [&] {
    const Samples samples = read_idx(folder.path(), "train");
    EXPECT_EQ(samples.input_columns, 2);
    EXPECT_EQ(samples.inputs, (std::vector<float>{0, 0.2F, 1, 0.4F}));
    EXPECT_EQ(samples.targets, (std::vector<float>{9, 0}));
  };
  expect_values();
  gzip(images);
  gzip(labels);
  std::filesystem::create_directory(images);  // As some archives unpack.
  expect_values();
}

TEST_F(Idx, RefusesBadFilesByNameAndCause) {
  put_file(labels, idx_bytes({2}, {1, 10}));
  EXPECT_TRUE(refused(labels + ": sample 1 has label 10"));
  put_file(labels, idx_bytes({3}, {1, 2, 3}));
  EXPECT_TRUE(refused("has 2 images, but " + labels + " has 3 labels"));
  put_file(labels, idx_bytes({2}, {1, 2}));
  put_file(images, idx_bytes({2, 30000, 30000}, "abc"));
  EXPECT_TRUE(refused(images + " is truncated: it has 3 of"));
  put_file(images, idx_bytes({2, 1, 2}, "abcde"));
  EXPECT_TRUE(refused("is longer than"));
  put_file(images, idx_bytes({2, ~0U, ~0U, ~0U}, ""));
  EXPECT_TRUE(refused("limit", ErrorCode::limit_exceeded));
  put_file(images, "<html>Not found</html>");
  EXPECT_TRUE(refused(images + " is not an IDX file"));
  put_file(images, idx_bytes({2, 1, 2}, "abcd"));
  const std::string packed = gzip(images);
  put_file(packed, file_bytes(packed).substr(0, file_bytes(packed).size() - 6));
  EXPECT_TRUE(refused(packed + " is truncated"));
  std::filesystem::remove(packed);
  EXPECT_TRUE(refused("holds no file train-images-idx3-ubyte", ErrorCode::io));
}

TEST_F(Idx, SurvivesFuzzing) {
  const auto read = [&] { read_idx(folder.path(), "train"); };
  const std::string sound = file_bytes(images);
  EXPECT_GT(fuzz(images, read), 1000);
  put_file(images, sound);
  EXPECT_GT(fuzz(gzip(images), read), 1000);
}

TEST(Mnist, HasItsPublishedSizeAndFirstLabels) {
  GIMBAL_NEED_DATA(folder, "mnist");
  const Samples samples = read_idx(folder, "t10k");
  EXPECT_EQ(samples.inputs.size(), 10000 * 784);
  EXPECT_EQ(std::vector(samples.targets.begin(), samples.targets.begin() + 5), (std::vector<float>{7, 2, 1, 0, 4}));
}

class Weights : public testing::Test {
protected:
  void put_safetensors(const std::string& header, const std::string& data) const {
    const std::uint64_t size = header.size();
    put_file(path, std::string(reinterpret_cast<const char*>(&size), 8) + header + data);
  }
  testing::AssertionResult refused(const std::string& words, const LoadOptions& options = {}) const {
    return fails_with(ErrorCode::bad_file, words, [&] { Model::load(path, options); });
  }
  test::TemporaryFolder folder;
  std::string path = folder / "weights {0}.safetensors";
};

TEST_F(Weights, RoundTripWithEveryLayer) {
  const Model model = Model::random({3,
                                     {linear(5), layer_norm(1e-3F), leaky_relu(0.3F), dropout(0.1F), swish(), elu(),
                                      tanh(), sigmoid(), relu(), Layer{}, linear(2), softmax()}},
                                    1);
  model.save(path);
  EXPECT_TRUE(refused("the activation 'swish'"));
  const Model loaded = Model::load(path, {.custom = {swish()}});
  EXPECT_TRUE(loaded.tensors == model.tensors);
  EXPECT_EQ(loaded.architecture.text(),
            "3,linear:5,layer_norm:0.001,leaky_relu:0.3,dropout:0.1,custom:swish,elu:1,tanh,sigmoid,relu,identity,"
            "linear:2,softmax");
  EXPECT_EQ(loaded.tensors.at("0.weight").shape, (std::vector<std::uint64_t>{5, 3}));
}

TEST_F(Weights, OtherPrecisionsBecomeFloats) {
  put_safetensors(
      R"({"h":{"dtype":"F16","shape":[3],"data_offsets":[0,6]},"b":{"dtype":"BF16","shape":[],"data_offsets":[6,8]},)"
      R"("d":{"dtype":"F64","shape":[1],"data_offsets":[8,16]}})",
      {0, '\xC1', 1, 0, '\xFF', 0x7B, '\xC0', 0x3F, 0, 0, 0, 0, 0, 0, 8, 0x40});
  const Tensors tensors = TensorFile::read(path).tensors;
  EXPECT_EQ(tensors.at("h").values, (std::vector<float>{-2.5F, 0x1p-24F, 65504}));
  EXPECT_EQ(tensors.at("b").values, std::vector{1.5F});
  EXPECT_EQ(tensors.at("d").values, std::vector{3.0F});
}

// fixtures/make_torch_fixture.py wrote these two.
TEST_F(Weights, FromPyTorchGiveItsOutputs) {
  path = ML_FIXTURES "/torch_weights.safetensors";
  const TensorFile example = TensorFile::read(ML_FIXTURES "/torch_example.safetensors");
  for (const std::vector<Layer>& activations : {std::vector{elu()}, std::vector{Layer{}, elu(), dropout(), elu()}}) {
    Predictor predict(Model::load(path, {.activations = activations}));
    EXPECT_TRUE(all_near(predict(example.tensors.at("input").values), example.tensors.at("output").values, 1e-6));
  }
  EXPECT_TRUE(refused("give its activations"));
}

TEST_F(Weights, RefusesBadFilesByNameAndCause) {
  TensorFile file;
  Model::random(mlp(3, {4}, 2), 1).add_to(file);
  file.write(path);
  const std::string sound = file_bytes(path);
  for (const auto& [bytes, words] :
       std::map<std::string, std::string>{{sound.substr(0, sound.size() - 1), path + ": it is truncated"},
                                          {sound.substr(0, 40), "truncated within its header"},
                                          {sound + "x", "too long"},
                                          {"PK\3\4 a pickle", "not a safetensors file"},
                                          {"\xFF\xFF\xFF\xFF\xFF\xFF\xFF\x7F{}", "over the limit"}}) {
    put_file(path, bytes);
    EXPECT_TRUE(refused(words));
  }
  put_safetensors(R"({"0.weight":{"dtype":"F32","shape":[4294967296,4294967296],"data_offsets":[0,0]}})", "");
  EXPECT_TRUE(refused("does not match its offsets"));
  put_safetensors(R"({"0.weight":{"dtype":"I8","shape":[1],"data_offsets":[0,1]}})", "a");
  EXPECT_TRUE(refused("is I8"));
  put_safetensors(R"({"__metadata__":{"gimbal.format":"2"}})", "");
  EXPECT_TRUE(refused("format version 2"));
  put_safetensors("{\"a\":" + std::string(500'000, '[') + std::string(500'000, ']') + "}", "");
  EXPECT_TRUE(refused("its header is damaged"));
  file.metadata["gimbal.architecture"] = "3,linear:5,relu,linear:2";
  file.write(path);
  EXPECT_TRUE(refused("but [2, 5] is needed"));
}

TEST_F(Weights, NanNeverReplacesAGoodFile) {
  Model model = Model::random(mlp(3, {}, 2), 1);
  model.save(path);
  const std::string before = file_bytes(path);
  model.tensors.at("0.bias").values[1] = NAN;
  EXPECT_TRUE(fails_with(ErrorCode::not_finite, "'0.bias'", [&] { model.save(path); }));
  EXPECT_EQ(file_bytes(path), before);
}

TEST_F(Weights, SurvivesFuzzing) {
  const auto load = [&] { Predictor{Model::load(path, {.activations = {relu()}})}; };
  Model::random({1, {linear(2), layer_norm(), elu(), linear(1)}}, 1).save(path);
  EXPECT_GT(fuzz(path, load), 1000);
  Model::random(Architecture::parse("1x3x3,conv:1:2:1:1,residual(max_pool:1|batch_norm),flatten"), 1).save(path);
  EXPECT_GT(fuzz(path, load), 1000);
  put_file(path, file_bytes(ML_FIXTURES "/torch_weights.safetensors"));
  EXPECT_GT(fuzz(path, load), 500);
}

}  // namespace
}  // namespace gimbal::ml
