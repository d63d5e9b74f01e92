#include "adapters/library_controller.hpp"

#include <dlfcn.h>
#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "base/errors.hpp"
#include "base/os/supervisor.hpp"

namespace cubicheck::adapters {
namespace {

std::string_view advice_on_loading(std::string_view error) {
  const auto mentions = [&](std::string_view text) { return error.find(text) != error.npos; };
  if (mentions("symbol: __sanitizer_cov") || mentions("symbol: __sancov")) {
    return ". Coverage needs a cubicheck built with libFuzzer, and a library built with "
           "-fsanitize=fuzzer-no-link";
  }
  if (mentions("symbol: __asan") || mentions("symbol: __ubsan") || mentions("libclang_rt.")) {
    return ". For a sanitizer, link with -shared-libsan, put its runtime in LD_PRELOAD, and set "
           "abort_on_error=1 in its options";
  }
  return "";
}

Features features_declared(std::uint32_t bits) {
  return ((bits & CUBICHECK_SHOWS_SSTHRESH) != 0 ? feature::ssthresh : 0) |
         ((bits & CUBICHECK_SHOWS_RECOVERY_START) != 0 ? feature::recovery_start : 0) |
         ((bits & CUBICHECK_TAKES_ECN) != 0 ? feature::ecn : 0) |
         ((bits & CUBICHECK_TAKES_PERSISTENT_CONGESTION) != 0 ? feature::persistent_congestion : 0);
}

Observation<> observation_of(const cubicheck_state& state, Features features) {
  if (state.cwnd == CUBICHECK_UNSET) {
    throw InputError{"gave a bad answer: observe did not set cwnd"};
  }
  // Read as unsigned, a number that has wrapped is a finding about the controller.
  const auto size = [](std::int64_t bytes) {
    return Bytes{bytes < 0 ? max_reported : std::min(bytes, max_reported)};
  };
  Observation<> seen{.cwnd = size(state.cwnd)};
  if ((features & feature::ssthresh) != 0 && size(state.ssthresh).value < max_reported) {
    seen.ssthresh = {true, {state.ssthresh}};
  }
  if ((features & feature::recovery_start) != 0 && state.recovery_start != CUBICHECK_UNSET) {
    seen.recovery_start = {true, {std::clamp(state.recovery_start, -max_reported, max_reported)}};
  }
  return seen;
}

// Gives a trace to the library in a new process. Returns how that process died, if it did.
std::optional<Failure> rerun_in_child(const Failure& like, const Trace& trace) {
  const std::optional<os::Mishap> mishap = os::try_in_child(max_answer_time, [&] {
    LibraryController{like.origin, load_controller_library(like.origin)}.try_events(trace);
  });
  if (!mishap || mishap->notes.empty()) {
    return {};
  }
  return failure_in(mishap->notes.front(), mishap->cause);
}

std::string report_mishap(const os::Mishap& mishap) {
  if (mishap.notes.empty()) {
    return fmt::format("a controller library {}", mishap.cause);
  }
  // Several threads may have been in the library, and only one of them at fault.
  auto guilty = mishap.notes.begin();
  if (mishap.notes.size() > 1) {
    guilty = std::find_if(mishap.notes.begin(), mishap.notes.end() - 1, [&](const auto& notes) {
      const Failure suspect = failure_in(notes, mishap.cause);
      return rerun_in_child(suspect, suspect.trace).has_value();
    });
  }
  if (const Journal::Contents start = Journal::read(*guilty, 1); !start.is_open) {
    return fmt::format("{}: while being loaded, it {}", start.origin.name, mishap.cause);
  }
  const Failure failure = failure_in(*guilty, mishap.cause);
  return report(failure, [&](const Trace& trace) { return rerun_in_child(failure, trace); });
}

os::Shelf* supervised_shelf() { return os::supervise(max_answer_time, report_mishap); }

}  // namespace

const cubicheck_controller& load_controller_library(const Origin& origin) {
  Journal journal{origin, supervised_shelf()};
  const os::Notebook::Call call{journal.notebook()};
  const std::string& path = origin.name;
  // Without a slash, dlopen would search the system's folders instead.
  const std::string file = path.find('/') == std::string::npos ? "./" + path : path;
  void* library = dlopen(file.c_str(), RTLD_NOW | RTLD_LOCAL);
  if (library == nullptr) {
    std::string_view error = dlerror();
    error.remove_prefix(error.starts_with(file + ": ") ? file.size() + 2 : 0);
    throw InputError{fmt::format("{}: cannot load: {}{}", path, error, advice_on_loading(error))};
  }
  const auto entry = reinterpret_cast<decltype(&cubicheck_get_controller)>(
      dlsym(library, "cubicheck_get_controller"));
  const cubicheck_controller* table = entry != nullptr ? entry() : nullptr;
  if (table == nullptr) {
    throw InputError{fmt::format("{}: cubicheck_get_controller {}; see cubicheck_controller.h",
                                 path, entry == nullptr ? "is not exported" : "returned null")};
  }
  if (table->abi_version != CUBICHECK_ABI_VERSION) {
    throw InputError{fmt::format("{}: its abi_version is {}, and this cubicheck knows version {}",
                                 path, table->abi_version, CUBICHECK_ABI_VERSION)};
  }
  if (table->create == nullptr || table->on_event == nullptr || table->observe == nullptr ||
      table->destroy == nullptr) {
    throw InputError{
        fmt::format("{}: create, on_event, observe and destroy must all be set", path)};
  }
  return *table;
}

LibraryController::LibraryController(const Origin& origin, const cubicheck_controller& table)
    : SupervisedController(origin, supervised_shelf()), table_(table) {}

LibraryController::~LibraryController() {
  if (!has_failed()) {
    close();
  }
}

template <class Call>
Observation<> LibraryController::observe_after(const Call& call) {
  cubicheck_state state{CUBICHECK_UNSET, CUBICHECK_UNSET, CUBICHECK_UNSET};
  try {
    const os::Notebook::Call watched{notebook()};
    call();
    table_.observe(*self_, &state);
  } catch (const std::exception& error) {
    throw InputError{fmt::format("threw an exception: {}", error.what())};
  } catch (...) {
    throw InputError{"threw an exception"};
  }
  return observation_of(state, features());
}

std::unique_ptr<SupervisedController> LibraryController::fresh() const {
  return std::make_unique<LibraryController>(origin(), table_);
}

void LibraryController::close() {
  if (const std::optional<void*> self = std::exchange(self_, {})) {
    const os::Notebook::Call call{notebook()};
    table_.destroy(*self);
  }
}

Observation<> LibraryController::open(const Trace& header, Features& features) {
  features = features_declared(table_.features);
  const cubicheck_connection connection{header.connection.mss.value,
                                        header.connection.initial_window.value,
                                        header.connection.hystart ? 1 : 0};
  return observe_after([&] { self_ = table_.create(&connection); });
}

Observation<> LibraryController::deliver(const Event& event) {
  static_assert(static_cast<int>(EventKind::send) == CUBICHECK_SEND &&
                static_cast<int>(EventKind::ack) == CUBICHECK_ACK &&
                static_cast<int>(EventKind::loss) == CUBICHECK_LOSS &&
                static_cast<int>(EventKind::ecn) == CUBICHECK_ECN &&
                static_cast<int>(EventKind::persistent_congestion) ==
                    CUBICHECK_PERSISTENT_CONGESTION);
  packets_.clear();
  for (const Packet& packet : event.packets) {
    packets_.push_back({packet.number, packet.sent_at.value, packet.bytes.value});
  }
  const cubicheck_event passed{.kind = static_cast<std::int64_t>(event.kind),
                               .now = event.now.value,
                               .packets = packets_.data(),
                               .packet_count = packets_.size(),
                               .bytes_in_flight = event.bytes_in_flight.value,
                               .latest_rtt = event.latest_rtt.value,
                               .min_rtt = event.min_rtt.value};
  return observe_after([&] { table_.on_event(*self_, &passed); });
}

}  // namespace cubicheck::adapters
