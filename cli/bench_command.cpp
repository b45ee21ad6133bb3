#include "../bench/bench.hpp"
#include "command.hpp"

const gimbal::cli::Command bench_command{"bench", "Measure the back ends beside their peers", gimbal::bench::run};
