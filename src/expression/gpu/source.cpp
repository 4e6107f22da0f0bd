// A thread takes a few packs of neighbouring elements, a block's width apart, so that each load of
// a warp is contiguous. It loads them all, computes, and stores; which is also why an output may be
// an input. A thread with a pack past the end does its first one again, so nothing is guarded.

#include "expression/gpu/source.hpp"

#include <algorithm>
#include <string>

#include "core/dtypes.hpp"
#include "core/text.hpp"
#include "expression/gpu/spelling.hpp"
#include "expression/gpu/words.hpp"

namespace numkiln::expression {
namespace {

constexpr std::string_view kLaneNames = "xyzw";

/// Names end in `_<pack>_<element>`. An element has a position `n`, indices `i<axis>`, addresses
/// `at<port>` and values `v<id>`.
class Writer {
 public:
  Writer(const Routine& routine, const Layout& layout)
      : routine_(routine),
        layout_(layout),
        map_(routine, layout),
        speller_(routine),
        last_(layout.rank - 1) {}

  std::string write() {
    write_signature();
    if (layout_.is_tiled()) {
      write_tile();
    } else {
      write_packs();
      if (layout_.pack > 1) write_tail();
    }
    line("}");
    return speller_.helpers() + text_;
  }

 private:
  template <class... Pieces>
  void line(const Pieces&... pieces) {
    text_ += concat(pieces..., "\n");
  }

  [[nodiscard]] std::string word(int at) const {
    return concat(map_.fits_parameters() ? "words.at[" : "more_words[", at, "]");
  }
  [[nodiscard]] std::string small(int at) const { return concat("(uint)", word(at)); }
  [[nodiscard]] int port_count() const { return static_cast<int>(routine_.ports.size()); }

  /// The numbers that one load or store moves.
  [[nodiscard]] int lanes(int port, int pack) const {
    const bool by_vectors = pack == layout_.pack && moves_vectors(layout_.access[port]);
    return by_vectors ? vector_lanes(routine_.ports[port], pack) : 1;
  }

  void write_signature() {
    line("typedef struct { ulong at[", map_.fits_parameters() ? map_.count() : 1, "]; } Words;");
    line("KERNEL void ", runtime::GeneratedKernel::kEntry, "(");
    for (int port = 0; port < port_count(); ++port) line("GLOBAL char* array", port, ",");
    if (routine_.body_can_refuse) line("GLOBAL long* refused,");
    if (!map_.fits_parameters()) line("GLOBAL const ulong* more_words,");
    line("const Words words) {");
  }

  static std::string suffix(int pack, int element) { return concat("_", pack, "_", element); }

  /// Splits a position in row-major order into `<name><axis><ending>`.
  void write_unravel(std::string position, std::string_view name, const std::string& ending) {
    for (int axis = last_; axis > 0; --axis) {
      const std::string quotient = concat("q", axis, ending);
      line("const uint ", quotient, " = (mul_hi(", position, ", ", small(WordMap::factor(axis)),
           ") + ", position, ") >> ", small(WordMap::shift(axis)), ";");
      line("const uint ", name, axis, ending, " = ", position, " - ", quotient, " * ",
           small(WordMap::divisor(axis)), ";");
      position = quotient;
    }
    line("const uint ", name, "0", ending, " = ", position, ";");
  }

  void write_position(int pack, int element, const std::string& position) {
    const std::string ending = suffix(pack, element);
    line("const uint n", ending, " = ", position, ";");
    // The indices of the first element serve every array but those that go one by one.
    const auto needs_indices = [&](Access access) {
      return element == 0 ? access != Access::kFlat : access == Access::kOneByOne;
    };
    if (std::ranges::any_of(layout_.access, needs_indices))
      write_unravel("n" + ending, "i", ending);
  }

