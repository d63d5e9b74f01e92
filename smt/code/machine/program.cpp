#include "smt/code/machine/program.hpp"

#include <nlohmann/json.hpp>

#include "base/errors.hpp"
#include "base/words.hpp"

namespace cubicheck::smt::code {
namespace {

using Json = nlohmann::json;

// In the order of `Op`.
constexpr std::array<std::string_view, static_cast<std::size_t>(Op::unsupported)> op_names{
    "add",         "sub",     "mul",    "udiv",    "sdiv",  "urem",     "srem",     "shl",
    "lshr",        "ashr",    "and",    "or",      "xor",   "icmp",     "fneg",     "fadd",
    "fsub",        "fmul",    "fdiv",   "fcmp",    "trunc", "zext",     "sext",     "fptoui",
    "fptosi",      "uitofp",  "sitofp", "fptrunc", "fpext", "ptrtoint", "inttoptr", "bitcast",
    "freeze",      "select",  "alloca", "load",    "store", "call",     "br",       "ret",
    "unreachable", "address", "copy",   "name"};
static_assert(op_names.back() == "name");

std::string text_at(const Json& json, const char* key) {
  return printable(json.at(key).get<std::string>());
}

template <class Item>
std::vector<Item> list_at(const Json& json, const char* key, Item (*read)(const Json&)) {
  std::vector<Item> items;
  if (const auto found = json.find(key); found != json.end()) {
    std::transform(found->begin(), found->end(), std::back_inserter(items), read);
  }
  return items;
}

Operand operand_in(const Json& json) {
  const Json& kind = json.at("kind");
  Operand operand{{kind == "integer" ? Type::Kind::integer
                   : kind == "float" ? Type::Kind::real
                                     : Type::Kind::pointer,
                   json.at("bits")}};
  if (json.contains("register")) {
    operand.in_register = json.at("register").get<std::size_t>();
  } else if (json.contains("value")) {
    operand.value = json.at("value").get<std::int64_t>();
    operand.symbol = json.value("symbol", null_object);
  }
  return operand;
}

Instruction instruction_in(const Json& json) {
  const std::string name = text_at(json, "op");
  const auto op = static_cast<Op>(std::ranges::find(op_names, name) - op_names.begin());
  return {op,
          list_at(json, "results", operand_in),
          list_at(json, "arguments", operand_in),
          json.at("detail"),
          name == "unsupported" ? text_at(json, "text") : "the instruction " + name,
          text_at(json, "place")};
}

Block::Edge edge_in(const Json& json) {
  return {json.at("to"), list_at(json, "values", operand_in)};
}

Block block_in(const Json& json) {
  return {list_at(json, "phis", operand_in), list_at(json, "instructions", instruction_in),
          list_at(json, "edges", edge_in), json.at("loop_end")};
}

Symbol::Content content_in(const Json& json) {
  return {json.at("offset"), json.value("zeros", std::int64_t{0}),
          json.contains("value") ? operand_in(json.at("value")) : Operand{}};
}

Symbol symbol_in(const Json& json) {
  return {.name = text_at(json, "name"),
          .size = json.value("size", std::int64_t{0}),
          .is_constant = json.value("is_constant", true),
          .content = list_at(json, "content", content_in),
          .is_function = json.contains("never_returns"),
          .never_returns = json.value("never_returns", false),
          .parameters = list_at(json, "parameters", operand_in),
          .blocks = list_at(json, "blocks", block_in),
          .registers = json.value("registers", std::size_t{0})};
}

std::vector<Field> record_in(const Json& json) {
  std::vector<Field> fields;
  for (const Json& field : json) {
    fields.push_back(
        {text_at(field, "name"), field.at("offset"), field.at("size"), field.at("is_signed")});
  }
  return fields;
}

}  // namespace

Program parse_program(std::string_view json) {
  const Json program = Json::parse(json, nullptr, false);
  if (!program.is_object() || program.value("version", 0) != 1) {
    throw InputError{"cubicheck-ir is not of the same release as cubicheck"};
  }
  return {list_at(program, "symbols", symbol_in),
          list_at(program, "records", record_in),
          list_at(program, "constructors", operand_in),
          operand_in(program.at("entry")),
          program.at("catches_exceptions"),
          printable(program.value("assumption", ""))};
}

}  // namespace cubicheck::smt::code
