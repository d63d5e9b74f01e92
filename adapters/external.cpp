#include "adapters/external.hpp"

#include <unistd.h>

#include <mutex>
#include <utility>

#include "adapters/library_controller.hpp"
#include "adapters/process_controller.hpp"

namespace cubicheck::adapters {
namespace {

// Starting a program is slow, and a command asks for a controller many times over.
struct IdleProcesses {
  std::mutex mutex;
  std::vector<std::unique_ptr<ProcessController>> controllers;
};

class BorrowedProcess final : public Controller {
 public:
  BorrowedProcess(std::shared_ptr<IdleProcesses> idle, const Subject& subject)
      : idle_(std::move(idle)) {
    if (idle_) {
      const std::lock_guard lock{idle_->mutex};
      if (!idle_->controllers.empty()) {
        controller_ = std::move(idle_->controllers.back());
        idle_->controllers.pop_back();
        return;
      }
    }
    controller_ = std::make_unique<ProcessController>(subject);
  }

  ~BorrowedProcess() override {
    if (idle_ && !controller_->has_failed()) {
      const std::lock_guard lock{idle_->mutex};
      idle_->controllers.push_back(std::move(controller_));
    }
  }

  const Observation<>& start(const Connection<>& connection) override {
    return controller_->start(connection);
  }
  const Observation<>& on(const Event& event) override { return controller_->on(event); }
  [[nodiscard]] Features features() const override { return controller_->features(); }

 private:
  std::shared_ptr<IdleProcesses> idle_;
  std::unique_ptr<ProcessController> controller_;
};

}  // namespace

Subject process_subject(const std::string& command) {
  Subject subject{.name = command, .arguments = {"--controller-cmd", command}};
  subject.make = [subject, idle = std::make_shared<IdleProcesses>(), owner = getpid()] {
    // After a fork, the idle processes are still the parent's.
    return std::make_unique<BorrowedProcess>(getpid() == owner ? idle : nullptr, subject);
  };
  return subject;
}

Subject library_subject(const std::string& path) {
  Subject subject{.name = path, .arguments = {"--controller-lib", path}};
  subject.make = [subject, &table = load_controller_library(path)] {
    return std::make_unique<LibraryController>(subject, table);
  };
  return subject;
}

}  // namespace cubicheck::adapters
