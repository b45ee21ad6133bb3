// gimbal train and gimbal eval on CSV files.
#ifdef GIMBAL_PROGRAM

#include <fmt/format.h>

#include "train_command.hpp"

namespace gimbal::ml {
namespace {

std::string replaced(std::string text, const std::string& from, const std::string& to) {
  for (std::size_t at = 0; (at = text.find(from, at)) != std::string::npos; at += to.size())
    text.replace(at, from.size(), to);
  return text;
}

class Tables : public TrainCommand {
protected:
  void SetUp() override {
    put_file(folder / "t.csv", "a,b\n1,2\n");
    shell("gimbal train --data t.csv");
    if (says("built without libcsv")) GTEST_SKIP() << "this build has no libcsv";
  }

  static double drag(double speed, double area) { return 0.6 * speed * speed * area; }

  /// In very different units.
  static std::string flights(std::size_t rows) {
    std::string text = "speed,area,drag,pressure\n";
    const std::vector<float> draws = seeded_floats(2 * rows, 1);
    for (std::size_t row = 0; row < rows; ++row) {
      const double speed = 200 + 100 * draws[2 * row];
      const double area = 0.002 + 0.001 * draws[2 * row + 1];
      text +=
          fmt::format("{:.2f},{:.6f},{:.2f},{:.1f}\n", speed, area, drag(speed, area), 101325 + 0.6 * speed * speed);
    }
    return text;
  }

