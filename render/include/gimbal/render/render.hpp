#pragma once

#include <gimbal/render/model.hpp>
#include <gimbal/render/renderer.hpp>
#include <gimbal/render/water.hpp>
