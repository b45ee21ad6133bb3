// gimbal train and gimbal eval, run as a user runs them.
#ifdef GIMBAL_PROGRAM

#include "train_command.hpp"

namespace gimbal::ml {
namespace {

TEST_F(TrainCommand, ReportsEachEpochAndEvalAgrees) {
  ASSERT_EQ(shell("gimbal" + toy + " --learning-rate 0.02 --epochs 6 --save a --save-weights w"), 0) << errors;
  EXPECT_EQ(std::ranges::count(output, '\n'), 6);
  EXPECT_EQ(last_figure("epoch"), 6);
  EXPECT_LT(last_figure("loss"), 0.6);
  EXPECT_GT(last_figure("train_seconds"), 0);
  const double score = last_figure("test_accuracy");
  EXPECT_GT(score, 0.85);
  for (const std::string file : {"a", "w"}) {
    ASSERT_EQ(shell("gimbal eval --json --data . --weights " + file), 0) << errors;
    EXPECT_EQ(last_figure("test_accuracy"), score);
  }
  EXPECT_EQ(TensorFile::read(folder / "w").tensors.size(), 6);
}

TEST_F(TrainCommand, OneSeedGivesOneFileEvenWhenInterruptedOrExtended) {
  ASSERT_EQ(shell("\"$TEST_PROGRAM\"" + toy +
                  " --epochs 1000000 --save cut >log & "
                  "until [ -s log ] || ! kill -0 $!; do sleep 0.01; done; kill -INT $!; wait $!"),
            1)
      << errors;
  EXPECT_TRUE(says("--resume cut"));
  const std::string epochs =
      " --epochs " + std::to_string(TensorFile::read(folder / "cut").integer("gimbal.trainer.steps") / 25 + 2);
  ASSERT_EQ(shell("gimbal train --data . --resume cut --save resumed" + epochs + " && gimbal" + toy +
                  " --save straight" + epochs + " && gimbal" + toy +
                  " --epochs 1 --save short && gimbal train --data . --resume short --save short" + epochs +
                  " && gimbal" + toy + " --seed 2 --save other" + epochs),
            0)
      << errors;
  EXPECT_TRUE(file_bytes(folder / "resumed") == file_bytes(folder / "straight"));
  EXPECT_TRUE(file_bytes(folder / "short") == file_bytes(folder / "straight"));
  EXPECT_FALSE(file_bytes(folder / "other") == file_bytes(folder / "straight"));
}

TEST_F(TrainCommand, DivergenceOrAFullDiskKeepsTheLastCheckpoint) {
  ASSERT_EQ(shell("gimbal" + toy + " --epochs 1 --save a"), 0) << errors;
  const std::string good = file_bytes(folder / "a");
  EXPECT_EQ(shell("gimbal" + toy + " --optimizer sgd --learning-rate 1e20 --save a"), 1);
  EXPECT_TRUE(says("lower the learning rate"));
  EXPECT_EQ(shell("trap '' XFSZ; ulimit -f 4; gimbal" + toy + " --seed 2 --save a"), 1);
  EXPECT_TRUE(says("cannot write a"));
  EXPECT_TRUE(file_bytes(folder / "a") == good);
}

TEST_F(TrainCommand, WrongUsageIsTwoAndAFailureOne) {
  ASSERT_EQ(shell("gimbal" + toy + " --epochs 1 --save a --save-weights w"), 0) << errors;
  for (const std::string flags :
       {"--batch 0", "--hidden 5,x", "--seed -1", "--activation mish", "--compute glide", "--resume a --batch 8"})
    EXPECT_EQ(shell("gimbal train --data . " + flags), 2) << flags;
  EXPECT_TRUE(says("was trained with --batch 16"));
  for (const auto& [flags, words] : std::map<std::string, std::string>{{"--data nowhere", "nowhere is not a folder"},
                                                                       {"--data . --classes 2", "has label 2"},
                                                                       {"--data . --save no/a", "there is no folder"},
                                                                       {"--data . --resume w", "w is no checkpoint"}}) {
    EXPECT_EQ(shell("gimbal train " + flags), 1) << flags;
    EXPECT_TRUE(says(words));
  }
}

// Written by `gimbal train` on these toy images with --epochs 6 --learning-rate 0.02 --layer-norm. Never regenerate
// them.
TEST_F(TrainCommand, FormatVersion1StillOpens) {
  for (const char* name : {"checkpoint_v1.safetensors", "weights_v1.safetensors"}) {
    std::filesystem::copy(std::filesystem::path(ML_FIXTURES) / name, folder / name);
    ASSERT_EQ(shell(std::string("gimbal eval --json --data . --weights ") + name), 0) << errors;
    EXPECT_GT(last_figure("test_accuracy"), 0.85);
  }
  ASSERT_EQ(shell("gimbal train --data . --resume checkpoint_v1.safetensors --save again"), 0) << errors;
  EXPECT_TRUE(TensorFile::read(folder / "again").tensors ==
              TensorFile::read(folder / "checkpoint_v1.safetensors").tensors);
  ASSERT_EQ(shell("gimbal train --json --data . --resume checkpoint_v1.safetensors --epochs 7"), 0) << errors;
  EXPECT_EQ(last_figure("epoch"), 7);
  EXPECT_LT(last_figure("loss"), 0.6);
}

const std::string convolutional =
    " train --data . --classes 3 --batch 16 --learning-rate 0.02 --json --held-out 0.25 --layers "
    "'conv:8:3,batch_norm,prelu,residual(conv:8:3)'";

TEST_F(TrainCommand, TakesLayersAndEvalSaysWhatAFileIs) {
  ASSERT_EQ(shell("gimbal" + convolutional + " --epochs 6 --save-weights w && gimbal eval --json --data . --weights w"),
            0)
      << errors;
  const std::string architecture =
      R"json("architecture":"1x1x5,conv:8:3,batch_norm,prelu,residual(conv:8:3),flatten,linear:3")json";
  EXPECT_NE(output.find(architecture), std::string::npos) << output;
  const double score = last_figure("test_accuracy");
  EXPECT_GT(score, 0.85);

  TensorFile{TensorFile::read(folder / "w").tensors, {}, {}}.write(folder / "foreign");
  EXPECT_EQ(shell("gimbal eval --data . --weights foreign --activations relu"), 1);
  EXPECT_TRUE(says("--layers"));
  ASSERT_EQ(
      shell("gimbal eval --json --data . --weights foreign --layers 'conv:8:3,batch_norm,prelu,residual(conv:8:3)'"), 0)
      << errors;
  EXPECT_NE(output.find(architecture), std::string::npos) << output;
  EXPECT_EQ(last_figure("test_accuracy"), score);

  EXPECT_EQ(shell("gimbal train --data . --layers conv:8:3,linear:4"), 1);
  EXPECT_TRUE(says("layer 1 (linear:4)"));
  for (const std::string flags : {"--layers conv:8", "--layers relu --hidden 3", "--targets a"})
    EXPECT_EQ(shell("gimbal train --data . " + flags), 2) << flags;
}

// Written with the flags of `convolutional`, and --epochs 6; only the path of its data was then changed. Never
// regenerate it.
TEST_F(TrainCommand, AConvolutionalCheckpointStillResumesWithoutTheTestImages) {
  std::filesystem::copy(ML_FIXTURES "/conv_checkpoint_v1.safetensors", folder / "old");
  ASSERT_EQ(shell("rm t10k*; gimbal train --json --data . --resume old --epochs 7"), 0) << errors;
  EXPECT_FALSE(says("warning"));
  EXPECT_EQ(last_figure("epoch"), 7);
  EXPECT_GT(last_figure("test_accuracy"), 0.85);
}

TEST_F(TrainCommand, TheDefaultsScore95PercentOnMnistAfterOneEpoch) {
  GIMBAL_NEED_DATA(mnist, "mnist");
  std::filesystem::create_directory_symlink(mnist, folder / "mnist");
  ASSERT_EQ(shell("gimbal train --json --data mnist --epochs 1"), 0) << errors;
  EXPECT_GE(last_figure("test_accuracy"), 0.95);
}

}  // namespace
}  // namespace gimbal::ml

#endif
