// Kokkos's tuning interface. Cohort accepts requests and ignores them, as Kokkos does when it is
// built without KOKKOS_ENABLE_TUNING: every id is 0, and a value stays as the program proposed it.
#pragma once

#include <cohort/core/error.hpp>

#include <impl/Kokkos_Profiling_C_Interface.h>

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace cohort {
namespace detail {

inline void warn_of_ignored_tuning(const char* setter) {
  warn("the callback given to %s will not be called, because Cohort ignores tuning", setter);
}

}  // namespace detail

namespace Tools::Experimental {

using TuningString = Kokkos_Tools_Tuning_String;
using ValueSet = Kokkos_Tools_ValueSet;
using ValueRange = Kokkos_Tools_ValueRange;
using SetOrRange = Kokkos_Tools_VariableInfo_SetOrRange;
using ValueType = Kokkos_Tools_VariableInfo_ValueType;
using StatisticalCategory = Kokkos_Tools_VariableInfo_StatisticalCategory;
using CandidateValueType = Kokkos_Tools_VariableInfo_CandidateValueType;
using VariableInfo = Kokkos_Tools_VariableInfo;
using VariableValue = Kokkos_Tools_VariableValue;
using OptimizationGoal = Kokkos_Tools_OptimzationGoal;

inline VariableValue make_variable_value(std::size_t id, std::int64_t value) {
  return {id, {.int_value = value}, nullptr};
}
inline VariableValue make_variable_value(std::size_t id, double value) {
  return {id, {.double_value = value}, nullptr};
}
/// Keeps as much of `text` as a TuningString holds.
inline VariableValue make_variable_value(std::size_t id, std::string_view text) {
  VariableValue result = {id, {.string_value = {}}, nullptr};
  text.copy(result.value.string_value, sizeof(TuningString) - 1);
  return result;
}

/// A set borrows its values.
inline SetOrRange make_candidate_set(std::size_t size, std::int64_t* values) {
  return {.set = {size, {.int_value = values}}};
}
inline SetOrRange make_candidate_set(std::size_t size, double* values) {
  return {.set = {size, {.double_value = values}}};
}
inline SetOrRange make_candidate_set(std::size_t size, TuningString* values) {
  return {.set = {size, {.string_value = values}}};
}

inline SetOrRange make_candidate_range(std::int64_t lower, std::int64_t upper, std::int64_t step,
                                       bool open_lower, bool open_upper) {
  return {
      .range = {
          {.int_value = lower}, {.int_value = upper}, {.int_value = step}, open_lower, open_upper}};
}
inline SetOrRange make_candidate_range(double lower, double upper, double step, bool open_lower,
                                       bool open_upper) {
  return {.range = {{.double_value = lower},
                    {.double_value = upper},
                    {.double_value = step},
                    open_lower,
                    open_upper}};
}

inline bool have_tuning_tool() { return false; }
inline std::size_t get_new_context_id() { return 0; }
inline std::size_t get_current_context_id() { return 0; }
inline std::size_t get_new_variable_id() { return 0; }
inline std::size_t declare_input_type(std::string_view /*name*/, const VariableInfo& /*info*/) {
  return 0;
}
inline std::size_t declare_output_type(std::string_view /*name*/, const VariableInfo& /*info*/) {
  return 0;
}
inline void declare_optimization_goal(std::size_t /*context*/, const OptimizationGoal& /*goal*/) {}
inline void begin_context(std::size_t /*context*/) {}
inline void end_context(std::size_t /*context*/) {}
inline void set_input_values(std::size_t /*context*/, std::size_t /*count*/,
                             VariableValue* /*values*/) {}
inline void request_output_values(std::size_t /*context*/, std::size_t /*count*/,
                                  VariableValue* /*values*/) {}

#define COHORT_TUNING_CALLBACK(name, Type)                             \
  using Type = Kokkos_Tools_##Type;                                    \
  inline void set_##name##_callback(Type callback) {                   \
    if (callback != nullptr) detail::warn_of_ignored_tuning(__func__); \
  }
COHORT_TUNING_CALLBACK(declare_input_type, inputTypeDeclarationFunction)
COHORT_TUNING_CALLBACK(declare_output_type, outputTypeDeclarationFunction)
COHORT_TUNING_CALLBACK(declare_optimization_goal, optimizationGoalDeclarationFunction)
COHORT_TUNING_CALLBACK(request_output_values, requestValueFunction)
COHORT_TUNING_CALLBACK(begin_context, contextBeginFunction)
COHORT_TUNING_CALLBACK(end_context, contextEndFunction)
#undef COHORT_TUNING_CALLBACK

/// Proposes the first of its choices, and so always gives that.
template <class Choice>
class CategoricalTuner {
 public:
  CategoricalTuner(const std::string& name, std::vector<Choice> choices)
      : choices_(std::move(choices)) {
    if (choices_.empty()) detail::fail("the tuner \"%s\" needs at least one choice", name.c_str());
  }
  const Choice& begin() const { return choices_.front(); }
  void end() const {}

 private:
  std::vector<Choice> choices_;
};

template <class Choice>
CategoricalTuner<Choice> make_categorical_tuner(const std::string& name,
                                                std::vector<Choice> choices) {
  return {name, std::move(choices)};
}

}  // namespace Tools::Experimental
}  // namespace cohort
