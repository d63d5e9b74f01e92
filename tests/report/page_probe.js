// Appended to a page by page_test.cpp: uses it as a reader would, and writes down what it saw.
{
  const texts = (selector) => [...document.querySelectorAll(selector)].map((e) => e.textContent);
  const mouse = (type, share) => {
    const canvas = charts[0].canvas_;
    const { left, top, width } = canvas.getBoundingClientRect();
    const at = { clientX: left + width * share, clientY: top + 50, button: 0, bubbles: true };
    canvas.dispatchEvent(new MouseEvent(type, at));
  };
  const axes = () => charts.map((chart) => [...chart.xAxisRange(), chart.yAxisRange()[1]]);
  const seen = { axes: axes(), labels: texts(".dygraph-xlabel, .dygraph-ylabel"), notes: texts(".note") };

  mouse("mousemove", 0.6);
  seen.hover = document.querySelector(".dygraph-legend").innerText;
  mouse("mousedown", 0.5);
  mouse("mousemove", 0.7);
  mouse("mouseup", 0.7);
  seen.zoomed = axes();
  for (const type of ["mousedown", "mouseup", "dblclick"]) mouse(type, 0.6);
  seen.restored = axes();

  seen.background = getComputedStyle(document.body).backgroundColor;
  seen.foreign = document.querySelectorAll("img, [src], [href]").length;
  seen.injected = window.injected ?? false;
  seen.text = document.body.innerText;
  document.documentElement.textContent = `seen:${JSON.stringify(seen).replace(/[<>&]/g, (c) => `\\u00${c.charCodeAt(0).toString(16)}`)}:seen`;
}
