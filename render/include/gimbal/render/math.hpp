#pragma once

#include <gimbal/hal/math.hpp>
