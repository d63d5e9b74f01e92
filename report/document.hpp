#pragma once

#include <map>
#include <nlohmann/json.hpp>
#include <string>
#include <variant>
#include <vector>

#include "report/style.hpp"
#include "report/timeline.hpp"

// All that a command has to say, in no format yet. Every string is plain text: a writer lets none
// become markup, script or a terminal's escape.
namespace cubicheck::report {

using Json = nlohmann::ordered_json;

struct Toned {
  std::string text;
  Tone tone = Tone::plain;
  // In a table: the anchor of a heading that it leads to.
  std::string link;
};

// It opens a section. One with no text only sets what follows apart.
struct Heading {
  Toned title;
  std::string anchor;
  // On a page, the section shows only this until the reader opens it, or follows a link to it.
  bool is_folded = false;
};

struct Paragraph {
  Toned content;
};

struct List {
  std::vector<std::string> items;
};

struct Table {
  using Row = std::vector<Toned>;

  // A letter a column: `l` or `r`.
  std::string alignment;
  // May be empty.
  Row heading;
  // The last cell of a short row spans the columns that are left.
  std::vector<Row> rows;
};

// For a reader to copy.
struct Command {
  std::string label;
  // Those after `cubicheck`.
  std::vector<std::string> words;
};

// Side by side, on the same axes. Text shows only those that are sketched.
struct Timelines {
  std::vector<Timeline> timelines;
};

// In one chart, which text leaves out.
struct Spreads {
  std::vector<Spread> spreads;
};

// Where a block appears. A page shows all but what is `brief` or `verbose_text`.
enum class Shown : std::uint8_t { always, brief, verbose, on_page, verbose_text };

struct Block {
  std::variant<Heading, Paragraph, List, Table, Command, Timelines, Spreads> content;
  Shown shown = Shown::always;
};

using Blocks = std::vector<Block>;

// For a CI server.
struct TestCase {
  enum class Outcome : std::uint8_t { passed, failure, error, skipped };

  std::string name;
  Outcome outcome = Outcome::passed;
  std::string message;
  Blocks details;
  double seconds = 0;
};

struct TestSuite {
  std::string name;
  std::vector<TestCase> cases;
};

struct Document {
  // Of the page.
  std::string title;
  // First on the page, and last in text.
  Toned verdict;
  int exit_status = 0;
  // For standard error: what was odd about the input.
  std::vector<std::string> warnings;
  // For standard error too: what went wrong, or was done, beside the main job.
  std::vector<std::string> notices;
  Blocks blocks;
  // For a script.
  Json data = Json::object();
  std::vector<TestSuite> suites;
  // Other files that were asked for: the content, by path.
  std::map<std::string, std::string> attachments;

  template <class Content>
  void add(Content content, Shown shown = Shown::always) {
    blocks.push_back({std::move(content), shown});
  }
  void add_all(const Blocks& more) { blocks.insert(blocks.end(), more.begin(), more.end()); }
};

}  // namespace cubicheck::report
