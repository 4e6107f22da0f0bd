#include "cli/commands.hpp"
#include "cli/values.hpp"
#include "core/text.hpp"
#include "expression/evaluate.hpp"
#include "numkiln/numkiln.hpp"

namespace numkiln::cli {

void evaluate_files(const EvalFlags& flags) {
  check_result_flags(flags.result);
  // A mistake shows before large files are read.
  expression::Formula::of(flags.formula);
  Variables variables;
  for (const std::string& binding : flags.variables) {
    const std::size_t sign = binding.find('=');
    if (sign == std::string::npos || sign == 0 || sign + 1 == binding.size()) {
      throw WrongCall(concat("a variable must be written name=file.npy or name=number, but is '",
                             binding, "'"));
    }
    const std::string value = binding.substr(sign + 1);
    const std::optional<Number> number = parse_number(value);
    variables.emplace_back(binding.substr(0, sign),
                           number ? Operand(*number) : Operand(read(value)));
  }
  deliver(flags.result, [&](const Execution& execution) {
    return evaluate(flags.formula, variables, {.execution = execution});
  });
}

}  // namespace numkiln::cli
