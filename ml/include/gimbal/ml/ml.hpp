#pragma once

#include <gimbal/ml/trainer.hpp>
