// Dijkstra's shunting yard, with Python's precedence. It does not recurse, so no formula can
// exhaust the stack.

#include <algorithm>
#include <map>

#include "core/text.hpp"
#include "expression/formula/functions.hpp"
#include "expression/formula/lexer.hpp"
#include "expression/formula/mistakes.hpp"
#include "expression/formula/tree.hpp"

namespace numkiln::expression {
namespace {

constexpr int kBracket = 0;
constexpr int kComparison = 1;
constexpr int kPrefix = 8;
constexpr int kPower = 9;

int precedence_of(std::string_view symbol) {
  if (symbol == "|") return 2;
  if (symbol == "^") return 3;
  if (symbol == "&") return 4;
  if (symbol == "<<" || symbol == ">>") return 5;
  if (symbol == "+" || symbol == "-") return 6;
  if (symbol == "*" || symbol == "/" || symbol == "//" || symbol == "%") return 7;
  return symbol == "**" ? kPower : kComparison;
}

std::string_view advice_for(std::string_view word) {
  if (word == "and" || word == "or" || word == "not")
    return "; write &, | and ~, with each condition in brackets";
  return word == "if" ? "; write where(condition, a, b)" : "";
}

class Parser {
 public:
  explicit Parser(std::string_view text)
      : tree_{std::string(text), {}, {}}, tokens_(tokenize(text)) {}

  Tree parse() {
    do {
      read_operand();
    } while (read_operator());
    return std::move(tree_);
  }

 private:
  /// An operator that waits for its right side, or an open bracket, which may be that of a call.
  struct Pending {
    const Function* function;
    int precedence;
    std::size_t position;
    /// For a bracket, the operands that there were before it.
    std::size_t operands_before = 0;
  };

  template <class... Pieces>
  [[noreturn]] void fail(std::size_t position, const Pieces&... complaint) const {
    throw ArgumentError(show_mistake(tree_.text, position, concat(complaint...)));
  }

  [[noreturn]] void fail_expecting(std::string_view wanted, const Token& token) const {
    if (token.kind == Token::Kind::kEnd)
      fail(token.position, "the formula ends where ", wanted, " must come");
    fail(token.position, wanted, " must come, not ", in_quotes(token.text), advice_for(token.text));
  }

  void read_operand() {
    while (true) {
      const Token& token = tokens_[next_++];
      if (token.kind == Token::Kind::kNumber)
        return push({.position = token.position, .number = token.number, .is_literal = true});
      if (token.kind == Token::Kind::kName && token.text != "not") {
        if (tokens_[next_].text != "(") return push_name(token);
        ++next_;
        open(&function_named(token), token.position);
      } else if (token.text == "(") {
        open(nullptr, token.position);
      } else if (const Function* const prefix = find_operator(token.text, 1)) {
        pending_.push_back({prefix, kPrefix, token.position});
      } else {
        fail_expecting("a number, a name or '('", token);
      }
    }
  }

  /// Returns whether an operand must follow.
  bool read_operator() {
    for (; tokens_[next_].text == ")"; ++next_) close(tokens_[next_]);
    const Token& token = tokens_[next_++];
    if (token.kind == Token::Kind::kEnd) {
      reduce_to_bracket();
      if (!pending_.empty()) fail(pending_.back().position, "this bracket is never closed");
      return false;
    }
    if (token.text == ",") {
      reduce_to_bracket();
      if (pending_.empty() || pending_.back().function == nullptr)
        fail(token.position, "a comma must stand between the arguments of a function");
      return true;
    }
    const Function* const function = find_operator(token.text, 2);
    if (function == nullptr) fail_expecting("an operator", token);
    const int precedence = precedence_of(token.text);
    while (precedence != kPower && !pending_.empty() && pending_.back().precedence >= precedence) {
      if (pending_.back().precedence == kComparison) {
        fail(token.position,
             "comparisons do not chain, and & and | bind more tightly; write (a < b) & (b < c)");
      }
      reduce();
    }
    pending_.push_back({function, precedence, token.position});
    return true;
  }

  [[nodiscard]] const Function& function_named(const Token& token) const {
    const Function* const function = find_function(token.text);
    if (function == nullptr) {
      fail(token.position, "there is no function ", in_quotes(token.text),
           suggest("function", token.text, function_names()));
    }
    return *function;
  }

  void open(const Function* function, std::size_t position) {
    if (++levels_ > kMostLevels)
      fail(position, "brackets may be nested ", kMostLevels, " deep at most");
    pending_.push_back({function, kBracket, position, operands_.size()});
  }

  void close(const Token& token) {
    reduce_to_bracket();
    if (pending_.empty()) fail(token.position, "this bracket was never opened");
    --levels_;
    const Pending& bracket = pending_.back();
    if (bracket.function == nullptr) return pending_.pop_back();
    const auto given = static_cast<int>(operands_.size() - bracket.operands_before);
    const int wanted = bracket.function->arity;
    if (given != wanted) {
      fail(bracket.position, bracket.function->name, " takes ", wanted,
           wanted == 1 ? " argument" : " arguments", ", but has ", given);
    }
    reduce();
  }

  void reduce_to_bracket() {
    while (!pending_.empty() && pending_.back().precedence != kBracket) reduce();
  }

  void reduce() {
    Node node{.position = pending_.back().position,
              .function = pending_.back().function,
              .is_literal = true};
    pending_.pop_back();
    for (int argument = node.function->arity; argument-- > 0; operands_.pop_back()) {
      node.arguments[argument] = operands_.back();
      node.is_literal &= tree_.nodes[operands_.back()].is_literal;
    }
    push(node);
  }

  void push_name(const Token& token) {
    const auto [entry, is_new] = names_.try_emplace(token.text, static_cast<int>(names_.size()));
    if (is_new) tree_.names.push_back({std::string(token.text), token.position});
    push({.position = token.position, .name = entry->second});
  }

  void push(const Node& node) {
    operands_.push_back(static_cast<int>(tree_.nodes.size()));
    tree_.nodes.push_back(node);
  }

  Tree tree_;
  std::vector<Token> tokens_;
  std::size_t next_ = 0;
  std::vector<Pending> pending_;
  std::vector<int> operands_;
  std::map<std::string_view, int> names_;
  int levels_ = 0;
};

}  // namespace

Tree parse(std::string_view text) {
  // A character has at most four bytes.
  if (text.size() > 4 * kMostCharacters || count_characters(text) > kMostCharacters) {
    throw ArgumentError(concat("evaluate: a formula may have ", kMostCharacters,
                               " characters at most, but this one has ", count_characters(text)));
  }
  return Parser(text).parse();
}

}  // namespace numkiln::expression
