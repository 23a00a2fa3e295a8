import html
import json
import os
import re
import shutil
import subprocess

import pytest

from keenmeans import rfm, segment

CHROMIUM = next(filter(None, map(shutil.which, ["chromium", "chromium-browser", "chrome"])), None)
MARKUP = "<img src=x onerror=alert(1)>"

# The report allows no scripts, so a page around it does the measuring.
PROBE = """<!DOCTYPE html><meta charset="utf-8">
<iframe src="report.html" style="width: %dpx; height: 800px; border: 0"></iframe><pre></pre>
<script>
onload = () => {
  const page = frames[0].document, all = selector => [...page.querySelectorAll(selector)];
  const inside = (a, b) => a.left >= b.left - 1 && a.right <= b.right + 1
                        && a.top >= b.top - 1 && a.bottom <= b.bottom + 1;
  document.querySelector("pre").textContent = JSON.stringify({
    overflow: page.documentElement.scrollWidth - page.documentElement.clientWidth,
    cards: all("article").length,
    images: all("img, script").length,
    charts: all("svg").map(svg => svg.getBoundingClientRect().width),
    titles: all("svg .title").map(text => text.textContent),
    clipped: all("svg text, svg circle").filter(part => !inside(
      part.getBoundingClientRect(), part.closest("svg").getBoundingClientRect())).length,
  });
};
</script>"""


def test_it_has_every_part_and_refers_to_nothing_outside(customers):
    page = segment(customers).to_html()
    for part in ["Who is in", "elbow", "silhouette", "Stability", "What was done", "<b>pro</b>"]:
        assert part in page
    assert not re.search(r"https?:|src=|href=|url\(", page)


def test_headers_and_cells_stay_text(customers):
    customers["Plan"] = customers["Plan"] + MARKUP
    page = segment(customers.rename(columns={"Age": MARKUP + "{{ 7 * 191 }}"})).to_html()
    assert "<img" not in page
    assert f"pro{html.escape(MARKUP)}" in page
    assert "{{ 7 * 191 }}" in page


def test_an_rfm_report_shows_revenue_and_the_formula(orders):
    page = rfm(orders).to_html()
    assert "of revenue" in page
    assert "Quantity x UnitPrice" in page


def test_findings_come_before_the_method(customers, orders):
    orders.loc[:99, "CustomerID"] = None
    result = rfm(orders)
    top = html.unescape(result.to_html().partition("Who is in")[0])
    assert f"hold revenue of {result.revenue.segmented:,.2f}" in top
    assert result.verdict not in top
    spending = customers.rename(columns={"Income (k$)": "Spend"})
    share = spending["Spend"][240:].sum() / spending["Spend"].sum()
    assert f"has 20% of the rows and {share:.0%} of Spend" in segment(spending).to_html()
    assert "Share of" not in segment(spending.rename(columns={"Spend": "Spend score"})).to_html()


@pytest.mark.skipif(CHROMIUM is None, reason="needs Chromium")
@pytest.mark.parametrize("width", [360, 1280])
def test_chromium_lays_it_out_without_overflow(customers, tmp_path, width):
    renamed = customers.rename(columns={"Age": "年龄", "Income (k$)": MARKUP, "Plan": "P" * 90})
    segment(renamed).save(tmp_path)
    (tmp_path / "probe.html").write_text(PROBE % width)
    flags = "headless disable-gpu disable-quic no-first-run disable-background-networking"
    flags += " disable-component-update disable-sync allow-file-access-from-files dump-dom"
    if hasattr(os, "geteuid") and os.geteuid() == 0:
        flags += " no-sandbox"  # Chromium will not start as root otherwise
    command = [CHROMIUM, *(f"--{flag}" for flag in flags.split())]
    command += [f"--user-data-dir={tmp_path / 'profile'}", (tmp_path / "probe.html").as_uri()]
    dom = subprocess.run(command, capture_output=True, check=True, timeout=120).stdout.decode()

    seen = json.loads(html.unescape(re.search("<pre>(.*?)</pre>", dom)[1]))
    assert (seen["overflow"], seen["clipped"], seen["images"], seen["cards"]) == (0, 0, 0, 3)
    assert len(seen["charts"]) == 3
    assert min(seen["charts"]) > 300
    assert seen["titles"][:2] == ["年龄", MARKUP]