  int train_on(const std::string& text, const std::string& flags = "--targets drag") {
    put_file(folder / "t.csv", text);
    return shell("gimbal train --data t.csv --hidden 4 --epochs 2 --save-weights w --json " + flags);
  }
  Tensors weights() const { return TensorFile::read(folder / "w").tensors; }
};

TEST_F(Tables, FitASurrogateInTheTablesOwnUnits) {
  put_file(folder / "t.csv", flights(500));
  ASSERT_EQ(shell("gimbal train --data t.csv --targets drag,pressure --save-weights w --json"), 0) << errors;
  EXPECT_TRUE(says("400 rows train it, and 100 test it"));
  EXPECT_GT(last_figure("drag"), 0.999);
  EXPECT_GT(last_figure("pressure"), 0.999);

  Predictor predict(Model::load(folder / "w"));
  const std::span<const float> found = predict(std::array{250.0F, 0.0015F});
  EXPECT_NEAR(found[0], drag(250, 0.0015), 1.5);
  EXPECT_NEAR(found[1], 101325 + 0.6 * 250 * 250, 500);

  put_file(folder / "other.csv",
           "pressure,note,drag,area,speed\n138825,x,56.25,0.0015,250\n114825,y,33.75,0.0025,150\n");
  ASSERT_EQ(shell("gimbal eval --weights w --data other.csv --json"), 0) << errors;
  EXPECT_GT(last_figure("drag"), 0.99);
  EXPECT_EQ(last_figure("samples"), 2);
}

TEST_F(Tables, LearnClassesByNameOrByNumber) {
  const Samples samples = toy_samples(400, 1);
  for (const auto& [names, flags] : std::map<std::array<std::string, 3>, std::string>{
           {{"stable", "tips", "slides"}, ""}, {{"10", "2", "7.0"}, " --classes 3"}}) {
    std::string text = "outcome,a,b,c\n";
    for (std::size_t row = 0; row < 400; ++row) {
      text += fmt::format("{},{},{},{}\n", names.at(static_cast<std::size_t>(samples.targets[row])),
                          samples.inputs[5 * row], samples.inputs[5 * row + 1], samples.inputs[5 * row + 2]);
    }
    put_file(folder / "t.csv", text);
    ASSERT_EQ(shell("gimbal train --data t.csv --targets outcome --epochs 30 --json --save-weights w" + flags), 0)
        << errors;
    EXPECT_GT(last_figure("test_accuracy"), 0.9);
    ASSERT_EQ(shell("gimbal eval --data t.csv --weights w --json"), 0) << errors;
    EXPECT_GT(last_figure("test_accuracy"), 0.9);
  }
}

TEST_F(Tables, ResumeAsIfNeverStopped) {
  put_file(folder / "t.csv", flights(100));
  const std::string train =
      "gimbal train --data t.csv --targets drag --inputs speed,area --layers linear:8,batch_norm,gelu --schedule "
      "constant --held-out 0.1";
  ASSERT_EQ(shell(train + " --epochs 5 --save straight && " + train +
                  " --epochs 2 --save cut && gimbal train --resume cut --save cut --epochs 5"),
            0)
      << errors;
  EXPECT_TRUE(file_bytes(folder / "cut") == file_bytes(folder / "straight"));
  EXPECT_EQ(shell("gimbal train --resume cut --held-out 0.3"), 2);
  EXPECT_EQ(shell(train + " --save t.csv"), 2);
}

TEST_F(Tables, AsSpreadsheetsSaveThemGiveTheSameWeights) {
  const std::string clean = flights(20) + "1234.5,0.25,-3,1\n";
  ASSERT_EQ(train_on(clean), 0) << errors;
  const Tensors wanted = weights();

  const std::string semicolons = replaced(clean, ",", ";");
  const std::string quoted = replaced(replaced(clean, ",", "\",\""), "\n", "\"\n\"");
  for (const std::string& text :
       {"\xEF\xBB\xBF" + replaced(clean, "\n", "\r\n"), replaced(clean, "\n", "\r"), replaced(clean, ",", "\t"),
        replaced(clean, ",", " , "), replaced(replaced(semicolons, ".", ","), "1234", "1.234"), "sep=;\n" + semicolons,
        "\"" + quoted.substr(0, quoted.size() - 1), "Wind tunnel,,,\n,,,\n" + replaced(clean, "\n", ",,\n\n"),
        "," + replaced(clean, "\n", "\n7,").substr(0, clean.size() + 42),
        replaced(clean, "1234.5,0.25,-3,1",
                 "\"1,234.5\",25%,\xE2\x88\x92"
                 "3E+00,TRUE"),
        replaced(clean, "area", "area m\xB2")}) {
    ASSERT_EQ(train_on(text), 0) << errors << text;
    EXPECT_TRUE(weights() == wanted) << text;
  }
}

TEST_F(Tables, ThatCannotBeReadSayWhere) {
  const std::string top = "speed,area,drag\r\n1.5,2,3\r\n\r\n";
  for (const auto& [text, words] : std::map<std::string, std::string>{
           {top + "1,,3", "row 4, column 2 (area): the cell is empty"},
           {top + "1,2", "row 4, column 3 (drag): the cell is empty"},
           {top + "1,2,#DIV/0!", "row 4, column 3 (drag): '#DIV/0!' is not a finite number"},
           {top + "nan,2,3", "row 4, column 1 (speed): 'nan'"},
           {top + "1,5,2,3", "row 4, column 4"},
           {top + "\"1,5\",2,3", "row 4, column 1 (speed): '1,5' does not have the decimal '.'"},
           {top + "1,\"2,3\n1,2,3", "row 4, column 2: a quotation mark"},
           {"speed;drag\n1.234;5", "row 2, column 1 (speed): '1.234' could have decimals or thousands"},
           {"speed,drag\n1,N/A\n2,3", "row 2, column 2 (drag): 'N/A' is not a number"},
           {"speed,speed,drag\n1,2,3", "column 1 has that name too"},
           {"speed,Drag\n1,2", "row 1 has 'speed', 'Drag'"},
           {"speed,drag\n", "no rows"},
           {"speed,drag\n1,2", "too few for --held-out"},
           {std::string("\xFF\xFEs\0p\0", 6), "save it as CSV UTF-8"}}) {
    EXPECT_EQ(train_on(text), 1) << text;
    EXPECT_TRUE(says(words));
  }
  EXPECT_EQ(train_on(flights(9), ""), 1);
  EXPECT_TRUE(says("give --targets"));
  EXPECT_EQ(train_on(flights(9), "--targets drag --classes 3"), 1);
  EXPECT_TRUE(says("to fit real values"));
  EXPECT_EQ(train_on(flights(9), "--targets drag --flip"), 2);
}

}  // namespace
}  // namespace gimbal::ml

#endif
