#pragma once

#include <cstdint>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

// A controller's LLVM IR in a plain form, which `cubicheck-ir` writes and which needs no LLVM.
namespace cubicheck::smt::code {

// The code does something that proofs do not model. The message names it, and its line.
class Refusal : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

struct Type {
  enum class Kind : std::uint8_t { integer, real, pointer };

  Kind kind = Kind::integer;
  int bits = 64;

  [[nodiscard]] std::int64_t size() const { return (bits + 7) / 8; }
};

// Functions and globals come first, from 1, and then what the code allocates.
using ObjectId = int;
inline constexpr ObjectId null_object = 0;

// A register, a constant, or with neither, undefined.
struct Operand {
  Type type;
  std::optional<std::size_t> in_register;
  // The bits of a number, or the offset of a pointer into `symbol`.
  std::optional<std::int64_t> value;
  ObjectId symbol = null_object;
};

// LLVM's operations, but for the last few.
// clang-format off
enum class Op : std::uint8_t {
  add, sub, mul, udiv, sdiv, urem, srem, shl, lshr, ashr, bit_and, bit_or, bit_xor, icmp,
  fneg, fadd, fsub, fmul, fdiv, fcmp,
  trunc, zext, sext, fptoui, fptosi, uitofp, sitofp, fptrunc, fpext, ptrtoint, inttoptr, bitcast,
  freeze, select, alloca, load, store, call, br, ret, unreachable,
  // A base, `detail` bytes, and pairs of an index and its scale.
  address,
  // As `memmove`.
  copy,
  // Its pointer is to the record `detail`.
  name,
  unsupported,
};
// clang-format on

struct Instruction {
  Op op = Op::unsupported;
  std::vector<Operand> results;
  std::vector<Operand> arguments;
  // A comparison's predicate, an access's offset, or a local's size.
  std::int64_t detail = 0;
  // What is unsupported.
  std::string text;
  // "cubic.c:12". Empty in a language's own library, and without debug information.
  std::string place;
};

struct Block {
  struct Edge {
    std::size_t to = 0;
    // For the phis of that block.
    std::vector<Operand> values;
  };

  std::vector<Operand> phis;
  std::vector<Instruction> instructions;
  // Of its branch: the one if true comes first.
  std::vector<Edge> edges;
  // If a loop starts here, the block after its last. Only such a loop goes back.
  std::size_t loop_end = 0;
};

struct Symbol {
  struct Content {
    std::int64_t offset = 0;
    // Either so many zero bytes, or a value.
    std::int64_t zeros = 0;
    Operand value;
  };

  std::string name;

  // Of a global.
  std::int64_t size = 0;
  bool is_constant = true;
  std::vector<Content> content;

  // Of a function, which has no blocks if its body is elsewhere.
  bool is_function = false;
  bool never_returns = false;
  std::vector<Operand> parameters;
  std::vector<Block> blocks;
  std::size_t registers = 0;
};

// A number within a structure, as the source declares it.
struct Field {
  std::string name;
  std::int64_t offset = 0;
  std::int64_t size = 0;
  bool is_signed = true;
};

struct Program {
  std::vector<Symbol> symbols;
  std::vector<std::vector<Field>> records;
  std::vector<Operand> constructors;
  // `cubicheck_get_controller`.
  Operand entry;
  bool catches_exceptions = false;
  // The text of `cubicheck_assumption`, in which glue says what it stands in for.
  std::string assumption;

  // Null if the object is not a symbol.
  [[nodiscard]] const Symbol* symbol(ObjectId id) const {
    return id > 0 && id <= std::ssize(symbols) ? &symbols[static_cast<std::size_t>(id - 1)]
                                               : nullptr;
  }
};

// From what `cubicheck-ir` printed. Throws InputError if that is of another version.
[[nodiscard]] Program parse_program(std::string_view json);

}  // namespace cubicheck::smt::code
