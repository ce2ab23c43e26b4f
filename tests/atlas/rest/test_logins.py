"""Sessions that expire, and logins that fail."""

from dataclasses import replace

import pytest

from tests.rigs.proxy import Reply

LOGIN_PAGE = Reply(200, b"<html><form action='login'></form></html>", (("Content-Type", "text/html"),))


def atlas_forgets_it(request, relay):
    return relay(replace(request, headers=request.headers | {"Cookie": "ATLASSESSIONID=forgotten"}))


def gateway_refuses_it(request, relay):
    return Reply(401)


def gateway_redirects(request, relay):
    return Reply(302, headers=(("Location", "/login.jsp"),))


def gateway_shows_its_login_page(request, relay):
    return LOGIN_PAGE


@pytest.mark.parametrize(
    "expiry", [atlas_forgets_it, gateway_refuses_it, gateway_redirects, gateway_shows_its_login_page]
)
def test_a_session_that_expires_in_mid_import_is_renewed(expiry, cluster, proxy, clean):
    expired = []

    def expire_before_the_hosts(request, relay):
        if not expired and "nutch_host" in request.entity_types:
            expired.append(request.headers["Cookie"])
        return expiry(request, relay) if request.headers.get("Cookie") in expired else relay(request)

    proxy.fault = expire_before_the_hosts
    cluster.publish("research", proxy.url)
    assert expired
    assert cluster.contents() == clean["research"]


@pytest.mark.parametrize("reads_pass", [False, True], ids=["for everything", "for writes"])
def test_a_login_page_with_status_200_is_no_success(reads_pass, cluster, proxy):
    proxy.fault = lambda request, relay: relay(request) if reads_pass and not request.is_write else LOGIN_PAGE
    code, output = cluster.run_import("research", proxy.url)
    assert code == 1
    assert output.startswith("error:")
    assert "login page" in output


def test_a_wrong_password_is_tried_once(cluster, proxy):
    code, output = cluster.run_import("research", proxy.url, ATLAS_PASSWORD="not-the-password")
    assert (code, len(proxy.requests)) == (1, 1)
    assert "ATLAS_PASSWORD" in output
    assert "not-the-password" not in output
