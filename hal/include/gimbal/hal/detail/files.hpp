#pragma once

// Programs that began as a copy of a demo include this.
#include <gimbal/support/files.hpp>
