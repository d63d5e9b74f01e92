#include "smt/code/reader/linking.hpp"

#include <llvm/IR/Constants.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Instructions.h>
#include <llvm/IR/Operator.h>

#include <map>

#include "smt/code/reader/symbols.hpp"

namespace cubicheck::smt::code::reader {
namespace {

// A definition as text, without the names and numbers that each module chooses for itself.
class Spelling {
 public:
  explicit Spelling(const llvm::GlobalValue& symbol) {
    add(*symbol.getValueType());
    if (const auto* variable = llvm::dyn_cast<llvm::GlobalVariable>(&symbol)) {
      add(*variable->getInitializer());
    } else if (const auto* function = llvm::dyn_cast<llvm::Function>(&symbol)) {
      for (const llvm::Instruction& instruction : llvm::instructions(*function)) {
        add_local(*instruction.getParent());
        add_local(instruction);
        add_operation(instruction);
      }
    }
  }

  [[nodiscard]] const std::string& text() const { return text_; }

 private:
  void add(const llvm::Type& type) {
    if (const auto* record = llvm::dyn_cast<llvm::StructType>(&type)) {
      out_ << (record->isPacked() ? "packed" : "");
    } else if (type.isArrayTy()) {
      out_ << type.getArrayNumElements();
    } else if (!type.isFunctionTy()) {
      out_ << type;
    }
    out_ << '{';
    for (const llvm::Type* part : type.subtypes()) {
      add(*part);
    }
    out_ << '}';
  }

  void add(const llvm::Value& value) {
    if (const auto* symbol = llvm::dyn_cast<llvm::GlobalValue>(&value)) {
      // One that is private to its file is never the same as another file's.
      out_ << symbol->getName() << (symbol->hasLocalLinkage() ? symbol : nullptr);
    } else if (llvm::isa<llvm::ConstantData>(value) && !value.getType()->isStructTy()) {
      out_ << value;
    } else if (const auto* constant = llvm::dyn_cast<llvm::Constant>(&value)) {
      add_operation(*constant);
    } else if (const auto* argument = llvm::dyn_cast<llvm::Argument>(&value)) {
      out_ << "argument " << argument->getArgNo();
    } else {
      add_local(value);
    }
    out_ << ',';
  }

  void add_local(const llvm::Value& value) {
    out_ << '%' << numbers_.emplace(&value, numbers_.size()).first->second;
  }

  void add_operation(const llvm::User& user) {
    out_ << '(' << user.getValueID() << ' ' << llvm::Operator::getOpcode(&user) << ' '
         << user.getRawSubclassOptionalData();
    add(*user.getType());
    if (const auto* address = llvm::dyn_cast<llvm::GEPOperator>(&user)) {
      add(*address->getSourceElementType());
    } else if (const auto* local = llvm::dyn_cast<llvm::AllocaInst>(&user)) {
      add(*local->getAllocatedType());
    } else if (const auto* comparison = llvm::dyn_cast<llvm::CmpInst>(&user)) {
      out_ << comparison->getPredicate();
    } else if (const auto* phi = llvm::dyn_cast<llvm::PHINode>(&user)) {
      llvm::for_each(phi->blocks(), [&](const llvm::BasicBlock* from) { add_local(*from); });
    } else if (const auto* part = llvm::dyn_cast<llvm::ExtractValueInst>(&user)) {
      llvm::interleaveComma(part->indices(), out_);
    } else if (const auto* whole = llvm::dyn_cast<llvm::InsertValueInst>(&user)) {
      llvm::interleaveComma(whole->indices(), out_);
    } else if (const auto* choice = llvm::dyn_cast<llvm::SwitchInst>(&user)) {
      llvm::for_each(choice->cases(), [&](const auto& option) { add(*option.getCaseValue()); });
    }
    for (const llvm::Value* operand : user.operand_values()) {
      add(*operand);
    }
    out_ << ')';
  }

  std::string text_;
  llvm::raw_string_ostream out_{text_};
  std::map<const llvm::Value*, std::size_t> numbers_;
};

// Whether the file with this declaration may have relied on more than the definition gives.
bool promises_more(const llvm::GlobalValue& declared, const llvm::GlobalValue& defined) {
  const auto* one = llvm::dyn_cast<llvm::GlobalVariable>(&declared);
  const auto* other = llvm::dyn_cast<llvm::GlobalVariable>(&defined);
  if (one == nullptr || other == nullptr) {
    return (one == nullptr) != (other == nullptr);
  }
  const auto size_of = [](const llvm::GlobalVariable& variable) {
    llvm::Type* type = variable.getValueType();
    return type->isSized() ? variable.getDataLayout().getTypeAllocSize(type).getFixedValue() : 0;
  };
  return (one->isConstant() && !other->isConstant()) ||
         one->isThreadLocal() != other->isThreadLocal() ||
         (!other->isDeclaration() &&
          (size_of(*one) > size_of(*other) ||
           one->getAlign().valueOrOne() > other->getAlign().valueOrOne()));
}

// The compiler may use this body, though the linker keeps another.
bool is_taken_on_trust(const llvm::GlobalValue& symbol) {
  return symbol.hasLinkOnceODRLinkage() || symbol.hasWeakODRLinkage() ||
         symbol.hasAvailableExternallyLinkage();
}

}  // namespace

std::string disagreement(const llvm::Module& one, const llvm::Module& other) {
  for (const llvm::GlobalValue& first : one.global_values()) {
    const llvm::GlobalValue* second = other.getNamedValue(first.getName());
    if (second == nullptr || first.hasLocalLinkage() || second->hasLocalLinkage() ||
        first.hasAppendingLinkage()) {
      continue;
    }
    const bool are_defined = !first.isDeclaration() && !second->isDeclaration();
    if (promises_more(first, *second) || promises_more(*second, first) ||
        (are_defined && (is_taken_on_trust(first) || is_taken_on_trust(*second)) &&
         Spelling{first}.text() != Spelling{*second}.text())) {
      return "files that disagree about " + as_text(first.getName());
    }
  }
  return {};
}

}  // namespace cubicheck::smt::code::reader
