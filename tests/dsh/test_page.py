"""DSH's web page in headless Chromium. With SCREENSHOTS set to a directory, each theme's pictures go there."""

import os
import shutil
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
from playwright.sync_api import expect, sync_playwright

from hashline_tools import Session
from hashline_tools.interfaces.dsh import setup

from ..support.dsh import plugin
from .helpers import Web, anchors, edit, replace

CHROMIUM = shutil.which("chromium") or shutil.which("google-chrome")
IS_REQUIRED = os.environ.get("CI") and sys.platform == "linux"
pytestmark = pytest.mark.skipif(not CHROMIUM and not IS_REQUIRED, reason="needs chromium on PATH")
OFFLINE = ["--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1", "--disable-background-networking"]
CLIENT = "def fetch(url):\n    response = get(url, timeout=5)\n    return response.json()\n"
MAIN = "from client import fetch\n\nprint(fetch(URL))\n"
WIDER = {"sandbox_permissions": "danger-full-access", "justification": "The session is read-only."}


@pytest.fixture(params=["light", "dark"])
def page(request):
    with sync_playwright() as playwright, playwright.chromium.launch(executable_path=CHROMIUM, args=OFFLINE) as browser:
        page = browser.new_page(locale="en-US", color_scheme=request.param, viewport={"width": 1100, "height": 900})
        page.theme, errors = request.param, []
        page.on("pageerror", lambda error: errors.append(error))
        expect.set_options(timeout=30_000)
        yield page
        assert not errors


def picture(page, name, part):
    if directory := os.environ.get("SCREENSHOTS"):
        part.screenshot(path=f"{directory}/{name}-{page.theme}.png")


def test_every_edit_has_a_diff_card_and_an_approval_shows_its_diff(tmp_path, scratch, page):
    (tmp_path / "client.py").write_text(CLIENT)
    (tmp_path / "main.py").write_text(MAIN)
    rows = anchors(Session(tmp_path).grep(".").text)
    renames = [
        replace(rows["def fetch(url):"], "def fetch_json(url):"),
        {
            "op": "replace_text",
            "file_path": "main.py",
            "at": [rows[line] for line in MAIN.splitlines() if line],
            "old_text": "fetch",
            "new_text": "fetch_json",
        },
    ]
    calls = [
        ("grep", {"pattern": "fetch|return"}),
        edit("client.py", *renames),
        edit(
            "client.py",
            {"op": "prepend", "pos": rows["    return response.json()"], "lines": ["    response.raise_for_status()"]},
        ),
        ("edit", {"file_path": "client.py", "old_string": "timeout=5", "new_string": "timeout=30"}),
        edit("client.py", replace(rows["def fetch(url):"], "def load(url):")),
    ]
    shown = [
        ["client.py+1 -1", "def fetch(url):", "def fetch_json(url):"],
        ["main.py+2 -2", "print(fetch(URL))", "print(fetch_json(URL))"],
        ["+1 -0", "response.raise_for_status()"],
        ["+1 -1", "timeout=5", "timeout=30"],
        ["[HASHLINE_STALE_ANCHOR] Nothing was written.", ":def fetch_json(url):"],
    ]
    patch = plugin(grep=True)
    if page.theme == "dark":  # so that one run shows a bundle's copy at work
        setup.bundle(row := patch[0]["insert"][0], str(scratch / "bundle"))
        row["name"] = str(scratch / "bundle" / "plugin.mjs")
    with Web(scratch, [patch]) as web:
        session = web.controls("create", str(tmp_path), "standard")
        web.turn(session, calls)
        page.goto(web.url)
        page.get_by_role("button", name="Continue").click()
        page.get_by_role("treeitem", name="Ungrouped").click()
        page.get_by_role("treeitem", name="go").click(position={"x": 40, "y": 10})
        page.get_by_role("button", name="Completed in").click()
        page.get_by_role("button", name="Edited files and searched code").click()
        cards = page.locator('[data-tool="edit"]')
        expect(cards).to_have_count(len(shown))
        for card, texts in zip(cards.all(), shown, strict=True):
            card.get_by_text("Edit", exact=True).click()
            for text in texts:
                expect(card).to_contain_text(text)
        picture(page, "refusal", cards.last)
        cards.first.scroll_into_view_if_needed()
        picture(page, "cards", page)

        web.controls("mode", session, "read-only")
        deletion = [("read", {"file_path": "main.py"}), edit("main.py", {"op": "delete_file"}, **WIDER)]
        with ThreadPoolExecutor(1) as pool:
            turn = pool.submit(web.turn, session, deletion)
            try:
                prompt = page.locator("[data-approval-key]")
                expect(prompt).to_contain_text("The session is read-only.")
                expect(prompt).to_contain_text("-print(fetch_json(URL))")
                picture(page, "approval", prompt)
            finally:
                page.get_by_role("button", name="Allow once").click()
            turn.result()
        assert not (tmp_path / "main.py").exists() and web.controls("changedFiles", session) == ["main.py"]
