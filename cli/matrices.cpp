#include "cli/matrices.hpp"

#include <algorithm>
#include <iostream>

#include "cli/plot.hpp"
#include "cli/print_array.hpp"
#include "cli/report.hpp"
#include "cli/values.hpp"
#include "core/float16.hpp"
#include "io/text/letters.hpp"

namespace numkiln::cli {
namespace {

io::Stored to_stored(const tiled::AnyMatrix& matrix) {
  if (const auto* const dense = std::get_if<Array>(&matrix)) return *dense;
  return std::get<TileMatrix>(matrix).to_triplets();
}

void report_for_people(const Findings& findings) {
  std::vector<std::vector<std::string>> rows;
  for (const auto& [name, value] : findings.figures) {
    std::string label(name);
    std::ranges::replace(label, '_', ' ');
    rows.push_back({label, std::visit([](auto number) { return concat(number); }, value)});
  }
  rows.push_back({"time", format_seconds(findings.seconds)});
  std::cerr << format_table(rows);
}

void report_as_json(const std::optional<tiled::AnyMatrix>& result, const Findings& findings) {
  std::vector<std::pair<std::string_view, Json>> members;
  if (result) {
    std::visit(
        [&](const auto& matrix) {
          members.emplace_back("shape", Json::integers(matrix.shape()));
          members.emplace_back("dtype", Json::string(name_of(matrix.dtype())));
        },
        *result);
  }
  for (const auto& [name, value] : findings.figures) {
    const auto* const count = std::get_if<std::int64_t>(&value);
    members.emplace_back(
        name, count != nullptr ? Json::integer(*count) : Json::number(std::get<double>(value)));
  }
  members.emplace_back("seconds", Json::number(findings.seconds));
  std::cout << Json::object(members).text() << '\n';
}

}  // namespace

tiled::AnyMatrix to_matrix(const io::Stored& stored) {
  if (const auto* const dense = std::get_if<Array>(&stored)) return *dense;
  return TileMatrix(std::get<Triplets>(stored));
}

void check_outputs(const ResultFlags& flags, const std::optional<std::string>& plot) {
  check_result_flags(flags);
  if (plot && !io::lower_case(*plot).ends_with(".png")) {
    throw WrongCall(concat("the name for --plot must end in .png, but is ", *plot));
  }
}

void print_entries(const Triplets& entries) {
  visit_floating(entries.values.dtype(), [&]<class T>(T) {
    for (std::int64_t at = 0; at < entries.values.size() && std::cout; ++at) {
      std::cout << concat(entries.rows.data<std::int64_t>()[at], ' ',
                          entries.columns.data<std::int64_t>()[at], ' ',
                          widened(static_cast<const T*>(entries.values.data())[at]), '\n');
    }
  });
}

void report(const ResultFlags& flags, const std::optional<tiled::AnyMatrix>& result,
            const Findings& findings) {
  flags.json ? report_as_json(result, findings) : report_for_people(findings);
}

void deliver_matrix(const ResultFlags& flags, const std::optional<std::string>& plot,
                    MatrixOutcome outcome) {
  std::vector<io::Outgoing> files;
  if (outcome.result && flags.output) files.push_back({*flags.output, to_stored(*outcome.result)});
  if (plot) {
    if (outcome.result) outcome.inputs.push_back(*outcome.result);
    std::vector<Triplets> panels(outcome.inputs.size());
    std::ranges::transform(outcome.inputs, panels.begin(), tiled::tile_norms);
    files.push_back({*plot, draw_norms(panels)});
  }
  io::write_together(files);
  if (outcome.result && !flags.output && !flags.json) {
    const io::Stored stored = to_stored(*outcome.result);
    const auto* const dense = std::get_if<Array>(&stored);
    dense != nullptr ? print_array(std::cout, *dense) : print_entries(std::get<Triplets>(stored));
  }
  report(flags, outcome.result, outcome.findings);
}

}  // namespace numkiln::cli
