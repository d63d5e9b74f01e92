#pragma once

#include "adapters/supervised_controller.hpp"
#include "base/os/coprocess.hpp"
#include "formats/json_fields.hpp"

namespace cubicheck::adapters {

// The line protocol of `--controller-cmd`. Its name is the command.
class ProcessController final : public SupervisedController {
 public:
  explicit ProcessController(const Origin& origin)
      : ProcessController(origin, std::make_shared<os::Coprocess>(origin.name, max_answer_time),
                          0) {}
  // Its lines carry the number of the `connection`, unless that is 0.
  ProcessController(const Origin& origin, std::shared_ptr<os::Coprocess> process, int connection)
      : SupervisedController(origin, nullptr),
        process_(std::move(process)),
        connection_(connection) {}

  std::span<const Variable> variables() override {
    settle();
    return variables_;
  }

 private:
  Answer open(const Trace& header, Features& features) override;
  Answer deliver(const Event& event) override;
  [[nodiscard]] std::unique_ptr<SupervisedController> fresh() const override {
    return std::make_unique<ProcessController>(origin());
  }
  [[nodiscard]] std::unique_ptr<SupervisedController> sibling(int number) const override {
    return std::make_unique<ProcessController>(origin(), process_, number);
  }
  void check_guesses() override;
  void forget_guesses() override { batch_.clear(); }
  std::string last_words() override { return process_->stop(); }
  [[nodiscard]] std::string line_for(const Event& event) const;
  // Returns whether the answer to `line` differs from the one before.
  bool ask(std::string line);
  void read(const json::Value& answer);

  [[nodiscard]] bool is_guessed(const Event& event) const;
  // The answers to its first `guessed` events should be those of before.
  void send_batch(std::size_t guessed);

  // The sends that are guessed to change nothing. Each wrong guess moves it on by one.
  enum class Guess : std::uint8_t { all, all_but_after_idleness, none };

  std::shared_ptr<os::Coprocess> process_;
  bool takes_batches_ = false;
  Guess guess_ = Guess::all;
  // Lines that it has yet to be sent.
  std::vector<std::string> batch_;
  int connection_;
  std::vector<Variable> variables_;
  // Most events change nothing, so most answers need no parsing.
  std::string last_answer_;
  Answer last_read_;
};

}  // namespace cubicheck::adapters
