// Signals, full disks and slips on the command line cost a training run none of its files.
#ifdef GIMBAL_PROGRAM

#include "train_command.hpp"

#include <set>

namespace gimbal::ml {
namespace {

class KeepingWork : public TrainCommand {
protected:
  /// Starts an endless run, and sends it a signal once it has done an epoch.
  int signal_a_run(const std::string& signal, const std::string& flags, const std::string& delay = "0") {
    return shell("rm -f log; \"$TEST_PROGRAM\" train --data . --classes 3 --json --epochs 1000000 " + flags +
                 " >log & until [ -s log ] || ! kill -0 $!; do sleep 0.01; done; sleep " + delay + "; kill -" + signal +
                 " $!; wait $!");
  }
  bool is_checkpoint(const std::string& name) const {
    return TensorFile::read(folder / name).integer("gimbal.trainer.steps") > 0;
  }
  std::set<std::string> names() const {
    std::set<std::string> found;
    for (const auto& entry : std::filesystem::directory_iterator(folder.path())) found.insert(entry.path().filename());
    return found;
  }
};

TEST_F(KeepingWork, EverySignalToStopLeavesACheckpoint) {
  // Wide enough that most of the time goes on matrix products.
  for (int round = 0; round < 4; ++round) {
    for (const std::string signal : {"INT", "TERM", "HUP"}) {
      std::filesystem::remove(folder / "cut");
      ASSERT_EQ(signal_a_run(signal, "--hidden 300,300 --batch 200 --save cut"), 1) << signal << errors;
      EXPECT_TRUE(says("--resume cut"));
      EXPECT_TRUE(is_checkpoint("cut"));
    }
  }
}

TEST_F(KeepingWork, KillsDuringSavesLeaveAWholeFileAndNoLitter) {
  ASSERT_EQ(shell("touch log; gimbal train --data . --classes 3 --hidden 400,400 --batch 400 --epochs 1 --save a"), 0);
  const std::set<std::string> before = names();
  for (int round = 0; round < 8; ++round) {
    EXPECT_EQ(signal_a_run("KILL", "--resume a --save a", "0.0" + std::to_string(round)), 128 + SIGKILL);
    EXPECT_TRUE(is_checkpoint("a"));
  }

  // A kill between naming a draft and renaming it leaves one, which the next run clears away.
  ASSERT_EQ(shell("gimbal train --resume a --save a --epochs 1"), 0) << errors;
  EXPECT_EQ(names(), before);
}

TEST_F(KeepingWork, OutputThatCannotBeWrittenFailsTheRunButNotItsFiles) {
  EXPECT_EQ(shell("gimbal" + toy + " --epochs 2 --save a >/dev/full"), 1);
  EXPECT_TRUE(says("standard output"));
  EXPECT_EQ(shell("gimbal" + toy + " --epochs 2 --save b 2>/dev/full"), 1);
  EXPECT_EQ(shell("gimbal" + toy + " --epochs 2 --save c >&- 2>&-"), 1);
  ASSERT_EQ(shell("gimbal" + toy + " --epochs 2 --save calm"), 0);
  for (const char* name : {"a", "b", "c"})
    EXPECT_TRUE(file_bytes(folder / name) == file_bytes(folder / "calm")) << name;

  for (const std::string command : {"devices", "--help", "eval --data . --weights a", "rl --list", "bench --list"})
    EXPECT_EQ(shell("gimbal " + command + " >/dev/full"), 1) << command;
}

TEST_F(KeepingWork, AResumedRunFindsItsDataOrRefuses) {
  ASSERT_EQ(
      shell("mkdir data elsewhere && mv *-ubyte data && gimbal train --data data --classes 3 --hidden 8 --epochs 1 "
            "--save a && cd elsewhere && gimbal train --resume ../a --save ../a --epochs 2"),
      0)
      << errors;
  const std::string good = file_bytes(folder / "a");

  EXPECT_EQ(shell("mv data moved; gimbal train --resume a --save a --epochs 3"), 1);
  EXPECT_TRUE(says("give --data"));
  put_toy_images(folder, 300);
  EXPECT_EQ(shell("mkdir data; mv *-ubyte data; gimbal train --resume a --save a --epochs 3"), 1);
  EXPECT_TRUE(says("was trained on other images"));
  EXPECT_TRUE(file_bytes(folder / "a") == good);

  EXPECT_EQ(shell("gimbal train --resume a --save a --epochs 3 --data moved"), 0) << errors;
  EXPECT_FALSE(says("warning"));
}

TEST_F(KeepingWork, ACheckpointThatNamesNoDataIsJudgedByItsLoss) {
  GIMBAL_NEED_DATA(mnist, "mnist");
  if (!std::filesystem::exists(detail::fashion_mnist_folder)) GTEST_SKIP() << "Fashion-MNIST is not installed";
  std::filesystem::create_directory_symlink(mnist, folder / "mnist");
  ASSERT_EQ(shell("gimbal train --hidden 16 --epochs 1 --save clothes && "
                  "gimbal train --hidden 16 --epochs 1 --save digits --data mnist"),
            0)
      << errors;
  for (const char* name : {"clothes", "digits"}) {
    TensorFile file = TensorFile::read(folder / name);
    ASSERT_EQ(
        std::erase_if(file.metadata, [](const auto& item) { return item.first.starts_with("gimbal.train.data"); }), 2);
    file.write(folder / name);
  }

  EXPECT_EQ(shell("gimbal train --resume clothes --save clothes --epochs 2"), 0) << errors;
  EXPECT_EQ(shell("gimbal train --resume digits --save digits --epochs 2"), 1);
  EXPECT_TRUE(says("give --data"));
}

TEST_F(KeepingWork, NoFileIsWrittenOverAnother) {
  ASSERT_EQ(shell("gimbal" + toy + " --epochs 1 --save c --save-weights w && ln -s w link"), 0) << errors;
  const auto contents = [&] { return file_bytes(folder / "c") + file_bytes(folder / "w"); };
  const std::string good = contents();
  for (const std::string command :
       {"eval --weights w --trace w", "eval --weights link --trace ./w", "train --resume c --save-weights c",
        "train --resume c --trace c", "train --save n --save-weights n", "train --save train-labels-idx1-ubyte"}) {
    EXPECT_EQ(shell("gimbal " + command + " --data ."), 2) << command;
    EXPECT_TRUE(says("a file of its own"));
  }
  EXPECT_EQ(shell("gimbal demo model --headless --model w --screenshot w"), 2);
  EXPECT_TRUE(contents() == good);

  EXPECT_EQ(shell("gimbal" + toy + " --epochs 1 --save c --save-weights w"), 0);
  EXPECT_TRUE(says("c will be replaced") && says("w will be replaced"));
}

TEST_F(KeepingWork, NumbersAndNamesAreReadAsPeopleWriteThem) {
  ASSERT_EQ(shell("gimbal" + toy + " --epochs 010"), 0) << errors;
  EXPECT_EQ(last_figure("epoch"), 10);
  for (const std::string command : {"train --save", "train --resume", "rl pendulum --log", "demo --screenshot"}) {
    EXPECT_EQ(shell("gimbal " + command + " ''"), 2) << command;
    EXPECT_TRUE(says("the name is empty"));
  }
  EXPECT_EQ(shell("gimbal train --seed -1"), 2);
  EXPECT_TRUE(says("'-1' is not a whole number from 0 to 2^64 - 1"));
}

}  // namespace
}  // namespace gimbal::ml

#endif
