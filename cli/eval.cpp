#include <algorithm>

#include "cli/commands.hpp"
#include "cli/values.hpp"
#include "core/text.hpp"
#include "expression/evaluate.hpp"
#include "numkiln/error.hpp"

namespace numkiln::cli {
namespace {

std::string_view name_in(std::string_view binding) {
  const std::size_t sign = binding.find('=');
  if (sign == std::string_view::npos || sign == 0 || sign + 1 == binding.size()) {
    throw WrongCall(
        concat("a variable must be written name=file.npy or name=number, but is '", binding, "'"));
  }
  return binding.substr(0, sign);
}

/// A mistake then shows before large files are read.
void check_formula(const EvalFlags& flags) try {
  std::vector<std::string_view> given(flags.variables.size());
  std::ranges::transform(flags.variables, given.begin(), name_in);
  for (const std::string_view name : given) {
    if (std::ranges::count(given, name) > 1)
      throw WrongCall(concat("the variable '", name, "' is given twice"));
  }
  const auto formula = expression::Formula::of(flags.formula);
  for (const expression::Name& name : formula->names()) {
    if (std::ranges::count(given, name.text) == 0 && !expression::find_constant(name.text))
      formula->refuse(name, given);
  }
} catch (const ArgumentError& error) {
  throw WrongCall(error.what());
}

}  // namespace

void evaluate_files(const EvalFlags& flags) {
  check_result_flags(flags.result);
  check_formula(flags);
  Variables variables;
  for (const std::string& binding : flags.variables) {
    const std::string name(name_in(binding));
    const std::string value = binding.substr(name.size() + 1);
    const std::optional<Number> number = parse_number(value);
    variables.emplace_back(name, number ? Operand(*number) : Operand(read_value(value)));
  }
  deliver(flags.result, [&](const Execution& execution) {
    return evaluate(flags.formula, variables, {.execution = execution});
  });
}

}  // namespace numkiln::cli
