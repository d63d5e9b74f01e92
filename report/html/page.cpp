#include "report/html/page.hpp"

#include <fmt/core.h>

#include <array>

#include "report/html/chart_data.hpp"

namespace cubicheck {
namespace {

#include "page_assets.inc"

std::string toned_element(std::string_view tag, const Toned& content) {
  constexpr std::array classes{"plain", "good", "bad", "caution", "strong"};
  return fmt::format("<{0} class=\"{1}\">{2}</{0}>\n", tag,
                     classes.at(static_cast<std::size_t>(content.tone)), xml_escaped(content.text));
}

std::string table_element(const std::vector<std::vector<Toned>>& rows) {
  std::string html = "<div class=\"scrolls\"><table>\n";
  for (const std::vector<Toned>& row : rows) {
    html += "<tr>";
    for (const Toned& cell : row) {
      html += toned_element(&row == rows.data() ? "th" : "td", cell);
    }
    html += "</tr>\n";
  }
  return html + "</table></div>\n";
}

std::string timelines_element(const std::vector<Timeline>& timelines) {
  std::string html = "<div class=\"timelines\">\n";
  for (const Timeline& timeline : timelines) {
    html += fmt::format(
        "<figure><figcaption><b>{}</b> {}</figcaption>"
        "<script type=\"application/json\">{}</script></figure>\n",
        xml_escaped(timeline.name), xml_escaped(timeline.caption), chart_data(timeline));
  }
  return html + "</div>\n";
}

std::string spreads_element(const std::vector<Spread>& spreads) {
  std::string html = "<figure class=\"spreads\"><figcaption class=\"key\">\n";
  for (const Spread& spread : spreads) {
    html += fmt::format(
        "<span><i></i><span>{}</span><script type=\"application/json\">{}</script></span>\n",
        xml_escaped(spread.name), chart_data(spread));
  }
  return html + "</figcaption></figure>\n";
}

std::string section_element(const PageSection& section) {
  std::string html = "<section>\n";
  html += section.heading.empty() ? "" : toned_element("h2", {section.heading});
  for (const Toned& paragraph : section.paragraphs) {
    html += toned_element("p", paragraph);
  }
  html += section.table.empty() ? "" : table_element(section.table);
  html += section.timelines.empty() ? "" : timelines_element(section.timelines);
  html += section.spreads.empty() ? "" : spreads_element(section.spreads);
  html += section.preformatted.empty() ? "" : toned_element("pre", {section.preformatted});
  return html + "</section>\n";
}

}  // namespace

std::string to_html(const Page& page) {
  std::string sections;
  for (const PageSection& section : page.sections) {
    sections += section_element(section);
  }
  return fmt::format(R"(<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; script-src 'unsafe-inline'; style-src 'unsafe-inline'">
<title>{0}</title>
<style>{1}
{2}</style>
</head>
<body>
<header><h1>{0}</h1>{3}</header>
<noscript><p>The charts need JavaScript.</p></noscript>
{4}<script>{5}</script>
<script>{6}</script>
</body>
</html>
)",
                     xml_escaped(page.title), dygraph_min_css, page_css,
                     toned_element("p", page.verdict), sections, dygraph_min_js, page_js);
}

}  // namespace cubicheck
