// Writes the random kernels to the file that is its argument. Every other one runs in groups.
#include "generator.hpp"

#include <fstream>

int main(int argc, char** argv) {
  using namespace gimbal::random_kernels;
  if (argc != 2) return 2;

  Generator generator(GIMBAL_SEED);
  std::string kernels;
  for (std::size_t i = 0; i < kernel_count; ++i) {
    const std::string body = fmt::format(
        "uint sum = i * 2654435761u; uint result = f{}(x, sum, i); y[i] = result ^ sum;", generator.draw_root());
    kernels += i % 2 == 0 ? fmt::format("kernel void k{}(In<uint> x, Out<uint> y) {{ uint i = item; {} }}\n", i, body)
                          : fmt::format(
                                "kernel(32) void k{}(In<uint> x, Out<uint> y) {{ lanes {{ uint i = group * 32 + lane; "
                                "{} }} }}\n",
                                i, body);
  }

  std::ofstream file(argv[1]);
  file << generator.text() << kernels << std::flush;
  return file ? 0 : 1;
}
