#pragma once

#include "adapters/supervised_controller.hpp"
#include "base/os/coprocess.hpp"

namespace cubicheck::adapters {

// The line protocol of `--controller-cmd`. Its name is the command.
class ProcessController final : public SupervisedController {
 public:
  explicit ProcessController(const Origin& origin)
      : SupervisedController(origin, nullptr), process_(origin.name, max_answer_time) {}

 private:
  Observation<> open(const Trace& header, Features& features) override;
  Observation<> deliver(const Event& event) override;
  [[nodiscard]] std::unique_ptr<SupervisedController> fresh() const override {
    return std::make_unique<ProcessController>(origin());
  }
  std::string last_words() override { return process_.stop(); }

  os::Coprocess process_;
  // Most events change nothing, so most answers need no parsing.
  std::string last_answer_;
  Observation<> last_seen_;
};

}  // namespace cubicheck::adapters
