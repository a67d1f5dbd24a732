"""The way to the provider and back, under the content security policy and the cookie's flags."""

import pytest
from playwright.sync_api import expect

from app.accounts import users
from tests.databases import opened
from tests.production.provider import Provider


@pytest.fixture
def app(tmp_path):
    with Provider() as provider, opened(tmp_path, **provider.settings) as app, app.app_context():
        yield app


def test_an_invited_reader_signs_in_with_the_provider(browser, site):
    secret = users.invitation_link(users.add("ann")).rpartition("/")[2]
    for start in (f"/invitation/{secret}", "/account"):
        with browser.new_context() as context:
            page = context.new_page()
            page.goto(site + start)
            page.get_by_role("button", name="Sign in with Hospital").click()
            page.locator("[name=sub]").fill("subject-1")
            page.get_by_role("button", name="Continue").click()
            expect(page.get_by_role("link", name="ann")).to_be_visible()
            assert page.url == site + ("/account" if start == "/account" else "/")
