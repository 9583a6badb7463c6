import shutil

import pytest

from tests.helpers import run_fld
from tests.reporting.written_runs import KEPT_EPOCH, write_run

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
pytestmark = [pytest.mark.scale, pytest.mark.skipif(not CHROMIUM, reason="needs chromium on PATH")]


def test_fifty_jobs_in_a_browser_without_a_network(tmp_path):
    from playwright.sync_api import expect, sync_playwright

    for number in range(50):
        end = {3: "pruned", 4: "failed"}.get(number, "")
        write_run(tmp_path, {"lr": number + 1}, val=0.1 + number / 7, noise=number, end=end)
    assert run_fld("report", tmp_path).status == 0
    address, problems, requests = (tmp_path / "report.html").as_uri(), [], []

    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=CHROMIUM).new_page(offline=True)
        page.on("pageerror", lambda error: problems.append(error))
        page.on("console", lambda message: problems.append(message.text))
        page.on("request", lambda request: requests.append(request.url))
        for width in (1366, 800):
            page.set_viewport_size({"width": width, "height": 768})
            page.goto(address)
            assert page.evaluate("document.documentElement.scrollWidth") == width
            expect(page.locator("dd code")).to_be_in_viewport()

        chart = page.locator(".chart").first
        expect(chart.locator(".scatterlayer .trace")).to_have_count(49)
        page.select_option("#job", label="lr=1")
        expect(page.locator(".counts:visible").first).to_contain_text("lr=1accepted")
        chart.locator(".scatterlayer .trace").last.locator(".point").nth(KEPT_EPOCH - 1).hover(force=True)
        expect(chart.locator(".hovertext")).to_contain_text(f"lr=1epoch {KEPT_EPOCH}: validation ACE")

        page.get_by_role("columnheader", name="lr", exact=True).click()
        expect(page.locator("tbody tr").first.locator("td").nth(2)).to_have_text("1")
    assert not problems and set(requests) == {address}