  void write_packs() {
    line("const uint packs = ", small(WordMap::kFirstCount), ";");
    line("const uint first = BLOCK_INDEX * (THREADS * ", layout_.unroll, ") + THREAD_INDEX;");
    line("if (first < packs) {");
    const bool needs_each = std::ranges::count(layout_.access, Access::kOneByOne) > 0;
    for (int pack = 0; pack < layout_.unroll; ++pack) {
      const std::string wanted = concat("first + ", pack, " * THREADS");
      write_position(pack, 0,
                     concat("(", wanted, " < packs ? ", wanted, " : first) * ", layout_.pack));
      for (int element = 1; needs_each && element < layout_.pack; ++element) {
        write_position(pack, element, concat("n", suffix(pack, 0), " + ", element));
      }
    }
    write_elements(layout_.unroll, layout_.pack);
    line("}");
  }

  void write_tail() {
    line("if (BLOCK_INDEX == 0 && THREAD_INDEX < ", small(WordMap::kSecondCount), ") {");
    write_position(0, 0, concat("packs * ", layout_.pack, " + THREAD_INDEX"));
    write_elements(1, 1);
    line("}");
  }

  void write_tile() {
    const std::string columns = small(WordMap::kSecondCount);
    write_unravel("BLOCK_INDEX", "tile", "");
    line("const uint row = tile", layout_.cross_axis, " * ", Layout::kTileEdge,
         " + THREAD_INDEX / ", Layout::kTileThreads, ";");
    line("const uint column = tile", last_, " * ", Layout::kTileEdge, " + THREAD_INDEX % ",
         Layout::kTileThreads, ";");
    line("if (row < ", small(WordMap::kFirstCount), " && column < ", columns, ") {");
    for (int pack = 0; pack < layout_.unroll; ++pack) {
      for (int axis = 0; axis < last_; ++axis) {
        line("const uint i", axis, suffix(pack, 0), " = ",
             axis == layout_.cross_axis ? "row" : concat("tile", axis), ";");
      }
      const std::string wanted = concat("column + ", pack * Layout::kTileThreads);
      line("const uint i", last_, suffix(pack, 0), " = ", wanted, " < ", columns, " ? ", wanted,
           " : column;");
    }
    write_elements(layout_.unroll, 1);
    line("}");
  }

  void write_elements(int packs, int size) {
    for (int pack = 0; pack < packs; ++pack) {
      for (int port = 0; port < port_count(); ++port) {
        const int addresses = layout_.access[port] == Access::kOneByOne ? size : 1;
        for (int element = 0; element < addresses; ++element)
          write_address(port, suffix(pack, element));
      }
      for (int port = 0; port < routine_.input_count; ++port) write_loads(port, pack, size);
    }
    for (int pack = 0; pack < packs; ++pack) {
      for (int element = 0; element < size; ++element) write_body(pack, element, size);
    }
    for (int pack = 0; pack < packs; ++pack) {
      for (int port = routine_.input_count; port < port_count(); ++port)
        write_stores(port, pack, size);
    }
  }

  void write_address(int port, const std::string& ending) {
    const Access access = layout_.access[port];
    const std::string element_bytes =
        concat(routine_.ports[port].width * size_of(routine_.ports[port].type), "L");
    std::string address = concat("array", port, " + (long)", word(map_.offset(port)));
    if (access == Access::kFlat) address += concat(" + n", ending, " * ", element_bytes);
    for (int axis = 0; axis <= last_ && access != Access::kFlat; ++axis) {
      const bool is_packed = axis == last_ && access == Access::kInRow && layout_.pack > 1;
      address +=
          concat(" + i", axis, ending, " * ",
                 is_packed ? element_bytes : concat("(long)", word(map_.stride(port, axis))));
    }
    line("GLOBAL char* const at", port, ending, " = ", address, ";");
  }

  [[nodiscard]] std::string address_of(int port, int pack, int element) const {
    return concat("at", port,
                  suffix(pack, layout_.access[port] == Access::kOneByOne ? element : 0));
  }

