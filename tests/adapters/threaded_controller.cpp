// A fixed window whose every connection needs a thread that started when the library was loaded, as
// a Go library's do.

#include <semaphore.h>

#include <thread>

#include "adapters/cubicheck_controller.h"

namespace {

sem_t asked;
sem_t answered;

[[gnu::constructor]] void start_runtime() {
  sem_init(&asked, 0, 0);
  sem_init(&answered, 0, 0);
  std::thread{[] {
    for (;;) {
      sem_wait(&asked);
      sem_post(&answered);
    }
  }}.detach();
}

}  // namespace

const cubicheck_controller* cubicheck_get_controller() {
  static const cubicheck_controller controller{
      .abi_version = 1,
      .create = [](const cubicheck_connection* /*connection*/) -> void* {
        sem_post(&asked);
        sem_wait(&answered);
        return nullptr;
      },
      .on_event = [](void* /*self*/, const cubicheck_event* /*event*/) {},
      .observe = [](const void* /*self*/, cubicheck_state* state) { state->cwnd = 200'000; },
      .destroy = [](void* /*self*/) {}};
  return &controller;
}
