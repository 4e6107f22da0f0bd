#include "expression/formula/lowering.hpp"

#include <cmath>
#include <map>
#include <tuple>

#include "expression/formula/complex_math.hpp"
#include "expression/formula/functions.hpp"
#include "expression/formula/mistakes.hpp"
#include "expression/values.hpp"

namespace numkiln::expression {
namespace {

using Part = ScalarRule::Part;

/// Whole powers up to these are products. A real one stays within 3 ulp.
constexpr double kLargestRealProduct = 4;
constexpr double kLargestOtherProduct = 99;

bool is_signed(DType dtype) { return kind_of(dtype) == DTypeKind::kSigned; }

std::uint64_t bits_of(const WideNumber& number, DType dtype, Part part) {
  if (part == Part::kIsBelow || part == Part::kIsAbove) {
    return !number.fits(dtype) && (number.integer < 0) == (part == Part::kIsBelow) ? 1 : 0;
  }
  if (part != Part::kWrapped && !number.fits(dtype)) {
    throw ArgumentError(
        concat("the number does not fit ", dtype, ", the type in which it is used"));
  }
  return number.bits(dtype, part == Part::kImaginary);
}

Quantity converted(const Quantity& quantity, DType dtype) {
  const Value re = convert(quantity.re, component_type(dtype));
  if (!is_complex(dtype)) return re;
  return {re, quantity.is_complex() ? convert(quantity.im, re.type) : like(re, 0)};
}

Quantity multiply(const Quantity& a, const Quantity& b) {
  return a.is_complex() ? complex::multiply(a, b) : Quantity(a.re * b.re);
}

Quantity power_by_squaring(const Quantity& base, int exponent) {
  if (exponent == 1) return base;
  const Quantity half = power_by_squaring(base, exponent / 2);
  return exponent % 2 == 0 ? multiply(half, half) : multiply(multiply(half, half), base);
}

class Lowering {
 public:
  Lowering(const Tree& tree, std::span<const Operand> operands, const PlainValues& plain)
      : tree_(tree), operands_(operands), plain_(plain), quantities_(tree.nodes.size()) {}

  Lowered lower() {
    for (const Operand& operand : operands_) {
      ports_.push_back(is_scalar(operand) ? kNoValue
                                          : builder_.add_input(port_for(operand.array()->dtype())));
    }
    const int root = static_cast<int>(tree_.nodes.size()) - 1;
    for (int id = 0; id <= root; ++id) {
      const Node& node = tree_.nodes[id];
      if (plain_[id]) continue;
      quantities_[id] = at_position(tree_.text, node.position, [&] {
        return node.function != nullptr ? call(node) : variable(id);
      });
    }
    const DType dtype = common_type({root}).get();
    const Quantity result =
        at_position(tree_.text, tree_.nodes[root].position, [&] { return as(root, dtype); });
    const int output = builder_.add_output(port_for(dtype));
    builder_.store(output, 0, result.re);
    if (result.is_complex()) builder_.store(output, 1, result.im);
    return {builder_.finish(), std::move(rules_), dtype};
  }

 private:
  Value scalar(int id, DType dtype, Part part) {
    const DType type = part >= Part::kIsBelow ? DType::kBool : component_type(dtype);
    const Node& node = tree_.nodes[id];
    if (const auto& number = plain_[id]; number && node.is_literal)
      return builder_.constant(type, bits_of(*number, dtype, part));
    // All uses of a name share one scalar.
    const int source = node.name == Node::kNone ? -1 - id : node.name;
    const auto [entry, is_new] =
        scalars_.try_emplace({source, dtype, part}, static_cast<int>(rules_.size()));
    if (is_new) rules_.push_back({id, dtype, part});
    return builder_.scalar(type, entry->second);
  }

  Quantity from_scalars(int id, DType dtype) {
    const Value re = scalar(id, dtype, Part::kReal);
    return is_complex(dtype) ? Quantity(re, scalar(id, dtype, Part::kImaginary)) : Quantity(re);
  }

  Quantity variable(int id) {
    const int name = tree_.nodes[id].name;
    const DType dtype = operands_[name].array()->dtype();
    if (dtype == DType::kFloat16)
      throw DTypeError(
          concat(in_quotes(tree_.names[name].text), " holds float16; convert it to float32"));
    if (ports_[name] == kNoValue) return from_scalars(id, dtype);
    const Value re = loaded_as(builder_.load(ports_[name], 0), dtype);
    return is_complex(dtype) ? Quantity(re, builder_.load(ports_[name], 1)) : Quantity(re);
  }

  /// The value of a node as `dtype`.
  Quantity as(int id, DType dtype) {
    return plain_[id] ? from_scalars(id, dtype) : converted(quantities_[id], dtype);
  }

  [[nodiscard]] CommonType common_type(std::initializer_list<int> ids) const {
    CommonType common;
    for (const int id : ids) {
      if (id == Node::kNone) continue;
      if (const auto& number = plain_[id]) {
        common.add(number->kind);
      } else {
        common.add(quantities_[id].dtype());
      }
    }
    return common;
  }

