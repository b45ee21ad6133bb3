#pragma once

#include <gimbal/hal/device.hpp>
#include <gimbal/hal/sharing.hpp>
