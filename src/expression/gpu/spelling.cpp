#include "expression/gpu/spelling.hpp"

#include <algorithm>

#include "core/dtypes.hpp"
#include "core/text.hpp"
#include "expression/math_functions.hpp"

namespace numkiln::expression {
namespace {

constexpr int kMostInlinedCalls = 16;

constexpr std::string_view kWholePower = R"(
  ulong power = 1;
  ulong factor = (ulong)a;
  for (ulong rest = (ulong)b; rest != 0; rest >>= 1) {
    if (rest & 1) power *= factor;
    factor *= factor;
  }
  return power;
)";

constexpr std::string_view kSharedPower = R"(
  if (b == 2) return a * a;
  if (b == 0.5f) return sqrt(a);
  if (b == -1) return 1 / a;
  return pow(a, b);
)";

std::string_view symbol_of(Op op) {
  switch (op) {
    case Op::kAdd: return "+";
    case Op::kSubtract: return "-";
    case Op::kMultiply: return "*";
    case Op::kDivide: return "/";
    case Op::kRemainder: return "%";
    case Op::kLess: return "<";
    case Op::kLessEqual: return "<=";
    case Op::kEqual: return "==";
    case Op::kNotEqual: return "!=";
    case Op::kAnd: return "&";
    case Op::kOr: return "|";
    case Op::kXor: return "^";
    case Op::kShiftLeft: return "<<";
    default: return ">>";
  }
}

bool is_long_call(const Instruction& instruction) {
  return instruction.op >= Op::kSharedPower || instruction.op == Op::kWholePower ||
         (instruction.op == Op::kRemainder && is_real(instruction.type));
}

}  // namespace

std::string type_in_c(DType type, int lanes) {
  constexpr std::array<std::string_view, 9> kIntegers{"uchar", "char",   "short", "int",  "long",
                                                      "uchar", "ushort", "uint",  "ulong"};
  if (type == DType::kInt8 && lanes == 1) return "schar";
  std::string name(type == DType::kFloat32 ? "float" : "double");
  if (!is_real(type)) name = kIntegers.at(static_cast<std::size_t>(type));
  return lanes == 1 ? name : concat(name, lanes);
}

std::string from_bits(DType type, std::string_view word) {
  if (type == DType::kFloat32) return concat("as_float((uint)", word, ")");
  if (type == DType::kFloat64) return concat("as_double(", word, ")");
  return concat("(", type_in_c(type), ")", word);
}

Speller::Speller(const Routine& routine)
    : inlines_(std::ranges::count_if(routine.body, is_long_call) <= kMostInlinedCalls) {}

std::string Speller::spell(const Instruction& instruction,
                           const std::array<std::string, 3>& arguments) {
  const auto& [a, b, c] = arguments;
  const std::string type = type_in_c(instruction.type);
  switch (instruction.op) {
    case Op::kConvert: return concat("(", type, ")", a);
    case Op::kReinterpret:
      if (is_real(instruction.type)) return concat("as_", type, "(", a, ")");
      return concat("(", type, size_of(instruction.type) == 4 ? ")as_uint(" : ")as_ulong(", a, ")");
    case Op::kSelect: return concat(a, " ? ", b, " : ", c);
    case Op::kLess:
    case Op::kLessEqual:
    case Op::kEqual:
    case Op::kNotEqual: return concat(a, " ", symbol_of(instruction.op), " ", b);
    case Op::kMinimum:
    case Op::kMaximum:
      return concat(a, instruction.op == Op::kMinimum ? " < " : " > ", b,
                    is_real(instruction.type) ? concat(" || ", a, " != ", a) : "", " ? ", a, " : ",
                    b);
    default:
      return is_real(instruction.type) ? spell_real(instruction, a, b)
                                       : spell_integer(instruction, a, b);
  }
}

std::string Speller::spell_real(const Instruction& instruction, const std::string& a,
                                const std::string& b) {
  const DType type = instruction.type;
  switch (instruction.op) {
    case Op::kAdd: return concat("add_", type_in_c(type), "(", a, ", ", b, ")");
    case Op::kSubtract: return concat("subtract_", type_in_c(type), "(", a, ", ", b, ")");
    case Op::kMultiply: return concat("multiply_", type_in_c(type), "(", a, ", ", b, ")");
    case Op::kDivide: return concat(a, " / ", b);
    case Op::kRemainder: return call("fmod", type, a, b);
    case Op::kNegate: return concat("-", a);
    case Op::kAbs: return concat("fabs(", a, ")");
    case Op::kCopySign: return concat("copysign(", a, ", ", b, ")");
    case Op::kSqrt: return concat("sqrt(", a, ")");
    case Op::kFloor: return concat("floor(", a, ")");
    case Op::kCeil: return concat("ceil(", a, ")");
    case Op::kTrunc: return concat("trunc(", a, ")");
    case Op::kRint: return concat("rint(", a, ")");
    case Op::kSharedPower: return helper("shared_power", type, kSharedPower, a, b);
    default: return call(name_in_c(static_cast<MathFunction>(instruction.immediate)), type, a, b);
  }
}

std::string Speller::spell_integer(const Instruction& instruction, const std::string& a,
                                   const std::string& b) {
  const Op op = instruction.op;
  if (op == Op::kWholePower) return helper("whole_power", instruction.type, kWholePower, a, b);
  // Only unsigned arithmetic may wrap around.
  const bool wraps = op <= Op::kMultiply || op == Op::kShiftLeft;
  const std::string_view as_unsigned = size_of(instruction.type) == 8 ? "(ulong)" : "(uint)";
  const std::string_view cast = wraps ? as_unsigned : "";
  return concat("(", type_in_c(instruction.type), ")(", cast, a, " ", symbol_of(op), " ", cast, b,
                ")");
}

std::string Speller::call(std::string_view function, DType type, const std::string& a,
                          const std::string& b) {
  return helper(function, type, concat(" return ", function, b.empty() ? "(a); " : "(a, b); "), a,
                b);
}

std::string Speller::helper(std::string_view name, DType type, std::string_view body,
                            const std::string& a, const std::string& b) {
  const std::string number = type_in_c(type);
  const std::string function = concat(name, "_of_", number);
  helpers_.insert(concat(inlines_ ? "INLINE " : "NOINLINE ", number, " ", function, "(", number,
                         " a", b.empty() ? "" : concat(", ", number, " b"), ") {", body, "}\n"));
  return concat(function, "(", a, b.empty() ? "" : ", ", b, ")");
}

std::string Speller::helpers() const {
  std::string text;
  for (const std::string& definition : helpers_) text += definition;
  return text;
}

}  // namespace numkiln::expression
