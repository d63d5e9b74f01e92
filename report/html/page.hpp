#pragma once

#include <string>
#include <vector>

#include "report/plot_timeline.hpp"
#include "report/style.hpp"

// One self-contained page. Every string is plain text: none can become markup or script.
namespace cubicheck {

struct Toned {
  std::string text;
  Tone tone = Tone::plain;
};

// How long each of a subject's runs took.
struct Spread {
  std::string name;
  std::vector<Time> completions;
  // Those that timed out too.
  std::int64_t runs = 0;
  Time timeout;
};

// Shown in the order of its members. Empty ones are left out.
struct PageSection {
  std::string heading;
  std::vector<Toned> paragraphs;
  // The first row is the heading.
  std::vector<std::vector<Toned>> table;
  // Side by side, on the same axes.
  std::vector<Timeline> timelines;
  // In one chart.
  std::vector<Spread> spreads;
  std::string preformatted;
};

struct Page {
  std::string title;
  Toned verdict;
  std::vector<PageSection> sections;
};

[[nodiscard]] std::string to_html(const Page& page);

}  // namespace cubicheck
