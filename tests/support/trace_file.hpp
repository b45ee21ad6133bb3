#pragma once

#include <string>
#include <vector>

namespace gimbal::test {

/// The spans in a file that hal::Trace wrote.
class TraceFile {
public:
  struct Span {
    std::string name;
    int track;
    std::string track_name;
    double start;  ///< In microseconds, as is `length`.
    double length;
  };

  explicit TraceFile(const std::string& path);
  /// Of the tracks whose names start so, in the file's order.
  std::vector<Span> spans_on(const std::string& prefix) const;
  std::vector<std::string> names_on(const std::string& prefix) const;

private:
  std::vector<Span> spans_;
};

}  // namespace gimbal::test