  Quantity call(const Node& node) {
    const Function& function = *node.function;
    const auto [first, second, third] = node.arguments;
    if (function.typing == Typing::kWhere) return where(first, second, third);
    const DType dtype = working_type(function, common_type({first, second, third}));
    if (function.typing == Typing::kComparison) {
      if (const auto exact = compare_integers(function, first, second)) return *exact;
    }
    const Quantity a = as(first, dtype);
    if (function.typing == Typing::kPower) {
      if (const auto special = special_power(a, second)) return *special;
    }
    const Quantity b = second == Node::kNone ? a : as(second, dtype);
    if (is_complex(dtype)) return function.complex(a, b);
    return function.real(a.re, b.re, third == Node::kNone ? a.re : as(third, dtype).re);
  }

  Quantity where(int condition, int yes, int no) {
    const Quantity test = as(condition, common_type({condition}).get());
    Value holds = convert(test.re, DType::kBool);
    if (test.is_complex()) holds = holds | unequal(test.im, 0);
    const DType dtype = common_type({yes, no}).get();
    const Quantity a = as(yes, dtype);
    const Quantity b = as(no, dtype);
    return is_complex(dtype) ? complex::choose(holds, a, b) : Quantity(select(holds, a.re, b.re));
  }

  /// NumPy compares integers exactly, even if no type holds both. One that is out of the other's
  /// range is simply smaller or larger.
  std::optional<Quantity> compare_integers(const Function& function, int first, int second) {
    for (const bool outlier_is_first : {true, false}) {
      const int outlier = outlier_is_first ? first : second;
      const int other = outlier_is_first ? second : first;
      if (plain_[other] || !is_integer(quantities_[other].dtype())) continue;
      const Value in_range = quantities_[other].re;
      const auto compare = [&](Value x, Value y) {
        return outlier_is_first ? function.real(x, y, x) : function.real(y, x, x);
      };
      const Value if_below = compare(like(in_range, 0), like(in_range, 1));
      if (const auto& number = plain_[outlier]) {
        if (!number->is_whole() || (tree_.nodes[outlier].is_literal && number->fits(in_range.type)))
          continue;
        const Value is_below = scalar(outlier, in_range.type, Part::kIsBelow);
        const Value is_outside = is_below | scalar(outlier, in_range.type, Part::kIsAbove);
        const Value verdict =
            select(is_below, if_below, compare(like(in_range, 1), like(in_range, 0)));
        return select(is_outside, verdict,
                      compare(scalar(outlier, in_range.type, Part::kWrapped), in_range));
      }
      const Value x = quantities_[outlier].re;
      if (in_range.type == DType::kUInt64 && is_signed(x.type)) {
        return select(x < 0, if_below, compare(convert(x, in_range.type), in_range));
      }
    }
    return std::nullopt;
  }

  /// The powers that need no library. Also refuses what NumPy refuses.
  std::optional<Quantity> special_power(const Quantity& base, int exponent) {
    const DType dtype = base.dtype();
    if (const auto& number = plain_[exponent];
        number && tree_.nodes[exponent].is_literal && number->value.imag() == 0) {
      const double count = number->value.real();
      const double largest = is_real(dtype) ? kLargestRealProduct : kLargestOtherProduct;
      const bool is_small_whole =
          count == std::trunc(count) && count != 0 && std::abs(count) <= largest;
      if (is_small_whole && count > 0) return power_by_squaring(base, static_cast<int>(count));
      if (is_complex(dtype) && count == 0.5) return complex::sqrt(base);
      if (is_complex(dtype) && is_small_whole) {
        return complex::divide(converted(like(base.re, 1), dtype),
                               power_by_squaring(base, static_cast<int>(-count)));
      }
    }
    if (is_signed(dtype) && (plain_[exponent] || is_signed(quantities_[exponent].dtype()))) {
      builder_.refuse_if(as(exponent, dtype).re < 0);
    }
    return std::nullopt;
  }

  const Tree& tree_;
  std::span<const Operand> operands_;
  const PlainValues& plain_;
  Builder builder_;
  /// For each name, and for each node that is no plain number.
  std::vector<int> ports_;
  std::vector<Quantity> quantities_;
  std::vector<ScalarRule> rules_;
  std::map<std::tuple<int, DType, Part>, int> scalars_;
};

}  // namespace

PlainValues fold_plain_numbers(const Tree& tree, std::span<const Operand> operands) {
  PlainValues values(tree.nodes.size());
  for (std::size_t id = 0; id < values.size(); ++id) {
    const Node& node = tree.nodes[id];
    if (node.name != Node::kNone) {
      if (const Number* const number = operands[node.name].number())
        values[id] = WideNumber::of(*number);
    } else if (node.function == nullptr) {
      values[id] = node.number;
    } else if (node.function->plain != nullptr) {
      const auto& a = values[node.arguments[0]];
      const auto& b = values[node.arguments[node.function->arity - 1]];
      if (a && b)
        values[id] = at_position(tree.text, node.position,
                                 [&, x = *a, y = *b] { return node.function->plain(x, y); });
    }
  }
  return values;
}

Lowered lower(const Tree& tree, std::span<const Operand> operands, const PlainValues& plain) {
  return Lowering(tree, operands, plain).lower();
}

std::uint64_t scalar_bits(const ScalarRule& rule, const Tree& tree,
                          std::span<const Operand> operands, const PlainValues& plain) {
  const Node& node = tree.nodes[rule.node];
  const auto& known = plain[rule.node];
  const WideNumber number = known ? *known : WideNumber::of(*operands[node.name].array());
  return at_position(tree.text, node.position,
                     [&] { return bits_of(number, rule.dtype, rule.part); });
}

}  // namespace numkiln::expression