  void write_loads(int port, int pack, int size) {
    const Port& array = routine_.ports[port];
    if (array.is_table) return;
    const int numbers = array.width * (layout_.access[port] == Access::kRepeated ? 1 : size);
    const std::string type = type_in_c(array.type, lanes(port, size));
    for (int vector = 0; vector < numbers / lanes(port, size); ++vector) {
      const int index = layout_.access[port] == Access::kOneByOne ? vector % array.width : vector;
      line("const ", type, " in", port, "_", pack, "_", vector, " = ((GLOBAL const ", type, "*)",
           address_of(port, pack, vector / array.width), ")[", index, "];");
    }
  }

  /// One number of a variable that holds vector `number / lanes`.
  [[nodiscard]] std::string lane_of(std::string_view name, int port, int pack, int size,
                                    int number) const {
    const int count = lanes(port, size);
    return concat(name, port, "_", pack, "_", number / count,
                  count > 1 ? concat(".", kLaneNames[number % count]) : "");
  }

  static std::string value(int id, int pack, int element) {
    return id == kNoValue ? "" : concat("v", id, suffix(pack, element));
  }

  std::string expression_of(const Instruction& instruction, int pack, int element, int size) {
    const int port = instruction.port;
    const auto component = static_cast<int>(instruction.immediate);
    const auto argument = [&](int which) {
      return value(instruction.arguments[which], pack, element);
    };
    switch (instruction.op) {
      case Op::kConstant: return from_bits(instruction.type, concat(instruction.immediate, "UL"));
      case Op::kScalar: return from_bits(instruction.type, word(map_.scalar(component)));
      case Op::kLoad: {
        const int before = layout_.access[port] == Access::kRepeated ? 0 : element;
        return lane_of("in", port, pack, size, before * routine_.ports[port].width + component);
      }
      case Op::kGather:
        return concat("((GLOBAL const ", type_in_c(instruction.type), "*)(",
                      address_of(port, pack, element), " + ", argument(0), " * (long)",
                      word(map_.table_step(port)), "))[", component, "]");
      default: return speller_.spell(instruction, {argument(0), argument(1), argument(2)});
    }
  }

  void write_body(int pack, int element, int size) {
    for (int id = 0; id < std::ssize(routine_.body); ++id) {
      const Instruction& instruction = routine_.body[id];
      if (instruction.op == Op::kRefuse) {
        line("if (", value(instruction.arguments[0], pack, element), ") *refused = 1;");
      } else if (instruction.op != Op::kStore) {
        line("const ", type_in_c(instruction.type), " ", value(id, pack, element), " = ",
             expression_of(instruction, pack, element, size), ";");
      }
    }
  }

  void write_stores(int port, int pack, int size) {
    const Port& array = routine_.ports[port];
    const std::string type = type_in_c(array.type, lanes(port, size));
    const int vectors = array.width * size / lanes(port, size);
    for (int vector = 0; vector < vectors; ++vector)
      line(type, " out", port, "_", pack, "_", vector, ";");
    for (const Instruction& store : routine_.body) {
      if (store.op != Op::kStore || store.port != port) continue;
      for (int element = 0; element < size; ++element) {
        const int number = element * array.width + static_cast<int>(store.immediate);
        line(lane_of("out", port, pack, size, number), " = ",
             value(store.arguments[0], pack, element), ";");
      }
    }
    for (int vector = 0; vector < vectors; ++vector) {
      line("((GLOBAL ", type, "*)", address_of(port, pack, 0), ")[", vector, "] = out", port, "_",
           pack, "_", vector, ";");
    }
  }

  const Routine& routine_;
  const Layout& layout_;
  WordMap map_;
  Speller speller_;
  int last_;
  std::string text_;
};

}  // namespace

const runtime::GeneratedKernel& generate_kernel(const Routine& routine, const Layout& layout) {
  const bool needs_double =
      std::ranges::count(routine.body, DType::kFloat64, &Instruction::type) > 0 ||
      std::ranges::count(routine.ports, DType::kFloat64, &Port::type) > 0;
  return runtime::GeneratedKernel::intern(Writer(routine, layout).write(), needs_double);
}

}  // namespace numkiln::expression
