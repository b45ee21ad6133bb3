#pragma once

namespace gimbal::bench {

/// `gimbal bench`. Returns 0, 1 if a workload failed or gave a wrong result, or 2 for wrong usage.
int run(int argc, char** argv);

}  // namespace gimbal::bench
