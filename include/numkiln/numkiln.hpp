#pragma once

#include "numkiln/array.hpp"
#include "numkiln/device.hpp"
#include "numkiln/dtype.hpp"
#include "numkiln/error.hpp"
#include "numkiln/execution.hpp"
#include "numkiln/expression.hpp"
#include "numkiln/io.hpp"
#include "numkiln/linalg.hpp"
#include "numkiln/operand.hpp"
#include "numkiln/program.hpp"
#include "numkiln/shape.hpp"
#include "numkiln/version.hpp"
