#pragma once

#include <gimbal/compute/array.hpp>
#include <gimbal/compute/gemm.hpp>
#include <gimbal/compute/primitives.hpp>
#include <gimbal/compute/random.hpp>
#include <gimbal/compute/reduce.hpp>
