// Recognises the functions of the maths library and the allocator. For .cpp files only.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace cohort::detail::advisor {

struct LibraryFunction {
  std::string name;  ///< As a program spells it.
  bool is_allocator = false;
};

/// Nothing for any other symbol, such as that of a vector variant or of Cohort's own exp.
std::optional<LibraryFunction> library_function(std::string_view symbol);

/// Stands for a function without a name, if the file at `path` is the maths library.
std::optional<LibraryFunction> function_of_library(std::string_view path);

/// Whether Cohort has a function of this name that vectorises.
bool has_vector_version(std::string_view name);

}  // namespace cohort::detail::advisor
