#pragma once

#include <gimbal/ml/module.hpp>
#include <gimbal/ml/trainer.hpp>
