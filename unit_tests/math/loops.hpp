// Plain loops over the elementary functions, which are built once for each instruction set.
#pragma once

enum class Function { exp, log, sin, cos, tanh, erf, cbrt, pow, atan2 };

/// Sets out[i] to the function of x[i], and of y[i] if it takes two, wherever wanted[i] is not
/// zero.
template <class T>
using Loop = void (*)(const T* wanted, const T* x, const T* y, T* out, int count);

struct Loops {
  Loop<double> doubles[9];
  Loop<float> floats[9];
};

extern const Loops baseline_loops, avx2_loops, avx512_loops;
