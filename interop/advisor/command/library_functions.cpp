#include <cohort/interop/advisor/command/library_functions.hpp>

#include <cohort/core/numerics/elementary/compiled.hpp>

#include <algorithm>
#include <span>

namespace cohort::detail::advisor {
namespace {

#define COHORT_NAME(name, arity) #name,
/// A compiler joins sin and cos of one angle into sincos.
constexpr std::string_view vectorised[] = {COHORT_ELEMENTARY_FUNCTIONS(COHORT_NAME) "sincos"};
#undef COHORT_NAME

constexpr std::string_view other_maths[] = {
    "acos",  "acosh",  "asin",  "asinh", "atan",   "atanh",  "cabs", "ceil",      "cexp",
    "clog",  "cosh",   "cpow",  "csqrt", "erfc",   "exp10",  "exp2", "expm1",     "floor",
    "fma",   "fmax",   "fmin",  "fmod",  "frexp",  "hypot",  "j0",   "j1",        "jn",
    "ldexp", "lgamma", "log10", "log1p", "log2",   "lround", "modf", "remainder", "rint",
    "round", "sinh",   "sqrt",  "tan",   "tgamma", "trunc",  "y0",   "y1",        "yn"};

constexpr std::string_view allocator[] = {"aligned_alloc", "calloc",         "free",   "malloc",
                                          "memalign",      "posix_memalign", "realloc"};

bool is_listed(std::span<const std::string_view> names, std::string_view name) {
  return std::ranges::count(names, name) != 0;
}

/// Also as expf for float, and expl for long double.
bool is_listed_for_any_type(std::span<const std::string_view> names, std::string_view name) {
  return is_listed(names, name) || ((name.ends_with('f') || name.ends_with('l')) &&
                                    is_listed(names, name.substr(0, name.size() - 1)));
}

/// "exp" for the C library's inner names, such as "__ieee754_exp_fma" and "__exp_finite".
std::string_view public_name(std::string_view symbol) {
  if (!symbol.starts_with("__")) return symbol;
  for (const std::string_view prefix : {"__", "ieee754_", "libc_"}) {
    if (symbol.starts_with(prefix)) symbol.remove_prefix(prefix.size());
  }
  return symbol.substr(0, symbol.find('_'));
}

}  // namespace

std::optional<LibraryFunction> library_function(std::string_view symbol) {
  const std::string_view mangled = symbol.substr(0, 4);
  if (mangled == "_Znw" || mangled == "_Zna") return LibraryFunction{"operator new", true};
  if (mangled == "_Zdl" || mangled == "_Zda") return LibraryFunction{"operator delete", true};
  const std::string_view name = public_name(symbol);
  if (is_listed(allocator, name)) return LibraryFunction{std::string(name), true};
  if (is_listed_for_any_type(vectorised, name) || is_listed_for_any_type(other_maths, name)) {
    return LibraryFunction{std::string(name), false};
  }
  return std::nullopt;
}

std::optional<LibraryFunction> function_of_library(std::string_view path) {
  const std::string_view file = path.substr(path.rfind('/') + 1);
  if (!file.starts_with("libm.so") && !file.starts_with("libm-")) return std::nullopt;
  return LibraryFunction{"a function of " + std::string(file), false};
}

bool has_vector_version(std::string_view name) {
  return is_listed_for_any_type(vectorised, name) && !name.ends_with('l');
}

}  // namespace cohort::detail::advisor
